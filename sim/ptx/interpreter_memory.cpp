// Plain loads and stores, in every state space.
#include <cstring>

#include "model/mbarrier.hpp"
#include "sim/base/vector_loops.hpp"
#include "sim/ptx/interpreter.hpp"

namespace gridlock::ptx {
namespace {

using model::Violation;

/// Below this, an address is a null pointer with an index.
constexpr std::uint64_t kNullPage = std::uint64_t{1} << 20;

std::uint64_t extended(std::uint64_t bits, Type type) {
  const unsigned unused = 64 - (8 * bytes_of(type));
  if (!is_signed(type)) return bits & bits_of(type);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << unused) >> unused);
}

std::uint64_t address_from(std::uint64_t base, const AddressForm& form) {
  return (base + static_cast<std::uint64_t>(form.offset)) & (form.is_narrow ? bits_of(Type::u32) : bits_of(Type::u64));
}

GRIDLOCK_VECTOR_LOOPS void add_offset(Row& addresses, const Row& bases, AddressForm form) {
  for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
    addresses[lane] = address_from(bases[lane], form);
  }
}

/// The common case, in which a whole warp accesses one element after another, needs one reduction and not five.
GRIDLOCK_VECTOR_LOOPS bool fill_in_if_dense(sim::WarpAccess& access, const Row& bases, std::uint32_t first,
                                            std::uint32_t bytes) {
  const std::uint32_t size = access.size;
  const std::uint64_t last = first + (std::uint64_t{size} * (model::kWarpSize - 1));
  if (access.lanes != model::kAllLanes || last >= bytes || bases.back() - bases.front() != last - first) return false;
  std::uint64_t gaps = 0;
  for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
    gaps |= (bases[lane] - bases.front()) ^ (lane * size);
    access.offsets[lane] = first + (lane * size);
  }
  access.lowest = first;
  access.highest = static_cast<std::uint32_t>(last);
  access.any_bits = first | size;
  access.is_dense = true;
  return gaps == 0;
}

/// Fills in the offsets from `start`, and keeps of the lanes those that are within `bytes`. The first is one.
GRIDLOCK_VECTOR_LOOPS void keep_lanes_within(sim::WarpAccess& access, const Row& bases, AddressForm form,
                                             std::uint64_t start, std::uint32_t bytes) {
  const model::LaneMask wanted = access.lanes;
  const auto first = static_cast<std::uint32_t>(address_from(bases[std::countr_zero(wanted)], form) - start);
  model::LaneMask inside = 0;
  std::uint32_t lowest = first;
  std::uint32_t highest = first;
  std::uint32_t any_bits = 0;
  for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
    const std::uint64_t offset = address_from(bases[lane], form) - start;
    const auto low = static_cast<std::uint32_t>(offset);
    const std::uint32_t takes_part = -static_cast<std::uint32_t>(low < bytes) &
                                     -static_cast<std::uint32_t>(static_cast<std::uint32_t>(offset >> 32) == 0) &
                                     -static_cast<std::uint32_t>((wanted & model::kBitOfLane[lane]) != 0);
    inside |= model::kBitOfLane[lane] & takes_part;
    const std::uint32_t kept = (low & takes_part) | (first & ~takes_part);
    access.offsets[lane] = kept;
    lowest = std::min(lowest, kept);
    highest = std::max(highest, kept);
    any_bits |= kept;
  }
  access.lanes = inside;
  access.lowest = lowest;
  access.highest = highest;
  access.any_bits = any_bits;
  access.is_dense = false;
}

/// The engine has a rule of its own for what can never be done to another block's mbarrier.
bool may_name_peer(const Step& step) {
  const auto* mbarrier = std::get_if<sim::op::Mbarrier>(&step.operation);
  return !step.address.is_in_own_block ||
         (mbarrier != nullptr && (model::is_wait(mbarrier->op) || mbarrier->op == model::MbarrierOp::init ||
                                  mbarrier->op == model::MbarrierOp::inval));
}

}  // namespace

Interpreter::Target Interpreter::resolved(Space space, std::uint64_t address) const {
  if (space == Space::shared || (space == Space::generic && is_in(Area::shared, address))) {
    return {.space = Space::shared,
            .address = static_cast<std::uint32_t>(address) - (warp_->cluster_rank << kRankShift)};
  }
  if (is_in(Area::param, address)) return {.space = Space::param, .address = address - start_of(Area::param)};
  // A function's parameters are in its frame.
  if (space == Space::local || space == Space::param) return {.space = Space::local, .address = address};
  if (space != Space::generic) return {.space = Space::global, .address = address};
  if (is_in(Area::local, address)) return {.space = Space::local, .address = address - start_of(Area::local)};
  return {.space = Space::global, .address = address};
}

