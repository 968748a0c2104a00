// Launches that may overlap the kernel before them. One becomes ready when that kernel's blocks have all signalled or
// exited. Like other ready work, it then starts at once in an eager schedule, and in a lazy one when nothing else runs.
#include "sim/runtime/execution.hpp"

namespace gridlock::sim {

std::vector<unsigned> VirtualDevice::Execution::grids_holding_dependents() const {
  // CUDA C++ Programming Guide, "Maximum number of resident grids per device".
  constexpr std::size_t kMaxResidentGrids = 128;
  std::vector<unsigned> grids;
  if (is_literal() || running_.size() >= kMaxResidentGrids) return grids;
  for (const auto& [index, running] : running_) {
    if (queue.dependent_of(running.work) != 0) grids.push_back(index);
  }
  return grids;
}

/// Returns whether any of these grids allows it by now.
bool VirtualDevice::Execution::let_dependents_start(std::span<const unsigned> grids) {
  bool any = false;
  for (const unsigned index : grids) {
    if (state().grids[index].signalled != state().grids[index].blocks()) continue;
    queue.let_dependent_start(running_.at(index).work);
    any = true;
  }
  return any;
}

/// Whether ready work is a launch whose kernel before it still runs.
bool VirtualDevice::Execution::is_held_dependent(WorkId id) const {
  const auto* kernel = std::get_if<work::Kernel>(&queue.at(id).work);
  return kernel != nullptr && kernel->may_overlap != 0 && !queue.at(kernel->may_overlap).is_done;
}

}  // namespace gridlock::sim
