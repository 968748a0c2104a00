#include "sim/fiber/fiber_front_end.hpp"

#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "sim/engine/engine.hpp"
#include "sim/engine/hash.hpp"
#include "sim/fiber/shared_variables.hpp"

namespace gridlock::sim {
namespace {

/// Below the kernel's own limit: room for the engine's frames during a plain access.
constexpr std::size_t kEngineStackBytes = std::size_t{32} * 1024;

/// Without a limit, a spin on a plain load would never give up control.
constexpr unsigned kAccessesPerStep = 256;

/// A frame that is larger than a page can fault well below the guard.
constexpr std::ptrdiff_t kOverflowReach = std::ptrdiff_t{16} << 20;

constexpr unsigned kScrubsAfterFingerprint = 8 * kAccessesPerStep;

thread_local FiberFrontEnd* front_end_of_thread = nullptr;

/// The engine's frames leave ticks behind on the stack. They would show through the holes in the kernel's next frames,
/// and keep a spin's fingerprint from ever recurring.
[[gnu::noinline, gnu::no_sanitize_address]] void scrub_stack_below() {
  std::array<std::uint64_t, 128> dead{};
  asm volatile("" : : "r"(dead.data()) : "memory");
}

[[gnu::no_sanitize_address]] std::uint64_t hash_stack(const std::byte* bottom, const std::byte* top) {
  // Four sums that do not wait for one another, since a stack of several hundred bytes is hashed at every spin.
  std::array<Hasher, 4> lanes{};
  const auto* word = reinterpret_cast<const volatile std::uint64_t*>(bottom);
  const std::size_t count = static_cast<std::size_t>(top - bottom) / sizeof(std::uint64_t);
  for (std::size_t index = 0; index < count; ++index) {
    lanes[index % lanes.size()].add(word[index]);
  }
  return Hasher().add(count, lanes[0].value(), lanes[1].value(), lanes[2].value(), lanes[3].value()).value();
}

const char* describe_crash(int signal) {
  if (signal == SIGFPE) return "divided by zero";
  return signal == SIGILL ? "ran an illegal instruction" : "used an invalid raw pointer or local array index";
}

}  // namespace

FiberFrontEnd::FiberFrontEnd(FiberSetup setup)
    : setup_(std::move(setup)),
      signals_(on_signal),
      pool_(std::make_unique<FiberPool>(setup_.stack_bytes + kEngineStackBytes, [this] { run_kernel(); })) {
  front_end_of_thread = this;
}

FiberFrontEnd::~FiberFrontEnd() {
  front_end_of_thread = nullptr;
  // The pool's fibers cannot be ended, so it is kept where a leak checker can still reach it.
  static thread_local std::unique_ptr<FiberPool> wreck;
  if (wrecked_) wreck = std::move(pool_);
}

void FiberFrontEnd::begin_run() {
  pool_->release_all();
  threads_.clear();
}

void FiberFrontEnd::start(KernelThread& thread, ActorId id) {
  const Launch& launch = setup_.launch;
  const auto blocks_per_device = static_cast<unsigned>(launch.grid.count());
  thread = {.fiber = &pool_->acquire(),
            .context = {.thread_index = model::index_of_rank(launch.block, rank_of(id)),
                        .block_index = model::index_of_rank(launch.grid, block_of(id) % blocks_per_device),
                        .block_shape = launch.block,
                        .grid_shape = launch.grid,
                        .lane = lane_of(id),
                        .device_rank = block_of(id) / blocks_per_device,
                        .device_count = launch.devices,
                        .compute_capability = setup_.compute_capability}};
}

Operation FiberFrontEnd::resume(Engine& engine, Slot slot, ActorId thread, std::uint64_t result) {
  operation_.lanes = model::lane_bit(lane_of(thread));
  operation_.operands = {&operands_, 1};
  if (wrecked_) {
    operation_.lanes = 0;
    return operation_;
  }
  if (slot >= threads_.size()) threads_.resize(slot + 1);
  running_ = &threads_[slot];
  if (running_->fiber == nullptr) start(*running_, thread);
  engine_ = &engine;
  running_slot_ = slot;
  result_ = result;
  Fiber& fiber = *running_->fiber;
  pool_->run(fiber);
  if (fiber.stack.trampled_neighbour()) {
    wrecked_ = true;
    operation_.instruction = op::Fail{.violation = model::Violation::stack_overflow};
  }
  if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
  if (std::holds_alternative<op::Exit>(operation_.instruction))
    pool_->release(*std::exchange(running_->fiber, nullptr));
  return operation_;
}

std::uint64_t FiberFrontEnd::fingerprint(Slot slot) {
  if (slot >= threads_.size() || threads_[slot].fiber == nullptr) return 0;
  KernelThread& thread = threads_[slot];
  thread.scrubs_left = kScrubsAfterFingerprint;
  return hash_stack(thread.stack_bottom, thread.stack_top);
}

std::optional<Variable> FiberFrontEnd::shared_variable(RegionId region) const {
  return find_shared_variable(region);
}

bool FiberFrontEnd::is_running_kernel() {
  return front_end_of_thread != nullptr && front_end_of_thread->in_kernel_;
}

FiberFrontEnd& FiberFrontEnd::current() {
  if (!is_running_kernel()) throw std::logic_error("gridlock: a kernel's words work only inside check() or diff()");
  return *front_end_of_thread;
}

void FiberFrontEnd::on_signal(int signal, const void* address) {
  if (!is_running_kernel()) return;
  FiberFrontEnd& self = *front_end_of_thread;
  self.in_kernel_ = false;
  self.caught_signal_ = signal;
  self.signal_address_ = address;
  FiberPool::start_over(*self.running_->fiber);
}

// A fiber comes here to start a thread, and again when a signal has cut that thread short.
[[gnu::noinline]] void FiberFrontEnd::run_kernel() {
  running_->stack_top = static_cast<const std::byte*>(__builtin_frame_address(0));
  if (const int signal = caught_signal_; signal != 0) {
    caught_signal_ = 0;
    if (signal == kInterruptSignal) exception_ = std::make_exception_ptr(Interrupted{location_of(running_->last_site)});
    const auto depth = reinterpret_cast<std::intptr_t>(running_->fiber->stack.memory.data()) -
                       reinterpret_cast<std::intptr_t>(signal_address_);
    const bool overflowed = signal == SIGSEGV && depth > 0 && depth < kOverflowReach;
    wrecked_ = overflowed && !running_->fiber->stack.guarded;
    const auto violation = overflowed ? model::Violation::stack_overflow : model::Violation::host_crash;
    stop(op::Fail{.violation = violation, .text = describe_crash(signal)}, running_->last_site);
  }
  scrub_stack_below();
  try {
    in_kernel_ = true;
    setup_.body();
    in_kernel_ = false;
  } catch (...) {
    in_kernel_ = false;
    exception_ = std::current_exception();
  }
  stop(op::Exit{}, running_->last_site);
}

inline void FiberFrontEnd::leave_kernel() {
  in_kernel_ = false;
  if (__builtin_frame_address(0) < running_->fiber->stack.memory.data() + kEngineStackBytes) {
    stop(op::Fail{.violation = model::Violation::stack_overflow}, running_->last_site);
  }
}

// All that the kernel remembers is now between here and `stack_top`.
[[gnu::noinline]] void FiberFrontEnd::suspend_with_registers_on_stack() {
  running_->stack_bottom = static_cast<const std::byte*>(__builtin_frame_address(0));
  pool_->suspend(*running_->fiber);
  asm volatile("");  // Keeps the call from becoming a jump, which would give this frame away.
}

[[gnu::noinline]] void FiberFrontEnd::switch_out(const Instruction& instruction, SiteId site) {
  __builtin_unwind_init();
  operation_.instruction = instruction;
  operation_.site = site;
  running_->last_site = site;
  running_->accesses_since_switch = 0;
  suspend_with_registers_on_stack();
  asm volatile("");
}

void FiberFrontEnd::stop(const Instruction& instruction, SiteId site) {
  switch_out(instruction, site);
  // Only `start_over` wakes a thread that has ended.
  std::terminate();
}

std::uint64_t FiberFrontEnd::issue(const Instruction& instruction, const Operands& operands, Site site) {
  leave_kernel();
  operands_ = operands;
  switch_out(instruction, sites_.id_of(site.location));
  in_kernel_ = true;
  return result_;
}

void FiberFrontEnd::count_access(Address address, SiteId site) {
  running_->last_site = site;
  if (++running_->accesses_since_switch <= kAccessesPerStep) return;
  operands_ = {.address = address};
  switch_out(op::Pause{}, site);
  running_->accesses_since_switch = 1;
}

template <class Access>
void FiberFrontEnd::access(Address address, Site site, Access perform) {
  leave_kernel();
  const SiteId id = sites_.id_of(site.location);
  count_access(address, id);
  if (!perform(id)) stop(op::Halted{}, id);
  if (running_->scrubs_left != 0) {
    --running_->scrubs_left;
    scrub_stack_below();
  }
  in_kernel_ = true;
}

void FiberFrontEnd::load(Address address, std::span<std::byte> value, std::size_t alignment, Site site) {
  access(address, site, [&](SiteId id) { return engine_->load(running_slot_, id, address, value, alignment); });
}

void FiberFrontEnd::store(Address address, std::span<const std::byte> value, std::size_t alignment, Site site) {
  access(address, site, [&](SiteId id) { return engine_->store(running_slot_, id, address, value, alignment); });
}

void FiberFrontEnd::sleep(Site site) {
  access({}, site, [](SiteId /*id*/) { return true; });
}

void FiberFrontEnd::fail(model::Violation violation, std::uint64_t value, const char* text, Site site) {
  leave_kernel();
  operands_ = {.value = value};
  stop(op::Fail{.violation = violation, .text = text}, sites_.id_of(site.location));
}

void FiberFrontEnd::fail_assert(const char* condition, const char* file, unsigned line) {
  leave_kernel();
  stop(op::Fail{.violation = model::Violation::failed_assertion, .text = condition}, sites_.id_of(file, line, 0));
}

}  // namespace gridlock::sim
