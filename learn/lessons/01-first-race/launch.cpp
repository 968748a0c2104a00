gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<int> amounts("amounts", {1, 10});
  const Buffer<int> total("total", 1);
  const auto check = [=](const Outcome& results) { return difference(results, total, {11}); };
  return {add_up, {.launch = {.block = 2}, .invariant = check, .machine = {.memory = MemoryModel::sc}}, amounts, total};
}
