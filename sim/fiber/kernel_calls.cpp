// Lowers each of a kernel's calls to the Operation that it stands for.
#include <utility>

#include "gridlock/detail/sim_calls.hpp"
#include "model/collective.hpp"
#include "model/mbarrier.hpp"
#include "sim/fiber/fiber_front_end.hpp"
#include "sim/fiber/shared_variables.hpp"

namespace gridlock::detail {
namespace {

namespace op = sim::op;
using sim::FiberFrontEnd;

sim::Address lowered(Address address) {
  // A pointer that was loaded from overwritten memory can name any region.
  const bool is_region = std::in_range<sim::RegionId>(address.region);
  return {.region = is_region ? static_cast<sim::RegionId>(address.region) : sim::kNullRegion,
          .offset = address.offset};
}

std::uint64_t issue(const sim::Instruction& instruction, const sim::Operands& operands, Site site) {
  return FiberFrontEnd::current().issue(instruction, operands, site);
}

template <class T>
T value_or_fail(const model::Result<T>& result, std::uint64_t operand, Site site) {
  if (!result.ok()) FiberFrontEnd::current().fail(result.violation(), operand, nullptr, site);
  return result.value();
}

}  // namespace

const ThreadContext& thread_context() {
  return FiberFrontEnd::current().context();
}

Address buffer_address(std::size_t index) {
  return {.region = sim::kFirstBuffer + index};
}

Address declare_shared(const char* name, Element element, std::size_t bytes) {
  const auto declare = [&] {
    return sim::register_shared_variable({.name = name, .element = element, .bytes = bytes});
  };
  return {.region = FiberFrontEnd::is_running_kernel() ? FiberFrontEnd::current().outside_kernel(declare) : declare()};
}

Address dynamic_shared_address() {
  return {.region = sim::kDynamicShared};
}

Address grid_counter_address(Site site) {
  FiberFrontEnd& front_end = FiberFrontEnd::current();
  if (!front_end.launch().cooperative) front_end.fail(model::Violation::not_a_cooperative_launch, 0, nullptr, site);
  return {.region = sim::kGridCounters,
          .offset = static_cast<std::int64_t>(front_end.context().device_rank * sizeof(unsigned))};
}

void load(Address address, void* value, std::size_t size, std::size_t alignment, Site site) {
  FiberFrontEnd::current().load(lowered(address), {static_cast<std::byte*>(value), size}, alignment, site);
}

void store(Address address, const void* value, std::size_t size, std::size_t alignment, Site site) {
  FiberFrontEnd::current().store(lowered(address), {static_cast<const std::byte*>(value), size}, alignment, site);
}

std::uint64_t strong_load(Address address, std::size_t size, Semantics semantics, Site site) {
  const op::Load load{.size = static_cast<std::uint8_t>(size), .order = semantics.order, .scope = semantics.scope};
  return issue(load, {.address = lowered(address)}, site);
}

void strong_store(Address address, std::size_t size, std::uint64_t value, Semantics semantics, Site site) {
  const op::Store store{.size = static_cast<std::uint8_t>(size), .order = semantics.order, .scope = semantics.scope};
  issue(store, {.address = lowered(address), .value = value}, site);
}

std::uint64_t atomic(Address address, model::AtomicOp op, model::ValueType type, std::uint64_t operand,
                     std::uint64_t expected, Semantics semantics, Site site) {
  const op::Atomic atomic{.op = op, .type = type, .order = semantics.order, .scope = semantics.scope};
  return issue(atomic, {.address = lowered(address), .value = operand, .extra = expected}, site);
}

void fence(Semantics semantics, Site site) {
  issue(op::Fence{.order = semantics.order, .scope = semantics.scope}, {}, site);
}

void proxy_fence(Site site) {
  issue(op::ProxyFence{}, {}, site);
}

unsigned barrier(model::BarrierOp op, bool aligned, unsigned id, unsigned threads, bool vote, Site site) {
  const op::Barrier barrier{.op = op, .aligned = aligned, .vote = vote};
  return static_cast<unsigned>(issue(barrier, {.value = id, .extra = threads}, site));
}

std::uint64_t collective(model::CollectiveOp op, model::ValueType type, unsigned mask, std::uint64_t value, Site site) {
  return issue(op::Collective{.op = op, .type = type, .mask = mask}, {.value = value}, site);
}

std::uint64_t shuffle(model::CollectiveOp op, model::ValueType type, unsigned mask, std::uint64_t value,
                      unsigned selector, int width, Site site) {
  const std::uint64_t control = value_or_fail(model::shuffle_control(op, width), width, site);
  return issue(op::Collective{.op = op, .type = type, .mask = mask},
               {.value = value, .extra = control << 32 | selector}, site);
}

unsigned active_mask(Site site) {
  return static_cast<unsigned>(issue(op::ActiveMask{}, {}, site));
}

std::uint64_t mbarrier(model::MbarrierOp op, Address address, std::uint64_t operand, Site site) {
  return issue(op::Mbarrier{op}, {.address = lowered(address), .value = operand}, site);
}

unsigned mbarrier_pending_count(std::uint64_t token, Site site) {
  return value_or_fail(model::pending_count(token), token, site);
}

void bulk_copy(Address target, Address source, unsigned bytes, Address barrier, Site site) {
  issue(op::BulkCopy{},
        {.address = lowered(target), .value = bytes, .source = lowered(source), .barrier = lowered(barrier)}, site);
}

void sleep(Site site) {
  FiberFrontEnd::current().sleep(site);
}

void trap(Site site) {
  FiberFrontEnd::current().fail(model::Violation::trap, 0, nullptr, site);
}

void fail_assertion(const char* condition, Site site) {
  FiberFrontEnd::current().fail(model::Violation::failed_assertion, 0, condition, site);
}

}  // namespace gridlock::detail
