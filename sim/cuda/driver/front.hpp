// What every function of the driver API goes through. Most call the runtime's function, which has the rules.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "sim/cuda/driver/driver_covers.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {

/// What a call fails without. `runtime` is for a library, which starts the runtime as a program would.
enum class Needs : std::uint8_t { nothing, initialisation, context, runtime };

/// While it lasts, this thread's calls of the runtime serve `function`, and leave the runtime's last error alone.
class Front {
 public:
  Front(std::string_view function, Needs needs);
  Front(const Front&) = delete;
  Front& operator=(const Front&) = delete;
  ~Front();

  /// Null while the program calls the runtime itself.
  static const Front* current();

  [[nodiscard]] std::string_view function() const { return function_; }
  [[nodiscard]] Needs needs() const { return needs_; }

 private:
  std::string_view function_;
  Needs needs_;
  const Front* outer_;
  cudaError_t last_error_;
};

CUresult driver_result(cudaError_t error);

/// `calls` returns the runtime's error. What a proof covers is then declared by the runtime's functions.
template <class Calls>
CUresult forward(std::string_view function, Needs needs, const Calls& calls) {
  const Front front(function, needs);
  return driver_result(calls());
}

/// For a function that the runtime has no counterpart of.
template <class Body>
CUresult serve_driver(DriverWord function, Needs needs, const Body& body) {
  return forward(function.name, needs, [&] { return serve_call(function, body); });
}

/// Within `forward`: a step that only checks or translates arguments. It may `fail`.
template <class Body>
cudaError_t prepare(const Body& body) {
  return serve_call({.name = Front::current()->function(), .cover = kFixed}, body);
}

/// A stream that was created belongs to a context, but a default stream is the current context's.
inline Needs needs_of(CUstream stream) {
  const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return is_default ? Needs::context : Needs::initialisation;
}

/// A program may pass any number for an enumeration, which C++ does not let it be read as.
template <class Enumeration>
std::uint32_t number_of(const Enumeration& passed) {
  std::uint32_t number = 0;
  std::memcpy(&number, &passed, sizeof number);
  return number;
}

/// The runtime's enumeration or structure that has the same numbers and layout as the driver's.
template <class Runtime, class Driver>
Runtime counterpart(const Driver& value) {
  return std::bit_cast<Runtime>(value);  // NOLINT(bugprone-bitwise-pointer-cast): a pointer to one, too.
}

template <class Runtime, class Driver>
Runtime* counterpart_at(Driver* pointer) {
  static_assert(sizeof(Runtime) == sizeof(Driver));
  return reinterpret_cast<Runtime*>(pointer);
}

}  // namespace gridlock::sim::cuda
