#include "sim/cuda/driver/modules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <iterator>

#include "sim/cuda/current_device.hpp"
#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/ptx/syntax/module.hpp"

namespace gridlock::sim::cuda {
namespace {

struct DriverModules {
  std::deque<DriverModule> all{};
  std::map<const void*, DriverModule*> by_function{};
};

DriverModules& driver_modules() {
  static DriverModules the_modules;
  return the_modules;
}

bool is_alive(const DriverModule& module) {
  return module.is_loaded && (module.context == nullptr || module.context->generation == module.generation);
}

/// The option that gives the size of a log follows the one that gives its buffer, in the enumeration.
void empty_log(const JitOptions& options, unsigned buffer_at) {
  for (unsigned index = 0; index < options.count; ++index) {
    if (number_of(options.names[index]) != number_of(options.names[buffer_at]) + 1) continue;
    auto* const buffer = static_cast<char*>(options.values[buffer_at]);
    if (buffer != nullptr && options.values[index] != nullptr) *buffer = '\0';
    options.values[index] = nullptr;
  }
}

}  // namespace

void apply_jit_options(const JitOptions& options, DeviceCode& code) {
  require(options.count == 0 || (options.names != nullptr && options.values != nullptr));
  for (unsigned index = 0; index < options.count; ++index) {
    const auto number = static_cast<unsigned>(pointer_of(options.values[index]));
    const std::uint32_t name = number_of(options.names[index]);
    switch (name) {
      case CU_JIT_MAX_REGISTERS:
        code.ptxas_options += number != 0 ? fmt::format(" -maxrregcount={}", number) : "";
        break;
      case CU_JIT_OPTIMIZATION_LEVEL: code.ptxas_options += fmt::format(" -O{}", std::min(number, 3U)); break;
      case CU_JIT_WALL_TIME: options.values[index] = nullptr; break;
      case CU_JIT_INFO_LOG_BUFFER:
      case CU_JIT_ERROR_LOG_BUFFER: empty_log(options, index); break;
      default:
        // The rest of the older options change only the machine code, or what is logged.
        require(name < CU_JIT_NUM_OPTIONS);
        if (name == CU_JIT_THREADS_PER_BLOCK || name > CU_JIT_FAST_COMPILE) {
          device().refuse(fmt::format("the option {} of CUjit_option", name));
        }
    }
  }
}

DeviceCode require_ptx(std::optional<DeviceCode> code) {
  if (code) return *std::move(code);
  refuse_code_without_ptx(fmt::format("the image that {} is given", current_function()),
                          device().limits().compute_capability,
                          ". If it comes from NVRTC, ask for nvrtcGetPTX instead of the cubin, and link with "
                          "cuLinkAddData instead of nvJitLink");
}

DeviceCode code_at(const void* image) {
  require(image != nullptr);
  return require_ptx(code_in_image(image, device().limits().compute_capability));
}

std::string read_image_file(const char* path) {
  require(path != nullptr);
  std::ifstream file(path, std::ios::binary);
  require(file.good() && file.peek() != std::ifstream::traits_type::eof(), cudaErrorFileNotFound);
  return {std::istreambuf_iterator<char>(file), {}};
}

DriverModule& load_driver_module(DeviceCode code, const JitOptions& options, const Context* context) {
  apply_jit_options(options, code);
  SourceModule& source = register_module(std::move(code));
  const ptx::Module& syntax = device().syntax_of(load_module(source));
  DriverModule& module = driver_modules().all.emplace_back(
      DriverModule{.source = &source, .context = context, .generation = context != nullptr ? context->generation : 0});
  for (const ptx::Function& kernel : syntax.functions) {
    if (!kernel.is_kernel || !kernel.has_body) continue;
    const DriverFunction& function = module.functions[kernel.name] = {.module = &module};
    register_kernel(source, &function, kernel.name.c_str());
    driver_modules().by_function[&function] = &module;
  }
  return module;
}

void unload_driver_module(DriverModule& module) {
  module.is_loaded = false;
  unload_module(*module.source);
  for (const auto& [name, function] : module.functions) {
    unregister_kernel(&function);
  }
}

DriverModule& driver_module_at(const void* handle) {
  std::deque<DriverModule>& all = driver_modules().all;
  const auto found = std::ranges::find_if(all, [&](const DriverModule& each) { return &each == handle; });
  require(found != all.end() && is_alive(*found), cudaErrorInvalidResourceHandle);
  return *found;
}

DriverFunction& function_named(DriverModule& module, const char* name) {
  require(name != nullptr);
  const auto found = module.functions.find(name);
  require(found != module.functions.end(), cudaErrorSymbolNotFound);
  return found->second;
}

DriverModule* module_of_function(const void* function) {
  const auto found = driver_modules().by_function.find(function);
  return found != driver_modules().by_function.end() ? found->second : nullptr;
}

void require_usable_here(const void* function) {
  const DriverModule* const module = module_of_function(function);
  if (module == nullptr || module->context == nullptr) return;
  require(module->context->generation == module->generation && module->context->device == current_device(),
          cudaErrorInvalidResourceHandle);
}

}  // namespace gridlock::sim::cuda
