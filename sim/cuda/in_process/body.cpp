#include "sim/cuda/in_process/body.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>
#include <unwind.h>

#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <system_error>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/host/imports.hpp"
#include "sim/cuda/host/threads.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/program/program_legend.hpp"
#include "sim/report/findings.hpp"

namespace gridlock::sim::cuda {
namespace {

struct BodyStopped {};

struct BodyCall {
  sigjmp_buf way_out{};
  timer_t timer{};
  struct sigaction earlier_on_timer{};
  volatile std::sig_atomic_t is_overdue = 0;
};

BodyCall body_call;
thread_local std::uintptr_t body_frame = 0;  ///< 0 outside a body.
std::atomic<bool> has_body{false};

int timer_signal() {
  return SIGRTMIN + 3;
}

void set_timer(Deadline::Seconds delay) {
  constexpr long kNanosecondsBetweenTries = 5'000'000;
  const std::chrono::nanoseconds first = std::chrono::ceil<std::chrono::nanoseconds>(
      std::clamp<Deadline::Seconds>(delay, std::chrono::milliseconds(1), std::chrono::years(1)));
  const auto seconds = std::chrono::floor<std::chrono::seconds>(first);
  const itimerspec times{.it_interval = {.tv_sec = 0, .tv_nsec = kNanosecondsBetweenTries},
                         .it_value = {.tv_sec = seconds.count(), .tv_nsec = (first - seconds).count()}};
  timer_settime(body_call.timer, 0, &times, nullptr);
}

/// Not in the runtime's code or the C library's, which may hold a lock, unless it was only waiting.
bool is_safe_to_leave([[maybe_unused]] const ucontext_t& context) {
#ifdef __x86_64__
  constexpr greg_t kIsStepping = 1 << 8;
  const greg_t* const registers = context.uc_mcontext.gregs;
  const auto code = static_cast<Pointer>(registers[REG_RIP]);
  if (is_in_runtime() || (registers[REG_EFL] & kIsStepping) != 0) return false;
  if (is_code_of_c_library(code)) return registers[REG_RAX] == -EINTR && is_run_over();
  dl_find_object ours{};
  _dl_find_object(&body_call, &ours);
  return address_of(code) < ours.dlfo_map_start || address_of(code) >= ours.dlfo_map_end;
#else
  return false;
#endif
}

void on_timer(int /*signal*/, siginfo_t* /*cause*/, void* context) {
  if (!can_leave_body() || !is_safe_to_leave(*static_cast<ucontext_t*>(context))) return;
  body_call.is_overdue = 1;
  jump_out_of_body();
}

extern "C" _Unwind_Reason_Code __gxx_personality_v0(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                                    _Unwind_Exception* exception, _Unwind_Context* context);

/// Asks each frame of the body, as a throw first does, whether it would stop an exception of an unknown type. Those
/// that do are destructors, other `noexcept` functions, and `catch (...)`.
bool can_be_unwound() {
  bool is_stopped = false;
  const auto ask = [](_Unwind_Context* context, void* answer) {
    if (is_beyond_body(_Unwind_GetCFA(context))) return _URC_END_OF_STACK;
    _Unwind_Exception foreign{};
    if (__gxx_personality_v0(1, _UA_SEARCH_PHASE, 0, &foreign, context) == _URC_CONTINUE_UNWIND) return _URC_NO_REASON;
    *static_cast<bool*>(answer) = true;
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(ask, &is_stopped);
  return !is_stopped;
}

/// The usual macro for checking a call's result does this.
[[noreturn]] void exit_or_leave_body(int status) {
  if (!can_leave_body()) std::exit(status);  // NOLINT(concurrency-mt-unsafe)
  const AsOwnThread own;
  runtime_lock().lock();
  if (!is_run_over()) report_end_of_body("program-failed", fmt::format("called exit({})", status));
  jump_out_of_body();
}

class WaysOut {
 public:
  explicit WaysOut(Deadline::Seconds time_limit) {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = timer_signal();
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &body_call.timer) != 0)
      throw std::system_error(errno, std::generic_category(), "timer_create");
    struct sigaction action{};
    action.sa_sigaction = on_timer;
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    sigaction(timer_signal(), &action, &body_call.earlier_on_timer);
    body_call.is_overdue = 0;
    set_timer(time_limit + kTimeToAnswer);
    has_body = true;
  }

  WaysOut(const WaysOut&) = delete;
  WaysOut& operator=(const WaysOut&) = delete;

  ~WaysOut() {
    body_frame = 0;
    const std::scoped_lock lock(runtime_lock());
    has_body = false;
    timer_delete(body_call.timer);
    sigaction(timer_signal(), &body_call.earlier_on_timer, nullptr);
  }
};

/// Its frame is the last that counts as the body's, so it must catch nothing.
[[gnu::noinline]] bool run_in_own_frame(const std::function<bool()>& body) {
  body_frame = pointer_of(__builtin_frame_address(0));
  const bool has_passed = body();
  body_frame = 0;
  return has_passed;
}

[[gnu::noinline]] BodyEnding enter_body(const std::function<bool()>& body) {
  BodyEnding ending;
  try {
    const AsOwnThread as_programs(false);
    ending.has_returned_false = !run_in_own_frame(body);
  } catch (const BodyStopped&) {
    body_frame = 0;
  } catch (...) {
    body_frame = 0;
    ending.exception = std::current_exception();
  }
  return ending;
}

}  // namespace

BodyEnding call_body(const std::function<bool()>& body, Deadline::Seconds time_limit) {
  const WaysOut ways_out(time_limit);
  const AsOwnThread own;
  if (sigsetjmp(body_call.way_out, 0) == 0) return enter_body(body);
  return {.is_overdue = body_call.is_overdue != 0};
}

bool is_body_running() {
  return has_body;
}

bool can_leave_body() {
  return body_frame != 0 && !is_fork_of_device_user() && !has_thread_of_inner_run();
}

void unwind_body() {
  if (can_leave_body() && can_be_unwound()) throw BodyStopped{};
}

void jump_out_of_body() {
  body_frame = 0;
  become_own_thread();
  forget_current_call();
  // It fails once this thread no longer holds the lock.
  while (pthread_mutex_unlock(runtime_lock().native_handle()) == 0) {
  }
  siglongjmp(body_call.way_out, 1);
}

void hurry_body() {
  if (has_body) set_timer(std::chrono::milliseconds(200));
}

void report_end_of_body(std::string code, const std::string& how) {
  Role role{.who = "the host"};
  add_note(role.notes, call_from_here({}), "ends here");
  device().add_finding(with_locations({.kind = FindingClass::assertion,
                                       .code = std::move(code),
                                       .message = "the body of `check_cuda` " + how,
                                       .fix = "see what it printed; if it checks a result, return false instead",
                                       .roles = {std::move(role)}}));
}

bool is_beyond_body(std::uintptr_t frame) {
  return body_frame != 0 && frame > body_frame;
}

void add_exit_stand_in(StandIns& stand_ins) {
  stand_ins.add("exit", exit_or_leave_body);
}

}  // namespace gridlock::sim::cuda
