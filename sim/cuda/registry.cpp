#include "sim/cuda/registry.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <deque>
#include <map>
#include <string>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/current_device.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/other_runtimes.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"
#include "sim/ptx/syntax/module.hpp"

namespace gridlock::sim::cuda {

struct ManagedVariable {
  void** host_pointer = nullptr;
  std::string name{};
  std::uint64_t bytes = 0;
};

struct SourceModule {
  const void* fatbin_wrapper = nullptr;
  std::size_t number = 0;
  DeviceCode code{};
  unsigned capability = 0;  ///< For which `code` was taken from the fatbin.
  std::uint64_t constant_bytes = 0;
  std::vector<ManagedVariable> managed{};
};

namespace {

struct RegisteredKernel {
  SourceModule* module = nullptr;
  std::string name{};
};

struct RegisteredVariable {
  SourceModule* module = nullptr;
  std::string name{};
  std::uint64_t bytes = 0;
};

struct Registry {
  std::deque<SourceModule> modules{};
  std::map<const void*, RegisteredKernel> kernels{};
  std::map<const void*, RegisteredVariable> variables{};
};

Registry& registry() {
  static Registry the_registry;
  return the_registry;
}

struct Loads {
  std::map<unsigned, ModuleId> on_device{};
  std::optional<ModuleId> first{};  ///< It has the managed variables, which all devices share.
  unsigned capability = 0;
  std::size_t code_hash = 0;
};

std::map<const SourceModule*, Loads> module_loads;
std::map<unsigned, std::map<const void*, KernelSettings>> kernel_settings;  ///< By device.
const RunTable kLoadTable = inherited_table([]() -> auto& { return module_loads; });
const RunTable kKernelSettingsTable = inherited_table([]() -> auto& { return kernel_settings; });

DeviceCode embedded_code(const void* fatbin_wrapper) {
  constexpr std::string_view kVersion = ".version";
  const unsigned capability = device().limits().compute_capability;
  std::optional<DeviceCode> code = code_in_image(fatbin_wrapper, capability);
  if (!code) refuse_code_without_ptx("a source file of the program", capability);
  if (const std::size_t version = code->ptx.find(kVersion); version != std::string::npos) {
    require_same_toolkit(std::strtoul(&code->ptx[version + kVersion.size()], nullptr, 10));
  }
  return *std::move(code);
}

/// `what` is "kernel" or "managed variable".
[[noreturn]] void refuse_missing(const SourceModule& module, std::string_view what, const std::string& name) {
  if (module.code.lacks_units) {
    refuse_code_without_ptx(fmt::format("the source file of the {} `{}`", what, name),
                            device().limits().compute_capability);
  }
  throw InputError(fmt::format("the program's PTX lacks its {} `{}`; does `__CUDA_ARCH__` hide it?", what, name));
}

void bind_managed_variables(SourceModule& module, ModuleId id) {
  for (const ManagedVariable& variable : module.managed) {
    const std::optional<Pointer> base = device().find_variable(id, variable.name);
    if (!base) refuse_missing(module, "managed variable", variable.name);
    *variable.host_pointer = address_of(*base);
    register_variable(module, address_of(*base), variable.name.c_str(), variable.bytes, /*is_constant=*/false);
  }
}

/// Its managed variables, or else its other ones.
std::vector<Pointer> variables_of(ModuleId module, bool are_managed) {
  std::vector<Pointer> bases;
  for (const ptx::Variable& variable : device().syntax_of(module).variables) {
    if (variable.is_managed != are_managed) continue;
    if (const std::optional<Pointer> base = device().find_variable(module, variable.name)) bases.push_back(*base);
  }
  return bases;
}

void queue_frees(const std::vector<Pointer>& bases) {
  for (const Pointer base : bases)
    device().enqueue(work::Free{base}, last_work_of(kEveryDevice), this_call());
}

}  // namespace

SourceModule& register_module(const void* fatbin_wrapper) {
  std::deque<SourceModule>& modules = registry().modules;
  return modules.emplace_back(SourceModule{.fatbin_wrapper = fatbin_wrapper, .number = modules.size() + 1});
}

SourceModule& register_module(DeviceCode code) {
  SourceModule& module = register_module(nullptr);
  module.code = std::move(code);
  return module;
}

void register_kernel(SourceModule& module, const void* host_function, const char* name) {
  registry().kernels[host_function] = {.module = &module, .name = name};
}

void register_variable(SourceModule& module, const void* host_variable, const char* name, std::uint64_t bytes,
                       bool is_constant) {
  registry().variables[host_variable] = {.module = &module, .name = name, .bytes = bytes};
  if (is_constant) module.constant_bytes += bytes;
}

void register_managed_variable(SourceModule& module, void** host_pointer, const char* name, std::uint64_t bytes) {
  module.managed.push_back({.host_pointer = host_pointer, .name = name, .bytes = bytes});
}

ModuleId load_module(SourceModule& module) {
  Loads& loads = module_loads[&module];
  if (const auto found = loads.on_device.find(current_device()); found != loads.on_device.end()) return found->second;
  if (const unsigned capability = device().limits().compute_capability;
      module.fatbin_wrapper != nullptr && module.capability != capability) {
    module.code = embedded_code(module.fatbin_wrapper);
    module.capability = capability;
  }
  const ModuleId id =
      device().load({.ptx = module.code.ptx,
                     .ptxas_options = module.code.ptxas_options,
                     .device = current_device(),
                     .twin = loads.first},
                    module.code.file.empty() ? fmt::format("embedded-{}.ptx", module.number) : module.code.file);
  loads.on_device[current_device()] = id;
  if (!loads.first) {
    loads.first = id;
    loads.capability = device().limits().compute_capability;
    loads.code_hash = std::hash<std::string>()(module.code.ptx);
    bind_managed_variables(module, id);
  }
  return id;
}

void load_managed_variables() {
  for (SourceModule& module : registry().modules) {
    if (!module.managed.empty() && module.fatbin_wrapper != nullptr) load_module(module);
  }
}

void require_loaded_code_to_suit_device() {
  const model::DeviceLimits& limits = device().limits();
  for (const auto& [module, loads] : module_loads) {
    if (loads.on_device.empty() || loads.capability == limits.compute_capability) continue;
    const std::optional<DeviceCode> code = module->fatbin_wrapper != nullptr
                                               ? code_in_image(module->fatbin_wrapper, limits.compute_capability)
                                               : std::nullopt;
    if (code && std::hash<std::string>()(code->ptx) == loads.code_hash) continue;
    device().refuse(fmt::format(
        "a check on the {}, after a launch or a variable outside any check has loaded code that is only for sm_{},",
        limits.name, loads.capability));
  }
}

void unregister_kernel(const void* host_function) {
  registry().kernels.erase(host_function);
}

void unload_module(SourceModule& module) {
  module.code = {};
  const Loads loads = std::exchange(module_loads[&module], {});
  module_loads.erase(&module);
  for (const auto& [ordinal, id] : loads.on_device)
    queue_frees(variables_of(id, /*are_managed=*/false));
  if (loads.first) queue_frees(variables_of(*loads.first, /*are_managed=*/true));
}

cudaError_t kernel_error(const void* host_function) {
  if (host_function == nullptr) return cudaErrorInvalidDeviceFunction;
  return registry().kernels.contains(host_function) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

LoadedKernel kernel_at(const void* host_function) {
  if (const cudaError_t error = kernel_error(host_function); error != cudaSuccess) fail(error);
  RegisteredKernel& kernel = registry().kernels.at(host_function);
  const std::optional<KernelId> id = device().find_kernel(load_module(*kernel.module), kernel.name);
  if (!id) refuse_missing(*kernel.module, "kernel", kernel.name);
  return {*id, device().facts(*id), kernel_settings[current_device()][host_function], kernel.module->constant_bytes};
}

Symbol symbol_at(const void* host_variable) {
  const auto found = registry().variables.find(host_variable);
  require(found != registry().variables.end(), cudaErrorInvalidSymbol);
  const RegisteredVariable& variable = found->second;
  const std::optional<Pointer> base = device().find_variable(load_module(*variable.module), variable.name);
  if (!base) fail(cudaErrorInvalidSymbol);
  return {.base = *base, .bytes = variable.bytes};
}

void reset_modules() {
  for (auto& [module, loads] : module_loads) {
    const auto loaded = loads.on_device.extract(current_device());
    if (!loaded) continue;
    for (const Pointer base : variables_of(loaded.mapped(), /*are_managed=*/false))
      free_now(base, this_call());
  }
  kernel_settings.erase(current_device());
}

}  // namespace gridlock::sim::cuda
