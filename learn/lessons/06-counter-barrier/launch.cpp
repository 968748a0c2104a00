gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<unsigned> count("count", 1);
  const Buffer<int> reached("reached", 2);
  const Buffer<int> seen("seen", 2);
  const auto check = [=](const Outcome& results) { return difference(results, seen, {2, 2}); };
  return {two_rounds,
          {.launch = {.grid = 2}, .invariant = check, .machine = {.memory = MemoryModel::sc}},
          count,
          reached,
          seen};
}
