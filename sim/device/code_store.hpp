// Parsed and decoded PTX. Devices that run one after another can share it, and then do that work only once.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/device/module_text.hpp"
#include "sim/device/work.hpp"
#include "sim/engine/edit.hpp"
#include "sim/ptx/program.hpp"

namespace gridlock::sim {

/// One thread at a time may use it.
class CodeStore {
 public:
  struct Decoded {
    ptx::Program program;
    KernelFacts facts;
    std::map<unsigned, std::optional<KernelResources>> resources{};  ///< By compute capability.
  };

  CodeStore();
  explicit CodeStore(Pointer first_variable) : next_address_(first_variable) {}

  /// Its variables get the addresses that they will have on every device. Throws InputError for PTX that is not valid.
  ModuleId add(const ModuleText& text, std::string name);

  /// Only before a kernel is decoded. The system may map a managed variable elsewhere than was asked.
  void move_variable(ModuleId module, std::size_t variable, Pointer address) {
    modules_.at(module).loaded.addresses.at(variable) = address;
  }

  [[nodiscard]] std::size_t size() const { return modules_.size(); }
  [[nodiscard]] const ptx::LoadedModule& at(ModuleId module) const { return modules_.at(module).loaded; }
  [[nodiscard]] const ModuleText& text_of(ModuleId module) const { return modules_.at(module).text; }
  Decoded& decoded(KernelId kernel);

  /// For the modules that are here, and for later ones. No kernel may be running.
  void apply_edits(const std::vector<Edit>& edits);

  /// One that can be edited apart from this, which must outlive it.
  [[nodiscard]] std::shared_ptr<CodeStore> copy() const;

  ptx::Tables tables;

 private:
  struct Entry {
    std::shared_ptr<const std::string> ptx;
    ModuleText text;
    ptx::LoadedModule loaded;
  };

  void place_variables(ptx::LoadedModule& module, std::optional<ModuleId> twin);
  void apply_edits_to(ptx::Module& module) const;

  std::deque<Entry> modules_;
  std::map<KernelId, Decoded> kernels_;
  std::vector<Edit> edits_;
  Pointer next_address_;
};

}  // namespace gridlock::sim
