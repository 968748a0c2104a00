gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<unsigned> count("count", {2U});
  const Buffer<int> reached("reached", 2);
  const Buffer<int> seen("seen", 2);
  const auto check = [=](const Outcome& results) {
    const std::string wrong = difference(results, seen, {2, 2});
    return wrong.empty() ? difference(results, count, {2}) : wrong;
  };
  return {two_rounds,
          {.launch = {.grid = 2}, .invariant = check, .machine = {.memory = MemoryModel::sc}},
          count,
          reached,
          seen};
}