void Interpreter::find_addresses(const Step& step, LaneMask lanes) {
  const Reg base = step.sources.front();
  require_defined(step, base, step.address.is_narrow ? Type::u32 : Type::u64, lanes, "is used to compute an address");
  add_offset(addresses_, warp_->row(base), step.address);
  if (!step.address.is_in_frame || warp_->stacks.empty()) return;
  model::for_each_lane(lanes, [&](unsigned lane) { addresses_[lane] += warp_->stacks[lane].base; });
}

// A bad address is a fault even if the value is dropped.
model::LaneMask Interpreter::harmless_idle_lanes(const Step& load, LaneMask lanes) {
  const std::uint64_t size = bytes_of(load.type) * load.results.size();
  warp_->asked_thread_index = true;
  find_addresses(load, lanes);
  LaneMask harmless = 0;
  model::for_each_lane(lanes, [&](unsigned lane) {
    if ((sim::rank_of(warp_->first_thread + lane) & load.idle_threads) == 0) return;
    const std::uint64_t address = addresses_[lane];
    const Window* window = around_.global.nearest(address);
    if (window != nullptr && window->holds(address) && window->holds(address + size - 1) && address % size == 0)
      harmless |= model::kBitOfLane[lane];
  });
  return harmless;
}

const Window* Interpreter::window_of(Target target, const Step* access) const {
  if (target.space == Space::global) return around_.global.nearest(target.address);
  const std::vector<Window>& windows = warp_->grid->shared;
  if (target.space != Space::shared || windows.empty()) return nullptr;
  if (access != nullptr && access->home) return &windows[*access->home];
  for (const Window& window : windows) {
    if (window.holds(target.address)) return &window;
  }
  return &*std::ranges::min_element(windows, {},
                                    [&](const Window& window) { return window.distance_to(target.address); });
}

// An index that is a little out of bounds, either way, stays with its block. One that is far out is taken for another
// block's address only if it hits a variable there.
std::optional<sim::Address> Interpreter::locate_shared(unsigned lane, const Step& step, std::uint32_t address) {
  const auto in_nearest_variable = [&](std::uint32_t offset) {
    const std::int64_t from_start = static_cast<std::int32_t>(offset);
    const Window* window =
        window_of({Space::shared, static_cast<std::uint64_t>(std::max<std::int64_t>(from_start, 0))}, &step);
    return std::pair(window->address_of(static_cast<std::uint64_t>(from_start)), window->holds(offset));
  };
  const auto ranks_ahead = static_cast<std::uint8_t>((address + (1U << (kRankShift - 1))) >> kRankShift);
  const auto [place, is_in_bounds] = in_nearest_variable(address - (std::uint32_t{ranks_ahead} << kRankShift));
  if (ranks_ahead == 0) return place;
  const auto rank = static_cast<std::uint8_t>(warp_->cluster_rank + ranks_ahead);
  const bool exists = rank < warp_->grid->launch.cluster.count();
  if (may_name_peer(step) && (exists || is_in_bounds)) return place.in_peer(rank);
  if (!exists || !is_in_bounds) return in_nearest_variable(address).first;
  fail(lane, step,
       {.violation = Violation::invalid_address,
        .value = address + (warp_->cluster_rank << kRankShift),
        .text = "in another block's shared memory, which only `.shared::cluster` or a generic pointer can reach"});
  return std::nullopt;
}

std::optional<sim::Address> Interpreter::locate(unsigned lane, const Step& step, Target target, bool writes) {
  if (target.space == Space::shared && !warp_->grid->shared.empty()) {
    return locate_shared(lane, step, static_cast<std::uint32_t>(target.address));
  }
  const Window* window = window_of(target);
  if (window != nullptr && !(writes && window->is_read_only)) return window->address_of(target.address);
  if (window != nullptr) {
    fail(lane, step, {.violation = Violation::read_only_memory, .text = "constant memory"});
  } else if (target.space == Space::global && target.address < kNullPage) {
    fail(lane, step, {.violation = Violation::null_pointer});
  } else {
    const char* place = "in no allocation of the device";
    if (target.space == Space::shared || is_in(Area::shared, target.address)) {
      place = "in another kernel's shared memory";
    }
    if (target.space >= Space::local || is_in(Area::local, target.address)) {
      place = "a thread's own memory, which this operation cannot reach";
    }
    fail(lane, step, {.violation = Violation::invalid_address, .value = target.address, .text = place});
  }
  return std::nullopt;
}

