gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<int> slots("slots", 2);
  const Buffer<int> received("received", 2);
  const auto check = [=](const Outcome& results) { return difference(results, received, {10, 11}); };
  return {signal_twice, {.launch = {.block = 2}, .invariant = check}, slots, received};
}
