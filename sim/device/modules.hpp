// The PTX that a device has loaded. A kernel is decoded when it is first needed.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "sim/device/code_store.hpp"
#include "sim/device/device_memory.hpp"
#include "sim/device/host_services.hpp"

namespace gridlock::sim {

class Modules {
 public:
  Modules(DeviceMemory& memory, const HostServices& services, const model::DeviceLimits& device);
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;
  ~Modules();

  /// Gives its variables memory in `space`.
  ModuleId load(const ModuleText& text, std::string name, AddressSpace& space);
  [[nodiscard]] const ptx::LoadedModule& at(ModuleId module) const { return code_->at(module); }
  [[nodiscard]] const ModuleText& text_of(ModuleId module) const { return code_->text_of(module); }
  [[nodiscard]] ptx::Tables& tables() const { return code_->tables; }

  [[nodiscard]] const std::set<ModuleId>& loaded() const { return loaded_; }

  /// Those that another device loaded from the same store, whose variables this one has been given.
  void adopt(const std::set<ModuleId>& modules) { loaded_ = modules; }

  void apply_edits(const std::vector<Edit>& edits) { code_->apply_edits(edits); }

  const ptx::Program& program(KernelId kernel) { return code_->decoded(kernel).program; }
  const KernelFacts& facts(KernelId kernel) { return code_->decoded(kernel).facts; }
  unsigned registers(KernelId kernel);

  /// Of one of its program's routines, on a GPU.
  std::uint32_t frame_bytes(KernelId kernel, std::uint32_t routine);

  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  [[nodiscard]] const std::vector<std::string>& assumptions() const { return assumptions_; }
  [[nodiscard]] const Cover& cover() const { return cover_; }

 private:
  [[nodiscard]] std::optional<ModuleId> find_unloaded(const ModuleText& text) const;
  const KernelResources& resources(KernelId kernel);
  void initialise(const ptx::LoadedModule& module, std::size_t index, AddressSpace& space) const;

  std::shared_ptr<CodeStore> code_;
  std::size_t earlier_host_calls_;  ///< The sites of a device that this one runs within.
  DeviceMemory& memory_;
  const HostServices& services_;
  const model::DeviceLimits& device_;
  std::set<ModuleId> loaded_;
  std::map<KernelId, KernelResources> guesses_;
  std::uint64_t bytes_read_ = 0;
  std::vector<std::string> assumptions_;
  Cover cover_;
};

/// "scale<float>" for the mangled name of `void scale<float>(float*)`.
std::string kernel_name_without_parameters(const std::string& mangled);

/// The same, with "<...>" for arguments that are long.
std::string short_kernel_name(const std::string& mangled);

/// "scale" for the same.
std::string kernel_name_without_arguments(const std::string& mangled);

}  // namespace gridlock::sim
