#include "gpu/fuzz/instructions.hpp"

#include <algorithm>
#include <array>

namespace gridlock::fuzz {
namespace {

// clang-format off
constexpr auto kInstructions = std::to_array<std::string_view>({
    "ld", "st", "atom", "red", "exit",
    "membar", "fence", "fence.mbarrier_init", "fence.proxy.async", "fence.proxy.tensormap::generic", "fence.proxy.alias",
    "bar.sync", "bar.arrive", "bar.red", "barrier.sync", "barrier.arrive", "barrier.red",
    "barrier.cluster.arrive", "barrier.cluster.wait",
    "bar.warp.sync", "shfl.sync", "vote.sync", "match.any", "match.all", "redux.sync", "elect.sync", "activemask",
    "mbarrier.init", "mbarrier.inval", "mbarrier.arrive", "mbarrier.arrive_drop", "mbarrier.expect_tx",
    "mbarrier.complete_tx", "mbarrier.test_wait", "mbarrier.try_wait", "mbarrier.pending_count",
    "cp.async.ca", "cp.async.cg", "cp.async.commit_group", "cp.async.wait_group", "cp.async.wait_all",
    "cp.async.mbarrier.arrive", "st.async", "red.async",
    "cp.async.bulk", "cp.reduce.async.bulk", "cp.async.bulk.commit_group", "cp.async.bulk.wait_group",
    "cp.async.bulk.tensor", "cp.reduce.async.bulk.tensor", "tensormap.replace", "tensormap.cp_fenceproxy",
    "ldmatrix", "stmatrix", "movmatrix", "mma.sync", "wmma.load", "wmma.mma", "wmma.store",
    "wgmma.mma_async", "wgmma.fence", "wgmma.commit_group", "wgmma.wait_group",
    "setmaxnreg", "griddepcontrol.launch_dependents", "griddepcontrol.wait",
});
// clang-format on

bool is_named(const Operation& operation, std::string_view name) {
  if (!name.starts_with(operation.opcode())) return false;
  for (std::size_t start = 0; start < name.size();) {
    const std::size_t end = std::min(name.find('.', start), name.size());
    if (!operation.has(name.substr(start, end - start))) return false;
    start = end + 1;
  }
  return true;
}

}  // namespace

std::span<const std::string_view> synchronizing_instructions() {
  return kInstructions;
}

std::string_view instruction_of(const Operation& operation) {
  std::string_view best;
  for (const std::string_view name : kInstructions) {
    const bool says_more = best.empty() || std::ranges::count(name, '.') > std::ranges::count(best, '.');
    if (says_more && is_named(operation, name)) best = name;
  }
  return best.empty() ? operation.opcode() : best;
}

}  // namespace gridlock::fuzz
