#include "sim/device/block_admission.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "sim/check/subject.hpp"

namespace gridlock::sim {

unsigned BlockAdmission::capacity(const work::Kernel& kernel, unsigned registers) const {
  const Launch& launch = kernel.launch;
  if (launch.cooperative) return static_cast<unsigned>(launch.grid.count());
  const unsigned blocks = model::resident_blocks(
      device_.limits, device_.modules.facts(kernel.kernel).needs(launch, registers, kernel.carveout));
  return model::in_whole_clusters(std::clamp(blocks, 1U, device_.options.resident_blocks.value_or(~0U)), launch);
}

void BlockAdmission::learn_capacities() {
  for (auto& [index, running] : device_.epoch->running) {
    Grid& grid = device_.state().grids[index];
    if (std::exchange(running.knows_capacity, true) || grid.launch.cooperative) continue;
    const bool do_registers_matter = capacity(running.kernel, 1) != capacity(running.kernel, model::kMaxRegisters);
    if (do_registers_matter) grid.capacity = capacity(running.kernel, device_.modules.registers(running.kernel.kernel));
  }
}

// Launches share their device, each block taking its launch's share of the whole. A cooperative one always gets all its
// blocks.
bool BlockAdmission::fits_on_device(const std::function<unsigned(const Grid&, unsigned index)>& blocks_of) const {
  constexpr double kWholeDevice = 1.000001;
  boost::container::small_vector<double, 2> taken(device_.options.gpus);
  for (const auto& [index, running] : device_.epoch->running) {
    const Grid& grid = device_.state().grids[index];
    if (!grid.launch.cooperative) taken[grid.device] += static_cast<double>(blocks_of(grid, index)) / grid.capacity;
  }
  return std::ranges::max(taken) <= kWholeDevice;
}

bool BlockAdmission::has_room(unsigned index) {
  const auto with_one_more = [index](const Grid& grid, unsigned each) {
    return grid.resident + (each == index ? grid.cluster_size() : 0);
  };
  const Grid& grid = device_.state().grids[index];
  if (grid.started == grid.blocks() || grid.is_held_back) return false;
  if (grid.launch.cooperative || fits_on_device(with_one_more)) return true;
  learn_capacities();
  return fits_on_device(with_one_more);
}

bool BlockAdmission::start_blocks(std::uint64_t most_of_each) {
  const unsigned before = device_.state().blocks_started;
  for (const auto& [index, running] : device_.epoch->running) {
    if (most_of_each == kAllThatFit && has_room(index)) device_.state().make_room_for(index);
    const unsigned started = device_.state().grids[index].started;
    while (device_.state().grids[index].started - started < most_of_each && has_room(index)) {
      device_.epoch->driver->start_block(index);
    }
  }
  if (device_.state().blocks_started == before) return false;
  device_.last_turnover = device_.state().steps;
  device_.state().last_progress = device_.state().steps;
  device_.epoch->driver->note_new_blocks();
  return true;
}

bool BlockAdmission::can_start_more() {
  return std::ranges::any_of(device_.epoch->running, [this](const auto& each) { return has_room(each.first); });
}

bool BlockAdmission::all_blocks_fit() const {
  return fits_on_device([](const Grid& grid, unsigned /*index*/) { return grid.blocks(); });
}

/// In a literal schedule, the launches that can wait for anything have no limits from the start.
bool BlockAdmission::can_lift_limits() const {
  return device_.options.progress == ProgressModel::fair && !is_unlimited_ && !device_.epoch->running.empty() &&
         !device_.policy.is_literal;
}

void BlockAdmission::lift_limits() {
  is_unlimited_ = true;
  for (auto& [index, running] : device_.epoch->running) {
    Grid& grid = device_.state().grids[index];
    running.knows_capacity = true;
    if (!grid.launch.cooperative) grid.capacity = blocks_at_once(grid.launch, device_.options, grid.capacity);
  }
}

/// Whether a block waits for room that neither the progress model nor the user denies it.
bool BlockAdmission::simulator_holds_blocks_back() const {
  return is_unlimited_ && std::ranges::any_of(device_.epoch->run.state.grids, [this](const Grid& grid) {
           const unsigned asked = model::in_whole_clusters(device_.options.resident_blocks.value_or(0), grid.launch);
           return grid.started < grid.blocks() && grid.capacity != asked;
         });
}

}  // namespace gridlock::sim
