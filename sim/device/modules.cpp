#include "sim/device/modules.hpp"

#include <fmt/core.h>

#include <cstring>

#include "sim/base/unsupported.hpp"

namespace gridlock::sim {
namespace {

MemoryKind kind_of(const ptx::Variable& variable) {
  if (variable.is_managed) return MemoryKind::managed;
  return variable.space == ptx::Space::constant ? MemoryKind::constant : MemoryKind::variable;
}

/// What the kernel's own directives promise, or else a typical count.
unsigned registers_by_directives(const ptx::Function& kernel) {
  constexpr unsigned kTypical = 32;
  if (kernel.max_registers) return *kernel.max_registers;
  const std::optional<Dim3> block = kernel.required_threads ? kernel.required_threads : kernel.max_threads;
  if (!block || !kernel.min_blocks) return kTypical;
  const std::uint64_t threads = std::max<std::uint64_t>(block->count() * *kernel.min_blocks, 1);
  return static_cast<unsigned>(
      std::clamp<std::uint64_t>(model::kRegistersPerMultiprocessor / threads / 8 * 8, 8, model::kMaxRegisters));
}

}  // namespace

Modules::Modules(DeviceMemory& memory, const HostServices& services, const model::DeviceLimits& device)
    : code_(services.code ? services.code : std::make_shared<CodeStore>()),
      earlier_host_calls_(code_->tables.sites.host_calls_in_use()),
      memory_(memory),
      services_(services),
      device_(device) {}

Modules::~Modules() {
  code_->tables.sites.keep_only_host_calls(earlier_host_calls_);
}

std::optional<ModuleId> Modules::find_unloaded(const ModuleText& text) const {
  for (ModuleId number = 0; loaded_.size() != code_->size() && number < code_->size(); ++number) {
    if (!loaded_.contains(number) && code_->text_of(number) == text) return number;
  }
  return std::nullopt;
}

ModuleId Modules::load(const ModuleText& text, std::string name, AddressSpace& space) {
  const std::optional<ModuleId> known = find_unloaded(text);
  const ModuleId number = known ? *known : code_->add(text, std::move(name));
  loaded_.insert(number);
  // A run's cost must not depend on what earlier runs have left in the store.
  if (!services_.keeps_code_between_runs) bytes_read_ += text.ptx.size();
  const ptx::LoadedModule& module = at(number);
  for (std::size_t index = 0; index < module.addresses.size(); ++index) {
    const ptx::Variable& variable = module.syntax.variables[index];
    const Pointer address = module.addresses[index];
    if (address == 0 || (variable.is_managed && text.twin)) continue;
    const Variable shown = ptx::describe(variable);
    const Pointer given = memory_.allocate({.kind = kind_of(variable),
                                            .bytes = variable.bytes,
                                            .base = address,
                                            .name = shown.name,
                                            .element = shown.element,
                                            .skew = static_cast<std::uint8_t>(address % kWidestAccess),
                                            .device = text.device},
                                           space);
    if (given != address && known) {
      throw Unsupported(fmt::format("the address of the managed variable `{}` is taken in this process", shown.name));
    }
    code_->move_variable(number, index, given);
  }
  for (std::size_t index = 0; index < module.addresses.size(); ++index) {
    if (!module.syntax.variables[index].is_managed || !text.twin) initialise(module, index, space);
  }
  return number;
}

void Modules::initialise(const ptx::LoadedModule& module, std::size_t index, AddressSpace& space) const {
  const ptx::Variable& variable = module.syntax.variables[index];
  const std::optional<Address> start = memory_.address_of(module.addresses[index]);
  if (!start) return;
  const std::span<std::byte> bytes = space.bytes_at(*start, variable.bytes).data;
  std::ranges::copy(variable.initial, bytes.begin());
  for (const ptx::Relocation& relocation : variable.relocations) {
    const ptx::Symbol target = relocation.target;
    const Pointer base = target.kind == ptx::Symbol::Kind::function ? module.address_of_function(target.index)
                                                                    : module.addresses.at(target.index);
    const Pointer value = (base + static_cast<Pointer>(relocation.addend)) >> (8 * relocation.first_byte);
    std::memcpy(&bytes[relocation.offset], &value, relocation.bytes);
  }
}

const KernelResources& Modules::resources(KernelId kernel) {
  CodeStore::Decoded& known = code_->decoded(kernel);
  const auto [asked, is_new] = known.resources.try_emplace(device_.compute_capability);
  if (is_new && services_.resources_of) {
    asked->second = services_.resources_of(code_->text_of(kernel.module), known.facts.name, device_.compute_capability);
  }
  if (const std::optional<KernelResources>& answer = asked->second) return *answer;
  if (const auto found = guesses_.find(kernel); found != guesses_.end()) return found->second;
  const unsigned guess = registers_by_directives(at(kernel.module).syntax.functions.at(kernel.function));
  assumptions_.push_back(
      fmt::format("a thread of `{}` uses {} registers; ptxas could not be run to get the real number",
                  short_kernel_name(known.facts.name), guess));
  cover_.add(kGuessedResources);
  return guesses_[kernel] = {.registers = guess};
}

unsigned Modules::registers(KernelId kernel) {
  return resources(kernel).registers;
}

std::uint32_t Modules::frame_bytes(KernelId kernel, std::uint32_t routine) {
  const ptx::Routine& called = program(kernel).routines.at(routine);
  const auto& frames = resources(kernel).frame_bytes;
  const auto found = frames.find(called.source->name);
  return found != frames.end() ? found->second : called.frame_bytes;
}

std::string kernel_name_without_parameters(const std::string& mangled) {
  std::string name = ptx::demangled(mangled);
  int depth = 0;
  for (std::size_t at = name.size(); name.ends_with(')') && at-- > 0;) {
    depth += (name[at] == ')' ? 1 : 0) - (name[at] == '(' ? 1 : 0);
    if (depth != 0) continue;
    name.erase(at);
    break;
  }
  if (name.starts_with("void ")) name.erase(0, std::string_view("void ").size());
  return name;
}

std::string short_kernel_name(const std::string& mangled) {
  constexpr std::size_t kLongestName = 60;
  const std::string name = kernel_name_without_parameters(mangled);
  const std::size_t arguments = name.find('<');
  return name.size() > kLongestName && arguments != std::string::npos ? name.substr(0, arguments) + "<...>" : name;
}

std::string kernel_name_without_arguments(const std::string& mangled) {
  const std::string name = kernel_name_without_parameters(mangled);
  return name.substr(0, name.find('<'));
}

}  // namespace gridlock::sim
