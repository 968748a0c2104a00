gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<int> values("values", {1, 10, -5});
  const auto check = [=](const Outcome& results) { return difference(results, values, {11, 11, -5}); };
  return {add_partner, {.launch = {.block = 3}, .invariant = check, .machine = {.memory = MemoryModel::sc}}, values};
}
