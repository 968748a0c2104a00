#include "sim/cuda/serve.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "sim/cuda/called_as.hpp"
#include "sim/cuda/generated.hpp"
#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/host_functions.hpp"
#include "sim/cuda/host/imports.hpp"
#include "sim/cuda/host/turns.hpp"
#include "sim/cuda/host/watch.hpp"
#include "sim/cuda/in_process/body.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"

namespace gridlock::sim::cuda {
namespace {

struct CallFailed {
  cudaError_t error;
};

struct HostThread {
  std::string_view function{};
  bool is_on_programs_behalf = false;
  cudaError_t last_error = cudaSuccess;
};

thread_local HostThread this_thread;
std::size_t news_passed_on = 0;
const RunTable kThreadTable = fresh_table([]() -> auto& { return this_thread; });
const RunTable kNewsTable = fresh_table([]() -> auto& { return news_passed_on; });

void begin_call() {
  redirect_imports();
  // The order of threads is the device's to choose, and their knowledge is its to keep.
  if (has_several_threads()) device();
  if (host_actors() != nullptr) {
    if (program_threads().size() > 1) await_turn();
    device().note_use_by_host();
  }
}

/// The host may block next, and never come back.
void pass_on_news() {
  if (!has_device() || device().news_mark() <= news_passed_on) return;
  news_passed_on = device().news_mark();
  send_interim_result();
  stop_inner_run_at_finding();
}

cudaError_t run_call(CoveredName function, void (*run)(const void*), const void* body) {
  try {
    begin_call();
    if (function.cover.may_vary || function.cover.gap != nullptr) device().note(function.cover);
    bind_context_for(function.name);
    {
      const ServedCall served;
      run(body);
    }
    start_host_functions();
    return cudaSuccess;
  } catch (const CallFailed& failure) {
    return failure.error;
  }
}

/// Destructors make such calls, and must neither fail nor be unwound.
bool only_releases(std::string_view function) {
  constexpr auto kWords = std::to_array<std::string_view>({"Free", "Destroy", "Unregister", "Unload", "Release"});
  return std::ranges::any_of(kWords, [&](std::string_view word) { return function.find(word) != function.npos; });
}

/// Where the program cannot be stopped, it sees what it would after a kernel has faulted on a GPU.
cudaError_t answer_once_over(std::string_view function) {
  if (only_releases(function) || std::uncaught_exceptions() != 0) return cudaSuccess;
  unwind_body();
  const bool may_be_in_destructor = can_leave_body() && function.ends_with("Synchronize");
  return may_be_in_destructor ? cudaSuccess : cudaErrorLaunchFailure;
}

}  // namespace

void fail(cudaError_t error) {
  throw CallFailed{error};
}

cudaError_t serve_erased(CoveredName function, void (*run)(const void*), const void* body) {
  if (is_fork_of_device_user()) return cudaErrorInitializationError;
  if (is_in_runtime() || is_in_host_function()) return cudaErrorNotPermitted;
  const std::unique_lock lock = lock_runtime();
  cudaError_t error = cudaSuccess;
  if (!is_run_over()) {
    const InRuntime in_runtime(called_as(function.name));
    try {
      error = run_call(function, run, body);
      pass_on_news();
    } catch (...) {
      stop_run_by_exception();
    }
  }
  return is_run_over() ? answer_once_over(function.name) : error;
}

cudaError_t remember(cudaError_t error) {
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error() = error;
  return error;
}

int refuse_function(const char* function) {
  const std::scoped_lock lock(runtime_lock());
  try {
    device().refuse(function);
  } catch (...) {
    stop_run_by_exception();
  }
  return answer_once_over(function);
}

cudaError_t& last_error() {
  return this_thread.last_error;
}

std::string_view current_function() {
  return this_thread.function;
}

bool is_in_runtime() {
  return !this_thread.function.empty();
}

void forget_current_call() {
  this_thread = {};
}

bool is_in_simulator() {
  return is_in_runtime() && !this_thread.is_on_programs_behalf;
}

InRuntime::InRuntime(std::string_view function) {
  this_thread.function = function;
  on_entering_runtime();
}

InRuntime::~InRuntime() {
  on_leaving_runtime();
  this_thread.function = {};
}

OnProgramsBehalf::OnProgramsBehalf() {
  this_thread.is_on_programs_behalf = true;
}

OnProgramsBehalf::~OnProgramsBehalf() {
  this_thread.is_on_programs_behalf = false;
}

}  // namespace gridlock::sim::cuda
