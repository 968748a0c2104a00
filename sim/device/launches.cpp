#include "sim/device/launches.hpp"

#include <algorithm>
#include <functional>

namespace gridlock::sim {

void Launches::start(WorkId id, const work::Kernel& kernel) {
  device_.begin_epoch_if_all_is_ordered();
  device_.queue.start(id);
  device_.supervisor.on_launch(kernel, device_.queue.at(id).call);
  const ptx::Program& program = device_.modules.program(kernel.kernel);
  const Launch& launch = kernel.launch;
  // Counting registers takes ptxas, so the worst is assumed until that holds a block back.
  Grid grid{.launch = launch,
            .capacity = blocks_.capacity(kernel, model::kMaxRegisters),
            .sync_domain = kernel.sync_domain,
            .device = kernel.device};
  device_.cover.add(program.cover);
  device_.epoch->cover.add(program.cover);
  if (kernel.heap_limit) heap_.set_limit(*kernel.heap_limit);
  // Tiles wider than a warp reuse their scratch with nothing but convergence between one collective and the next.
  grid.stays_converged = program.uses_reserved_memory;
  device_.kept_lanes_together |= grid.stays_converged;
  device_.largest_cluster = std::max(device_.largest_cluster, launch.cluster.count());
  if (const auto before = device_.epoch->grid_of_kernel.find(kernel.may_overlap);
      before != device_.epoch->grid_of_kernel.end()) {
    grid.predecessor = before->second;
  }
  constexpr std::uint64_t kSharedBytesAsOneUnitOfWork = 24;
  device_.work += std::min<std::uint64_t>(launch.grid.count(), grid.capacity) *
                  (launch.shared_bytes + program.static_shared_bytes) / kSharedBytesAsOneUnitOfWork;
  const unsigned index =
      device_.add_grid(id, std::move(grid), device_.modules.facts(kernel.kernel).name, kernel.is_checked);
  device_.epoch->running[index] = {.work = id,
                                   .kernel = {.kernel = kernel.kernel, .launch = launch, .carveout = kernel.carveout}};
  device_.epoch->grid_of_kernel[id] = index;
  device_.epoch->threads += launch.grid.count() * launch.block.count();
  device_.interpreter.add_grid(index, context_for(kernel, index));
  if (blocks_.is_unlimited()) blocks_.lift_limits();
}

ptx::GridContext Launches::context_for(const work::Kernel& kernel, unsigned index) {
  const ptx::Program& program = device_.modules.program(kernel.kernel);
  const Launch& launch = kernel.launch;
  ptx::GridContext context{
      .program = &program,
      .launch = launch,
      .first_block = device_.state().grids[index].first_block,
      .number = ++device_.launches,
      .parameters = std::vector<std::byte>(program.parameter_bytes),
      .shared = program.shared,
      .is_explicit_cluster = kernel.is_explicit_cluster || launch.cluster != Dim3{},
      .peer_constants = ptx::constants_of_peers(program, static_cast<unsigned>(launch.cluster.count())),
      .stack_limit = kernel.stack_limit,
      .frame_on_gpu = std::bind_front(&Modules::frame_bytes, &device_.modules, kernel.kernel)};
  for (std::size_t each = 0; each < program.parameter_offsets.size(); ++each) {
    std::ranges::copy(kernel.arguments.at(each), context.parameters.begin() + program.parameter_offsets[each]);
  }
  if (launch.shared_bytes != 0 || program.has_dynamic_shared) {
    const RegionId region =
        device_.surroundings.tables.dynamic_shared(program.dynamic_shared_name, launch.shared_bytes);
    context.shared.push_back({.base = program.dynamic_shared_base, .bytes = launch.shared_bytes, .region = region});
  }
  if (launch.cooperative) {
    context.workspace = device_.allocate({.kind = MemoryKind::variable,
                                          .bytes = 2 * sizeof(unsigned),
                                          .name = "grid barrier",
                                          .element = detail::element_of<unsigned>()});
  }
  return context;
}

void Launches::finish_those_that_are_over() {
  for (auto next = device_.epoch->running.begin(); next != device_.epoch->running.end();) {
    const auto [index, running] = *next++;
    if (!device_.state().grids[index].is_over) continue;
    device_.epoch->running.erase(index);
    device_.interpreter.remove_grid(index);
    device_.finish_grid(running.work, index);
  }
  if (device_.epoch->running.empty()) blocks_.restore_limits();
}

void Launches::give_up_those_that_run() {
  for (const auto& [index, running] : device_.epoch->running) {
    device_.queue.finish(running.work, {}, device_.surroundings.time.nanoseconds());
  }
  device_.begin_next_epoch();
  blocks_.restore_limits();
}

std::vector<unsigned> Launches::grids_holding_dependents() const {
  // CUDA C++ Programming Guide, "Maximum number of resident grids per device".
  constexpr std::size_t kMaxResidentGrids = 128;
  std::vector<unsigned> grids;
  if (device_.policy.is_literal || device_.epoch->running.size() >= kMaxResidentGrids) return grids;
  for (const auto& [index, running] : device_.epoch->running) {
    if (device_.queue.dependent_of(running.work) != 0) grids.push_back(index);
  }
  return grids;
}

/// Returns whether any of these grids allows it by now.
bool Launches::let_dependents_start(std::span<const unsigned> grids) {
  bool any = false;
  for (const unsigned index : grids) {
    if (device_.state().grids[index].signalled != device_.state().grids[index].blocks()) continue;
    device_.queue.let_dependent_start(device_.epoch->running.at(index).work);
    any = true;
  }
  return any;
}

}  // namespace gridlock::sim
