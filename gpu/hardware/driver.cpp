#include "gpu/hardware/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace gridlock::gpu {

void* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw NoGpu("no NVIDIA driver (libcuda.so.1) is installed");
  // Under `gridlock exec` that name leads to the simulator, whose results must never pass for a GPU's.
  static const bool is_simulator = dlsym(library, "gridlock_host_fence") != nullptr;
  if (is_simulator) throw NoGpu("libcuda.so.1 is gridlock's own stand-in here, and not NVIDIA's driver");
  void* function = dlsym(library, name);
  if (function == nullptr) throw GpuError(fmt::format("the NVIDIA driver is too old: it has no {}", name));
  return function;
}

const char* name_of_result(cu::Result result) {
  const char* name = nullptr;
  return try_driver("cuGetErrorName", result, &name) == cu::kSuccess ? name : "an unknown error";
}

void require_success(cu::Result result, const char* what) {
  if (result != cu::kSuccess)
    throw GpuError(fmt::format("the driver's {} failed with {}", what, name_of_result(result)));
}

}  // namespace gridlock::gpu
