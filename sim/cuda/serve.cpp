#include "sim/cuda/serve.hpp"

#include <utility>

#include "sim/cuda/generated.hpp"
#include "sim/cuda/process.hpp"

namespace gridlock::sim::cuda {
namespace {

struct CallFailed {
  cudaError_t error;
};

struct HostThread {
  std::string_view function{};
  bool is_on_programs_behalf = false;
  bool has_called = false;
  cudaError_t last_error = cudaSuccess;
};

thread_local HostThread this_thread;

void count_thread() {
  static unsigned threads = 0;
  if (!std::exchange(this_thread.has_called, true) && ++threads == 2) device().note_several_host_threads();
}

/// The host may block next, and never come back.
void pass_on_news() {
  static std::size_t passed_on = 0;
  if (!has_device() || device().news_mark() <= passed_on) return;
  passed_on = device().news_mark();
  send_interim_result();
}

}  // namespace

void fail(cudaError_t error) {
  throw CallFailed{error};
}

cudaError_t serve_erased(CoveredName function, void (*run)(const void*), const void* body) {
  if (is_fork_of_device_user()) return cudaErrorInitializationError;
  if (is_in_runtime()) return cudaErrorNotPermitted;
  const std::scoped_lock lock(runtime_lock());
  const InRuntime in_runtime(function.name);
  try {
    count_thread();
    if (function.cover.may_vary || function.cover.gap != nullptr) device().note(function.cover);
    run(body);
    pass_on_news();
    return cudaSuccess;
  } catch (const CallFailed& failure) {
    return failure.error;
  } catch (...) {
    end_run_by_exception();
  }
}

cudaError_t remember(cudaError_t error) {
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error() = error;
  return error;
}

void refuse_function(const char* function) {
  const std::scoped_lock lock(runtime_lock());
  try {
    device().refuse(function);
  } catch (...) {
    end_run_by_exception();
  }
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

bool is_in_simulator() {
  return is_in_runtime() && !this_thread.is_on_programs_behalf;
}

InRuntime::InRuntime(std::string_view function) {
  this_thread.function = function;
}

InRuntime::~InRuntime() {
  this_thread.function = {};
}

OnProgramsBehalf::OnProgramsBehalf() {
  this_thread.is_on_programs_behalf = true;
}

OnProgramsBehalf::~OnProgramsBehalf() {
  this_thread.is_on_programs_behalf = false;
}

}  // namespace gridlock::sim::cuda
