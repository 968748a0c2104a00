gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<int> sums("sums", {1, 10, 100, 1000});
  const auto check = [=](const Outcome& results) {
    const int sum = results[sums][0];
    return sum == 1111 ? "" : "`sums[0]` is " + std::to_string(sum) + ", and should be 1111";
  };
  return {reduce, {.launch = {.block = 2}, .invariant = check, .machine = {.memory = MemoryModel::sc}}, sums};
}
