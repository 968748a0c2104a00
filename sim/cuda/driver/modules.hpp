// The modules and libraries that a program loads through the driver. Their kernels join the runtime's registry.
#pragma once

#include <cuda.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sim/cuda/driver/contexts.hpp"
#include "sim/cuda/registry.hpp"

namespace gridlock::sim::cuda {

struct DriverModule;

/// Its address is the `CUfunction`, the `CUkernel`, and what the runtime takes for a kernel.
struct DriverFunction {
  DriverModule* module = nullptr;
};

struct DriverModule {
  SourceModule* source = nullptr;
  const Context* context = nullptr;  ///< Null for a library, which is loaded in every context.
  unsigned generation = 0;           ///< Of that context.
  bool is_loaded = true;
  std::map<std::string, DriverFunction, std::less<>> functions{};
};

/// The options of a load or a link.
struct JitOptions {
  unsigned count = 0;
  CUjit_option* names = nullptr;
  void** values = nullptr;
};

// All these need the runtime's lock, and may fail the call.

/// Adds what the options mean for ptxas to `code`, and empties the logs that they name.
void apply_jit_options(const JitOptions& options, DeviceCode& code);

/// These end the run if there is no PTX.
DeviceCode require_ptx(std::optional<DeviceCode> code);
DeviceCode code_at(const void* image);

std::string read_image_file(const char* path);

DriverModule& load_driver_module(DeviceCode code, const JitOptions& options, const Context* context);
void unload_driver_module(DriverModule& module);

/// `handle` is a `CUmodule` or a `CUlibrary`.
DriverModule& driver_module_at(const void* handle);
DriverFunction& function_named(DriverModule& module, const char* name);

/// Null for a kernel that nvcc's start-up code registered.
DriverModule* module_of_function(const void* function);

/// Fails the call if the kernel belongs to a context that has ended, or that is on another device.
void require_usable_here(const void* function);

}  // namespace gridlock::sim::cuda
