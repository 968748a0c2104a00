#include "sim/cuda/crash.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/host_functions.hpp"
#include "sim/cuda/host/shared_pages.hpp"
#include "sim/cuda/host/threads.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/in_process/body.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

constexpr unsigned kSecondsToReport = 5;

volatile std::sig_atomic_t fatal_signal = 0;

void die_by_fatal_signal(int /*alarm*/ = 0) {
  std::signal(fatal_signal, SIG_DFL);
  std::raise(fatal_signal);
}

bool report_forbidden_touch(int signal, const siginfo_t& cause) {
  const Allocation* const touched = signal == SIGSEGV ? known_allocation_at(pointer_of(cause.si_addr)) : nullptr;
  if (touched == nullptr || (!touched->freed_by && is_host_accessible(touched->kind))) return false;
  report_host_access(*touched);
  return true;
}

[[noreturn]] void leave_crashed_body(int signal, const siginfo_t& cause) {
  const AsOwnThread own;
  runtime_lock().lock();
  if (!is_run_over() && !report_forbidden_touch(signal, cause))
    report_end_of_body("program-crashed", fmt::format("crashed with SIG{}", sigabbrev_np(signal)));
  fatal_signal = 0;
  jump_out_of_body();
}

void report_crash(int signal, const siginfo_t& cause) {
  if (is_in_simulator()) {
    end_process(
        fmt::format("SIG{} was raised inside {}: a host pointer given to the runtime is invalid, or gridlock has a bug",
                    sigabbrev_np(signal), current_function()));
  }
  if (signal == SIGABRT && !is_in_host_function() && has_several_threads() && !shared_pages().empty()) {
    end_process(
        "the program aborted, perhaps because a thread waited on a lock in a page of pinned, managed or registered "
        "memory, "
        "which is not supported");
  }
  if (report_forbidden_touch(signal, cause)) end_process();
  send_result_of_crash();
}

// A report needs the heap, which the crash may have left locked or broken. The process is lost in any case, so try,
// and let an alarm or a second fault end it with the first signal.
void on_crash(int signal, siginfo_t* cause, void* /*context*/) {
  if (fatal_signal == 0) {
    fatal_signal = signal;
    try {
      if (can_leave_body() && !is_in_simulator()) leave_crashed_body(signal, *cause);
      std::signal(SIGALRM, die_by_fatal_signal);
      alarm(kSecondsToReport);
      if (has_device() && !is_fork_of_device_user()) {
        runtime_lock().lock();
        stop_following();
        report_crash(signal, *cause);
      }
    } catch (...) {
      die_by_fatal_signal();
    }
  }
  die_by_fatal_signal();
}

}  // namespace

void watch_for_crashes() {
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    struct sigaction earlier{};
    sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler == SIG_DFL) sigaction(signal, &action, nullptr);
  }
}

}  // namespace gridlock::sim::cuda
