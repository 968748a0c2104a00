gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<int> values("values", {1, 10});
  const auto check = [=](const Outcome& results) { return difference(results, values, {22, 22}); };
  return {exchange, {.launch = {.block = 2}, .invariant = check, .machine = {.memory = MemoryModel::sc}}, values};
}