std::optional<sim::Bytes> Interpreter::local_bytes(unsigned lane, const Step& step, std::uint64_t address,
                                                   std::size_t size) {
  if (warp_->stacks.empty() || !warp_->stacks[lane].holds(address, size)) {
    fail(lane, step, {.violation = Violation::local_out_of_bounds, .value = size});
    return std::nullopt;
  }
  LaneStack& stack = warp_->stacks[lane];
  if (stack.bytes.size() < stack.top) {
    stack.bytes.resize(stack.top);
    stack.flags.resize(stack.top, sim::flag::undefined);
  }
  return warp_->stack_bytes(lane, address, size);
}

/// There is a value for each 8 bytes, and at most two. False if the lane has halted.
bool Interpreter::load_lane(unsigned lane, const Step& step, Target source, std::span<Value> values, std::size_t size) {
  std::array<std::uint64_t, 2> bits{};
  sim::WideTaint taints;
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(bits)).first(size);
  const sim::SiteId site = site_of(step, model::lane_bit(lane));
  const std::vector<std::byte>& parameters = warp_->grid->parameters;
  if (source.space == Space::param && source.address + size <= parameters.size()) {
    std::memcpy(bytes.data(), &parameters[source.address], size);
  } else if (source.space == Space::param) {
    fail(lane, step,
         {.violation = Violation::invalid_address, .value = source.address, .text = "past the kernel's parameters"});
  } else if (source.space == Space::local) {
    const std::optional<sim::Bytes> local = local_bytes(lane, step, source.address, size);
    if (!local) return false;
    std::ranges::copy(local->data, bytes.begin());
    taints = {warp_->undefined_locals.read(local->eight_bytes(0), site),
              warp_->undefined_locals.read(local->eight_bytes(1), site)};
  } else if (const std::optional<sim::Address> address = locate(lane, step, source, false)) {
    if (!engine_->load(warp_->first_slot + lane, site, *address, bytes, size, taints)) halted_ |= model::lane_bit(lane);
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = {.bits = bits[index], .taint = taints[index]};
  }
  return !model::has_lane(halted_, lane);
}

/// Once it has been reported, the value counts as defined.
void Interpreter::judge_global_store(unsigned lane, const Step& step, sim::Taint& taint) {
  // A mere copy is no error. But no shuffle is needed to copy padding, so a missing lane's value deserves a warning.
  if (!taint || (!taint.computed && taint.region != sim::kNullRegion)) return;
  report_use(lane, step, taint, "reaches global memory", !taint.computed);
  taint = {};
}

bool Interpreter::store_lane(unsigned lane, const Step& step, Target target, std::span<const Value> values,
                             std::size_t size) {
  std::array<std::uint64_t, 2> bits{};
  sim::WideTaint taints;
  for (std::size_t index = 0; index < values.size(); ++index) {
    bits[index] = values[index].bits;
    taints[index] = values[index].taint;
    if (target.space == Space::global) judge_global_store(lane, step, taints[index]);
  }
  const std::span<const std::byte> bytes = std::as_bytes(std::span(bits)).first(size);
  if (target.space == Space::param) {
    fail(lane, step, {.violation = Violation::read_only_memory, .text = "a kernel's parameter"});
  } else if (target.space == Space::local) {
    const std::optional<sim::Bytes> local = local_bytes(lane, step, target.address, size);
    if (!local) return false;
    std::ranges::copy(bytes, local->data.begin());
    std::ranges::fill(local->flags, 0);
    warp_->undefined_locals.write(local->eight_bytes(0), taints[0]);
    warp_->undefined_locals.write(local->eight_bytes(1), taints[1]);
  } else if (const std::optional<sim::Address> address = locate(lane, step, target, true)) {
    const sim::SiteId site = site_of(step, model::lane_bit(lane));
    if (!engine_->store(warp_->first_slot + lane, site, *address, bytes, size, taints)) {
      halted_ |= model::lane_bit(lane);
    }
  }
  return !model::has_lane(halted_, lane);
}

/// The `count` sources after the address, side by side as in memory.
std::array<Value, 2> Interpreter::packed_sources(unsigned lane, const Step& step, std::size_t count) const {
  std::array<Value, 2> values{};
  for (std::size_t index = 0; index < count; ++index) {
    const Value element = warp_->get(step.sources[1 + index], lane, step.type);
    const std::size_t start = index * bytes_of(step.type);
    values[start / 8].bits |= element.bits << (8 * (start % 8));
    values[start / 8].taint.add(element.taint.with_bits(element.taint.bits << (8 * (start % 8))));
  }
  return values;
}

void Interpreter::unpack_results(unsigned lane, const Step& step, std::span<const Value> values) {
  for (std::size_t index = 0; index < step.results.size(); ++index) {
    const std::size_t start = index * bytes_of(step.type);
    const Value& value = values[start / 8];
    const auto element = [&](std::uint64_t bits) { return extended(bits >> (8 * (start % 8)), step.type); };
    warp_->set(step.results[index], lane,
               {.bits = element(value.bits), .taint = value.taint.with_bits(element(value.taint.bits))});
  }
}

