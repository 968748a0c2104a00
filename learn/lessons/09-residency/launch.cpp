gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<unsigned> tickets("tickets", 1);
  const Buffer<unsigned> serving("serving", 1);
  const Buffer<int> sums("sums", {1, 10, 100});
  const MachineOptions machine{.resident_blocks = 2, .block_order = BlockOrder::any};
  const auto check = [=](const Outcome& results) { return difference(results, sums, {1, 11, 111}); };
  return {scan, {.launch = {.grid = 3}, .invariant = check, .machine = machine}, tickets, serving, sums};
}
