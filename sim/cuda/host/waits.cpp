#include "sim/cuda/host/waits.hpp"

#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {

void await(std::span<const WorkId> work) {
  device().wait(work);
}

void await_all() {
  device().wait_for_all();
}

bool poll(std::span<const WorkId> work) {
  return device().query(work);
}

Work host_function(std::function<void()> function) {
  return work::HostFunction{[function = std::move(function)] {
    // What it would touch is gone by then, and a GPU does not wait for it either.
    if (is_exiting()) return;
    const OnProgramsBehalf on_programs_behalf;
    function();
  }};
}

}  // namespace gridlock::sim::cuda
