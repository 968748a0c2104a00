gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<unsigned> arrived("arrived", 1);
  const Buffer<int> posted("posted", 4);
  const Buffer<int> seen("seen", 4);
  const Launch launch{.grid = 2, .block = 2, .cooperative = true};
  const auto check = [=](const Outcome& results) { return difference(results, seen, {12, 13, 10, 11}); };
  return {trade, {.launch = launch, .invariant = check}, arrived, posted, seen};
}
