// Usage: compare_queue [--record FILE | --recorded FILE]
#include <gridlock/diff.hpp>
#include <iostream>
#include <string>
#include <vector>

#include "queue.cuh"

extern const gridlock::CardImage queue_image;

int main(int count, char** words) try {
  using Words = gridlock::Buffer<unsigned>;
  const gridlock::Launch launch{.grid = 3, .block = 8};
  const Words queue("queue", launch.grid.x * std::size_t{launch.block.x});

  // The queue's order is up to the schedule. It is also the order of the atomics on `tail`, which the simulator can
  // follow; it must then give the card's results in every buffer.
  gridlock::DiffOptions options{.schedule_dependent = {"queue"}};
  options.order = [&](const gridlock::Outcome& outcome) {
    gridlock::AtomicOrder order{.variable = "tail"};
    for (const unsigned rank : outcome[queue]) {
      order.threads.push_back({.block = rank / launch.block.x, .thread = rank % launch.block.x});
    }
    return order;
  };

  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() == 2 && arguments[0] == "--record") options.record = arguments[1];
  if (arguments.size() == 2 && arguments[0] == "--recorded") options.recorded = arguments[1];

  const gridlock::DiffReport report = gridlock::diff(append_and_sum, {queue_image, "append_and_sum"}, launch, options,
                                                     Words("tail", 1), Words("finished", 1), queue, Words("sum", 1));
  std::cout << report << '\n';
  return report.agrees() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
