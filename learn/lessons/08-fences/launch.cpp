gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<int> data("data", 1);
  const Buffer<int> flag("flag", 1);
  const Buffer<int> received("received", 1);
  const auto check = [=](const Outcome& results) { return difference(results, received, {42}); };
  return {hand_over, {.launch = {.grid = 2, .cooperative = true}, .invariant = check}, data, flag, received};
}