void Interpreter::access(const Step& step, LaneMask lanes) {
  const Space space = step.address.space;
  if (space != Space::local && space != Space::param && !step.address.is_in_frame) {
    const LaneMask tainted = warp_->tainted_lanes(step.sources.front()) & lanes;
    lanes = tainted | (tainted == lanes ? 0 : access_together(step, lanes & ~tainted));
    if (lanes == 0) return;
  }
  find_addresses(step, lanes);
  if (space == Space::param && step.kind == Step::Kind::load) lanes = load_parameter(step, lanes);
  model::for_each_lane(lanes, [&](unsigned lane) { access_alone(lane, step); });
}

void Interpreter::access_alone(unsigned lane, const Step& step) {
  const Target target = resolved(step.address.space, addresses_[lane]);
  const bool loads = !step.results.empty();
  const std::size_t count = loads ? step.results.size() : step.sources.size() - 1;
  const std::size_t size = count * bytes_of(step.type);
  if (target.space == Space::local && target.address % size != 0) {
    return fail(lane, step,
                {.violation = Violation::misaligned, .address = sim::Address{sim::kLocalMemory}, .value = size});
  }
  if (!loads) {
    store_lane(lane, step, target, packed_sources(lane, step, count), size);
  } else if (std::array<Value, 2> values; load_lane(lane, step, target, values, size)) {
    unpack_results(lane, step, values);
  }
}

/// Returns the lanes that are left, as `access_together` does.
model::LaneMask Interpreter::load_parameter(const Step& step, LaneMask lanes) {
  if (is_register(step.sources.front()) || lanes != warp_->live) return lanes;
  const auto first = static_cast<unsigned>(std::countr_zero(lanes));
  access_alone(first, step);
  if (model::has_lane(halted_, first)) return lanes & ~halted_;
  for (const Reg result : step.results) {
    warp_->rows[result].fill(std::uint64_t{warp_->rows[result][first]});
    warp_->define(result, lanes);
  }
  return 0;
}

model::LaneMask Interpreter::access_together(const Step& step, LaneMask lanes) {
  const bool loads = step.kind == Step::Kind::load;
  const std::span<const Reg> regs = loads ? std::span(step.results.data(), step.results.size())
                                          : std::span(step.sources.data() + 1, step.sources.size() - 1);
  LaneMask left = 0;
  for (std::size_t index = 0; index < regs.size(); ++index) {
    if (loads) {
      loaded_rows_.at(index) = &warp_->rows[regs[index]];
    } else {
      stored_rows_.at(index) = &warp_->row(regs[index]);
      left |= warp_->tainted_lanes(regs[index]) & lanes;
    }
  }
  const Row& bases = warp_->row(step.sources.front());
  sim::WarpAccess& together = warp_access_;
  together.kind = loads ? sim::AccessKind::read : sim::AccessKind::write;
  together.site = site_of(step, lanes);
  together.size = static_cast<std::uint32_t>(regs.size() * bytes_of(step.type));
  together.stale_from = step.is_read_only ? sim::actor_of({.block = warp_->grid->first_block}) : sim::kNoActor;
  for (LaneMask waiting = lanes & ~left; waiting != 0; waiting &= ~together.lanes) {
    const std::uint64_t first = address_from(bases[std::countr_zero(waiting)], step.address);
    const Target target = resolved(step.address.space, first);
    const Window* window = window_of(target, &step);
    together.lanes = waiting & -waiting;
    if (window == nullptr || !window->holds(target.address) || (!loads && window->is_read_only)) {
      left |= together.lanes;
      continue;
    }
    together.region = window->region;
    together.lanes = waiting;
    const auto offset = static_cast<std::uint32_t>(target.address - window->base);
    const auto bytes = static_cast<std::uint32_t>(window->bytes);
    if (!fill_in_if_dense(together, bases, offset, bytes)) {
      keep_lanes_within(together, bases, step.address, first - offset, bytes);
    }
    left |= loads ? engine_->load_together(warp_->first_slot, together, std::span(loaded_rows_).first(regs.size()))
                  : engine_->store_together(warp_->first_slot, together, std::span(stored_rows_).first(regs.size()));
  }
  for (const Reg result : step.results) {
    warp_->define(result, lanes & ~left);
    Row& row = warp_->rows[result];
    model::for_each_lane(is_signed(step.type) ? lanes & ~left : 0,
                         [&](unsigned lane) { row[lane] = extended(row[lane], step.type); });
  }
  return left;
}

}  // namespace gridlock::ptx
