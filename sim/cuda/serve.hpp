// What every call from the program goes through: one lock, an error code, and no exception of the simulator that
// gets out.
#pragma once

#include <driver_types.h>

#include <string_view>

#include "sim/cuda/runtime_covers.hpp"

namespace gridlock::sim::cuda {

/// Ends the call that is being served, which returns `error`.
[[noreturn]] void fail(cudaError_t error);

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) fail(error);
}

/// Where the program wants an answer, or has put a question.
template <class Value>
Value& at(Value* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

cudaError_t serve_erased(CoveredName function, void (*run)(const void* body), const void* body);

/// For the driver and the libraries, whose errors are not the runtime's last error.
template <class Body>
cudaError_t serve_call(CoveredName function, const Body& body) {
  return serve_erased(function, [](const void* erased) { (*static_cast<const Body*>(erased))(); }, &body);
}

/// Returns `error`, which becomes the calling thread's last error if it is one.
cudaError_t remember(cudaError_t error);

template <class Body>
cudaError_t serve(HostWord function, const Body& body) {
  return remember(serve_call(function, body));
}

/// The calling thread's last error.
cudaError_t& last_error();

/// The function that this thread is in, as the program's source names it.
std::string_view current_function();
bool is_in_runtime();

/// For a jump out of the runtime.
void forget_current_call();

/// In the runtime, and not on the program's behalf.
bool is_in_simulator();

/// Marks this thread as inside `function`. It must hold the runtime's lock, and only once.
class InRuntime {
 public:
  explicit InRuntime(std::string_view function);
  InRuntime(const InRuntime&) = delete;
  InRuntime& operator=(const InRuntime&) = delete;
  ~InRuntime();
};

/// While it lasts, a crash of this thread is the program's own, on a pointer that it gave.
class OnProgramsBehalf {
 public:
  OnProgramsBehalf();
  OnProgramsBehalf(const OnProgramsBehalf&) = delete;
  OnProgramsBehalf& operator=(const OnProgramsBehalf&) = delete;
  ~OnProgramsBehalf();
};

}  // namespace gridlock::sim::cuda
