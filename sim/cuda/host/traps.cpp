#include "sim/cuda/host/traps.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/instructions.hpp"
#include "sim/cuda/host/reach.hpp"
#include "sim/cuda/host/watch.hpp"
#include "sim/cuda/memory.hpp"

namespace gridlock::sim::cuda {

#ifdef __x86_64__

namespace {

constexpr greg_t kTrapAfterEachInstruction = 1 << 8;

/// One instruction that runs with its operands open. The runtime's lock is held from its fault to the trap after it.
struct Step {
  bool is_under_way = false;
  bool opened_edges = false;
  std::array<std::optional<Reach>, 18> reaches{};  ///< Enough for a gather with each element in a page of its own.
  std::size_t count = 0;
  std::optional<int> moved_base{};
  std::uint64_t shift = 0;
};

Step step;
struct sigaction programs_on_fault{};
struct sigaction programs_on_trap{};

void pass_on(const struct sigaction& action, int signal, siginfo_t* cause, void* context) {
  if ((action.sa_flags & SA_SIGINFO) != 0) return action.sa_sigaction(signal, cause, context);
  if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return action.sa_handler(signal);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void begin_step(const Trapped& trapped, mcontext_t& registers) {
  const bool is_first = !std::exchange(step.is_under_way, true);
  if (is_first) {
    runtime_lock().lock();
    step.opened_edges = !shared_pages().are_edges_open();
    shared_pages().open_edges();
  }
  for (const MemoryOperand& operand : trapped.operands()) {
    const bool may_move = is_first && trapped.count == 1 && operand.base;
    const Reach& reach = step.reaches.at(step.count++)
                             .emplace(operand.reach, may_move ? Reach::Where::anywhere : Reach::Where::at_own_address);
    if (reach.shift() == 0 || !operand.base) continue;
    registers.gregs[*operand.base] += static_cast<greg_t>(reach.shift());
    step.shift = reach.shift();
    if (!operand.overwrites_base) step.moved_base = operand.base;
  }
  registers.gregs[REG_EFL] |= kTrapAfterEachInstruction;
}

void end_step(mcontext_t& registers) {
  registers.gregs[REG_EFL] &= ~kTrapAfterEachInstruction;
  if (const std::optional<int> base = std::exchange(step.moved_base, std::nullopt)) {
    registers.gregs[*base] -= static_cast<greg_t>(step.shift);
  }
  while (step.count != 0) {
    step.reaches.at(--step.count).reset();
  }
  step.is_under_way = false;
  if (step.opened_edges) shared_pages().close_edges();
  runtime_lock().unlock();
}

void perform_repeat(const Trapped& trapped, mcontext_t& registers) {
  const std::uint64_t size = trapped.all[0].reach.size();
  const Reach target(trapped.all[0].reach);
  const OnProgramsBehalf on_programs_behalf;
  if (trapped.repeat == Trapped::Repeat::move) {
    std::memcpy(target.start(), Reach(trapped.all[1].reach).start(), size);
    registers.gregs[REG_RSI] += static_cast<greg_t>(size);
  } else {
    for (std::uint64_t done = 0; done < size; done += trapped.element_bytes) {
      std::memcpy(static_cast<std::byte*>(target.start()) + done, &registers.gregs[REG_RAX], trapped.element_bytes);
    }
  }
  registers.gregs[REG_RDI] += static_cast<greg_t>(size);
  registers.gregs[REG_RCX] = 0;
  registers.gregs[REG_RIP] += trapped.length;
}

bool touches_shared_bytes(const MemoryOperand& operand) {
  bool touches = false;
  shared_pages().for_each_near(
      operand.touch.bytes, [&](const SharedBuffer& buffer) { touches |= buffer.bytes.overlaps(operand.touch.bytes); });
  return touches;
}

/// Returns whether the instruction must now be stepped. Otherwise it has been done, or can simply run again.
bool check_instruction(const Trapped& trapped, mcontext_t& registers) {
  const InRuntime in_runtime("an access to pinned or managed memory");
  try {
    for (const MemoryOperand& operand : trapped.operands()) {
      if (touches_shared_bytes(operand)) meet(operand.touch);
    }
    const auto is_open = [](const MemoryOperand& operand) {
      return shared_pages().leave_for(operand.reach) >= operand.touch.needs();
    };
    if (std::ranges::all_of(trapped.operands(), is_open)) return false;
    if (trapped.repeat == Trapped::Repeat::none) return true;
    perform_repeat(trapped, registers);
  } catch (...) {
    stop_run_by_exception();
  }
  return false;
}

void check_access_of_runtime(const Trapped& trapped) {
  try {
    for (const MemoryOperand& operand : trapped.operands()) {
      if (touches_shared_bytes(operand))
        check_on_programs_behalf({.bytes = operand.touch.bytes, .kind = operand.touch.kind});
    }
  } catch (...) {
    stop_run_by_exception();
  }
}

enum class FaultCause : std::uint8_t { guard, guard_since_lifted, program };

FaultCause cause_of_fault(Pointer fault, bool writes) {
  FaultCause cause = FaultCause::program;
  shared_pages().for_each_near({fault, fault + 1}, [&](const SharedBuffer& buffer) {
    if (buffer.allocation->freed_by || (writes && buffer.is_read_only)) return;
    cause = shared_pages().leave_for({fault, fault + 1}) >= (writes ? Leave::write : Leave::read)
                ? FaultCause::guard_since_lifted
                : FaultCause::guard;
  });
  return cause;
}

/// False if the fault is the program's own. Until it finds shared bytes it allocates nothing, since the fault may come
/// from within `malloc`, for a neighbour of registered memory.
bool serve_fault(const siginfo_t& info, mcontext_t& registers) {
  constexpr greg_t kByWrite = 2;
  constexpr greg_t kByInstructionFetch = 16;
  if (info.si_code != SEGV_ACCERR || (registers.gregs[REG_ERR] & kByInstructionFetch) != 0) return false;
  const Pointer fault = pointer_of(info.si_addr);
  const bool writes = (registers.gregs[REG_ERR] & kByWrite) != 0;
  const bool were_edges_open = shared_pages().are_edges_open();
  shared_pages().open_edges();
  const FaultCause cause = cause_of_fault(fault, writes);
  std::optional<Trapped> to_step;
  if (cause == FaultCause::guard) {
    Trapped trapped = decode_trapped(registers, fault, writes);
    const bool is_checked = is_followed() && std::ranges::any_of(trapped.operands(), touches_shared_bytes);
    if (is_in_runtime() && !step.is_under_way) check_access_of_runtime(trapped);
    if (!is_checked && trapped.repeat != Trapped::Repeat::none) {
      perform_repeat(trapped, registers);
    } else if (!is_checked || check_instruction(trapped, registers)) {
      to_step = trapped;
    }
  }
  if (!were_edges_open) shared_pages().close_edges();
  if (were_edges_open) shared_pages().open_edges();
  if (to_step) begin_step(*to_step, registers);
  return cause != FaultCause::program;
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const int kept = errno;
  mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
  std::unique_lock lock = lock_runtime();
  if (!serve_fault(*info, registers)) {
    if (step.is_under_way) end_step(registers);
    lock.unlock();
    pass_on(programs_on_fault, signal, info, context);
  }
  errno = kept;
}

void on_trap(int signal, siginfo_t* info, void* context) {
  mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
  if (info->si_code != TRAP_TRACE || !step.is_under_way) return pass_on(programs_on_trap, signal, info, context);
  const int kept = errno;
  end_step(registers);
  errno = kept;
}

void install(int signal, void (*handler)(int, siginfo_t*, void*), struct sigaction& programs) {
  struct sigaction ours{};
  ours.sa_sigaction = handler;
  ours.sa_flags = SA_SIGINFO | SA_NODEFER;
  struct sigaction earlier{};
  sigaction(signal, &ours, &earlier);
  if (earlier.sa_sigaction != handler) programs = earlier;
}

}  // namespace

bool can_trap_accesses() {
  return true;
}

int set_action(int signal, const struct sigaction* action, struct sigaction* old) {
  struct sigaction wanted{};
  if (action != nullptr) wanted = *action;
  leave_traps_unblocked(wanted.sa_mask);
  struct sigaction current{};
  sigaction(signal, nullptr, &current);
  if (current.sa_sigaction != on_fault && current.sa_sigaction != on_trap)
    return sigaction(signal, action != nullptr ? &wanted : nullptr, old);
  struct sigaction& programs = signal == SIGSEGV ? programs_on_fault : programs_on_trap;
  if (old != nullptr) *old = programs;
  if (action != nullptr) programs = wanted;
  return 0;
}

void catch_traps() {
  install(SIGSEGV, on_fault, programs_on_fault);
  install(SIGTRAP, on_trap, programs_on_trap);
}

#else

bool can_trap_accesses() {
  return false;
}

int set_action(int signal, const struct sigaction* action, struct sigaction* old) {
  return sigaction(signal, action, old);
}

void catch_traps() {}

#endif

void leave_traps_unblocked(sigset_t& blocked) {
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGTRAP);
}

}  // namespace gridlock::sim::cuda
