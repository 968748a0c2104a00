// The CUDA driver, opened at run time so that one binary serves machines with and without a GPU.
#pragma once

#include <array>
#include <stdexcept>

namespace gridlock::gpu {

/// There is no usable GPU, or its driver failed.
class GpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The machine has no driver, or the driver sees no GPU.
class NoGpu : public GpuError {
 public:
  using GpuError::GpuError;
};

/// The values that the driver API documents.
namespace cu {
using Result = int;
using Handle = void*;
using DevicePointer = unsigned long long;

constexpr Result kSuccess = 0;
constexpr Result kNotInitialized = 3;
constexpr Result kStubLibrary = 34;
constexpr Result kNoDevice = 100;
constexpr Result kInvalidPtx = 218;
constexpr Result kNotFound = 500;
constexpr Result kNotReady = 600;
constexpr Result kCooperativeLaunchTooLarge = 720;

/// An illegal address; and a stack error, an illegal instruction and so on, up to a trap.
constexpr bool is_kernels_fault(Result result) {
  return result == 700 || (result >= 714 && result <= 719);
}

constexpr int kMultiprocessorCount = 16;
constexpr int kComputeCapabilityMajor = 75;
constexpr int kComputeCapabilityMinor = 76;
constexpr int kMaxDynamicSharedBytes = 8;
constexpr int kRegisterCount = 4;
constexpr int kStackSizeLimit = 0;
constexpr int kInputIsPtx = 1;
constexpr int kErrorLog = 5;
constexpr int kErrorLogBytes = 6;
constexpr int kNonPortableClusterSizeAllowed = 14;
constexpr void* kDefaultStream = nullptr;

struct LaunchAttribute {
  // NOLINTNEXTLINE(performance-enum-size): the driver fixes its size.
  enum class Id : int { cooperative = 2, cluster_dimension = 4, programmatic_stream_serialization = 6 };

  Id id;
  alignas(8) std::array<unsigned, 16> value;
};

struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  Handle stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};
}  // namespace cu

/// Throws GpuError if there is no driver, or it has no such function.
void* driver_function(const char* name);

/// The arguments must have exactly the types of the driver's prototype.
template <class... Args>
cu::Result try_driver(const char* name, Args... args) {
  return reinterpret_cast<cu::Result (*)(Args...)>(driver_function(name))(args...);
}

const char* name_of_result(cu::Result result);

/// Throws GpuError unless `result` is success.
void require_success(cu::Result result, const char* what);

template <class... Args>
void call_driver(const char* name, Args... args) {
  require_success(try_driver(name, args...), name);
}

}  // namespace gridlock::gpu
