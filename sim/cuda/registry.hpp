// The kernels and variables that nvcc's start-up code or the driver API registers. Their module is loaded on a device
// when one is first used there.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <optional>

#include "sim/cuda/fatbin.hpp"
#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

/// The device code of one source file, or of several that are linked.
struct SourceModule;

// These do not need the device.
SourceModule& register_module(const void* fatbin_wrapper);
SourceModule& register_module(DeviceCode code);
void register_kernel(SourceModule& module, const void* host_function, const char* name);
void register_variable(SourceModule& module, const void* host_variable, const char* name, std::uint64_t bytes,
                       bool is_constant);

/// The host reaches a managed variable through `host_pointer`, which is set when the module is loaded.
void register_managed_variable(SourceModule& module, void** host_pointer, const char* name, std::uint64_t bytes);

/// On the current device, as is all below.
ModuleId load_module(SourceModule& module);

/// nvcc's code asks for their addresses only once, so they must not belong to an inner run.
void load_managed_variables();

/// For an inner run, which keeps what is loaded although its device may be of another kind. Otherwise it ends the run.
void require_loaded_code_to_suit_device();

/// Its kernels can no longer be launched.
void unregister_kernel(const void* host_function);

/// Frees its variables on every device, after the work that is queued there. The host does not wait.
void unload_module(SourceModule& module);

/// What the program has set for a kernel.
struct KernelSettings {
  std::optional<unsigned> max_dynamic_shared_bytes{};
  int carveout = cudaSharedmemCarveoutDefault;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  bool allows_large_clusters = false;
  dim3 cluster{0, 0, 0};
  int cluster_policy = cudaClusterSchedulingPolicyDefault;
};

struct LoadedKernel {
  KernelId id;
  const KernelFacts& facts;
  KernelSettings& settings;
  std::uint64_t constant_bytes;               ///< Of its module.
  std::optional<unsigned> launch_carveout{};  ///< From an attribute of the launch that is being served.
};

/// The error that a GPU gives for a pointer that is not to a kernel, or `cudaSuccess`.
cudaError_t kernel_error(const void* host_function);
LoadedKernel kernel_at(const void* host_function);

struct Symbol {
  Pointer base = 0;
  std::uint64_t bytes = 0;
};

Symbol symbol_at(const void* host_variable);

/// Kernels lose their settings, and variables start again from their initial values. Managed ones keep theirs.
void reset_modules();

}  // namespace gridlock::sim::cuda
