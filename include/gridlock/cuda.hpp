// Runs ordinary CUDA code on the simulator, under many schedules, in this process.
#pragma once

#if __cplusplus < 202002L
#error "<gridlock/cuda.hpp> needs C++20: add -std=c++20"
#endif

#define GRIDLOCK_CHECK_CUDA

#include <functional>
#include <type_traits>

#include "gridlock/options.hpp"
#include "gridlock/report.hpp"

namespace gridlock {
namespace detail {

Report check_cuda_body(const std::function<bool()>& body, const Options& options);

}  // namespace detail

/// Calls `body` once for each schedule, on this thread. If it returns false, that is a finding; what it throws is
/// rethrown. Each call starts from the device's memory as it is now, and that is as before when this returns.
template <class Body>
[[nodiscard]] Report check_cuda(Body&& body, const Options& options = {}) {
  using Result = std::invoke_result_t<Body&>;
  static_assert(std::is_void_v<Result> || std::is_same_v<Result, bool>,
                "the body returns a bool or nothing; compare a cudaError_t with cudaSuccess");
  return detail::check_cuda_body(
      [&body] {
        if constexpr (std::is_void_v<Result>) {
          body();
          return true;
        } else {
          return body();
        }
      },
      options);
}

}  // namespace gridlock
