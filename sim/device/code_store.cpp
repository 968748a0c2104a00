#include "sim/device/code_store.hpp"

#include "sim/base/unsupported.hpp"
#include "sim/device/device_memory.hpp"
#include "sim/ptx/edits/edits.hpp"
#include "sim/ptx/linking/linker.hpp"

namespace gridlock::sim {
namespace {

bool uses_heap(const ptx::Program& program) {
  return std::ranges::any_of(program.routines, [&](const ptx::Routine& routine) {
    return std::ranges::any_of(routine.steps, &ptx::Step::uses_heap);
  });
}

}  // namespace

CodeStore::CodeStore() : next_address_(kFirstVariableAddress) {}

ModuleId CodeStore::add(const ModuleText& text, std::string name) {
  const auto number = static_cast<ModuleId>(modules_.size());
  Entry entry{.ptx = std::make_shared<const std::string>(text.ptx),
              .text = text,
              .loaded = {ptx::parse_and_link(text.ptx, std::move(name)), number}};
  entry.text.ptx = *entry.ptx;
  apply_edits_to(entry.loaded.syntax);
  place_variables(entry.loaded, text.twin);
  modules_.push_back(std::move(entry));
  return number;
}

void CodeStore::place_variables(ptx::LoadedModule& module, std::optional<ModuleId> twin) {
  std::uint64_t constant_bytes = 0;
  for (const ptx::Variable& variable : module.syntax.variables) {
    Pointer& address = module.addresses.emplace_back();
    if (variable.is_extern() || (variable.space != ptx::Space::global && variable.space != ptx::Space::constant)) {
      continue;
    }
    if (variable.is_managed && twin) {
      address = at(*twin).addresses.at(module.addresses.size() - 1);
      continue;
    }
    if (next_address_ + kMaxRegionBytes >= kFirstReservedAddress) {
      throw Unsupported("more than a million `__device__` and `__constant__` variables are not supported");
    }
    address = std::exchange(next_address_, address_after(next_address_, std::min(variable.bytes, kMaxRegionBytes)));
    // Each `__device__` variable is aligned like an allocation, but `__constant__` variables are packed.
    if (variable.space == ptx::Space::constant) {
      const std::uint64_t start = (constant_bytes + variable.alignment - 1) / variable.alignment * variable.alignment;
      address += start % kWidestAccess;
      constant_bytes = start + variable.bytes;
    }
  }
}

void CodeStore::apply_edits(const std::vector<Edit>& edits) {
  if (edits.empty()) return;
  edits_ = edits;
  for (Entry& module : modules_) {
    apply_edits_to(module.loaded.syntax);
  }
  kernels_.clear();
}

void CodeStore::apply_edits_to(ptx::Module& module) const {
  for (ptx::Function& function : module.functions) {
    ptx::apply_edits(module, function, edits_);
  }
}

std::shared_ptr<CodeStore> CodeStore::copy() const {
  auto other = std::make_shared<CodeStore>();
  other->tables = tables;
  other->modules_ = modules_;
  other->edits_ = edits_;
  other->next_address_ = next_address_;
  return other;
}

CodeStore::Decoded& CodeStore::decoded(KernelId kernel) {
  if (const auto found = kernels_.find(kernel); found != kernels_.end()) return found->second;
  const ptx::Module& syntax = at(kernel.module).syntax;
  const ptx::Function& function = syntax.functions.at(kernel.function);
  Decoded& made =
      kernels_[kernel] = {.program = ptx::decode_kernel(at(kernel.module), kernel.function, tables), .facts = {}};
  made.facts = {.name = function.name,
                .static_shared_bytes = made.program.static_shared_bytes,
                .target = syntax.target,
                .max_threads = function.max_threads,
                .required_threads = function.required_threads,
                .cluster = function.cluster,
                .barriers = made.program.barriers,
                .uses_heap = uses_heap(made.program)};
  made.facts.parameter_offsets = made.program.parameter_offsets;
  for (const ptx::Operand& parameter : function.parameters) {
    made.facts.parameter_bytes.push_back(function.variables.at(parameter.symbol.index).bytes);
  }
  for (const ptx::Variable& variable : function.variables) {
    if (variable.space == ptx::Space::local) made.facts.local_bytes += variable.bytes;
  }
  return made;
}

}  // namespace gridlock::sim
