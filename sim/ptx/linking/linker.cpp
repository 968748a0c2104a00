#include "sim/ptx/linking/linker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "sim/ptx/linking/device_runtime.hpp"
#include "sim/ptx/sites.hpp"

namespace gridlock::ptx {
namespace {

constexpr std::string_view kBetweenUnits = "\n// gridlock: the next unit is linked to this one\n";

bool is_definition(const Function& function) {
  return function.has_body;
}

bool is_definition(const Variable& variable) {
  return !variable.is_extern();
}

/// For each unit, where each of its functions or variables is in the linked module.
using Numbering = std::vector<std::vector<std::uint32_t>>;

template <class Item>
using Definitions = std::map<std::string, const Item*, std::less<>>;

template <class Item>
void define(const Item& item, Definitions<Item>& definitions, const std::string& module) {
  if (item.linkage == Linkage::internal || !is_definition(item)) return;
  const auto [entry, is_new] = definitions.try_emplace(item.name, &item);
  if (is_new || item.linkage == Linkage::weak) return;
  if (entry->second->linkage != Linkage::weak) {
    throw InputError(fmt::format("{}: two linked units define `{}`", module, demangled(item.name)));
  }
  entry->second = &item;
}

/// Numbers the items that stay. Those that another definition replaces get its number, and are not in `kept`.
template <class Item>
Numbering number_items(std::vector<Module>& units, std::vector<Item> Module::* items,
                       std::vector<std::pair<Item*, std::size_t>>& kept) {
  Definitions<Item> definitions;
  for (const Module& unit : units) {
    std::ranges::for_each(unit.*items, [&](const Item& item) { define(item, definitions, unit.name); });
  }
  const auto meaning_of = [&](const Item& item) {
    const auto found = definitions.find(item.name);
    const bool is_own = item.linkage == Linkage::internal && is_definition(item);
    return is_own || found == definitions.end() ? &item : found->second;
  };
  std::map<const Item*, std::uint32_t> numbers;
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    for (Item& item : units[unit].*items) {
      if (meaning_of(item) != &item) continue;
      numbers[&item] = static_cast<std::uint32_t>(kept.size());
      kept.emplace_back(&item, unit);
      // The host looks names up, and must not find a private one in place of a visible one.
      if (item.linkage == Linkage::internal && definitions.contains(item.name)) item.name += fmt::format(".{}", unit);
    }
  }
  Numbering numbering;
  for (const Module& unit : units) {
    std::vector<std::uint32_t>& own = numbering.emplace_back();
    std::ranges::for_each(unit.*items, [&](const Item& item) { own.push_back(numbers.at(meaning_of(item))); });
  }
  return numbering;
}

/// Changes what one unit's items refer to, into the linked module's terms.
struct Relocator {
  const std::vector<std::uint32_t>& functions;
  const std::vector<std::uint32_t>& variables;
  std::uint32_t first_position;

  void move(Symbol& symbol) const {
    if (symbol.kind == Symbol::Kind::function) symbol.index = functions.at(symbol.index);
    if (symbol.kind == Symbol::Kind::module_variable) symbol.index = variables.at(symbol.index);
  }

  void move(Operand& operand) const {
    if (operand.kind == Operand::Kind::symbol) move(operand.symbol);
    std::ranges::for_each(operand.parts, [this](Operand& part) { move(part); });
  }

  void move(Variable& variable) const {
    std::ranges::for_each(variable.relocations, [this](Relocation& relocation) { move(relocation.target); });
  }

  void move(Function& function) const {
    for (Statement& statement : function.statements) {
      std::ranges::for_each(statement.operands, [this](Operand& operand) { move(operand); });
      if (statement.position != kNoPosition) statement.position += first_position;
    }
  }
};

void add_positions(const Module& unit, Module& linked) {
  std::map<unsigned, unsigned> numbers;
  for (const auto& [number, path] : unit.files) {
    const auto known = std::ranges::find_if(linked.files, [&](const auto& file) { return file.second == path; });
    numbers[number] = known != linked.files.end() ? known->first : static_cast<unsigned>(linked.files.size() + 1);
    linked.files[numbers[number]] = path;
  }
  const auto first = static_cast<std::uint32_t>(linked.positions.size());
  for (SourcePosition position : unit.positions) {
    position.file = numbers.at(position.file);
    if (position.inlined_at != kNoPosition) position.inlined_at += first;
    linked.positions.push_back(position);
  }
}

Module link(std::vector<Module> units) {
  std::vector<std::pair<Function*, std::size_t>> functions;
  std::vector<std::pair<Variable*, std::size_t>> variables;
  const Numbering function_numbers = number_items(units, &Module::functions, functions);
  const Numbering variable_numbers = number_items(units, &Module::variables, variables);
  Module linked;
  std::vector<Relocator> relocators;
  for (const Module& unit : units) {
    relocators.push_back({.functions = function_numbers[relocators.size()],
                          .variables = variable_numbers[relocators.size()],
                          .first_position = static_cast<std::uint32_t>(linked.positions.size())});
    add_positions(unit, linked);
    linked.target = std::max(linked.target, unit.target);
    linked.is_for_debugging |= unit.is_for_debugging;
    linked.is_from_nvvm |= unit.is_from_nvvm;
  }
  for (const auto& [function, unit] : functions) {
    relocators[unit].move(linked.functions.emplace_back(std::move(*function)));
  }
  for (const auto& [variable, unit] : variables) {
    relocators[unit].move(linked.variables.emplace_back(std::move(*variable)));
  }
  return linked;
}

/// So that no two units have a line in common.
void count_lines_from(unsigned first, Module& unit) {
  for (Function& function : unit.functions) {
    function.line += first;
    std::ranges::for_each(function.statements, [&](Statement& statement) { statement.line += first; });
  }
}

}  // namespace

std::string join_units(std::span<const std::string> units) {
  std::string text;
  for (const std::string& unit : units) {
    text.append(text.empty() ? "" : kBetweenUnits).append(unit);
  }
  return text;
}

std::vector<std::string_view> units_of(std::string_view text) {
  std::vector<std::string_view> units;
  for (std::size_t end = text.find(kBetweenUnits); end != std::string_view::npos; end = text.find(kBetweenUnits)) {
    units.push_back(text.substr(0, end));
    text.remove_prefix(end + kBetweenUnits.size());
  }
  units.push_back(text);
  return units;
}

Module parse_and_link(std::string_view text, std::string name) {
  std::vector<Module> units;
  unsigned lines = 0;
  const auto add = [&](std::string_view unit) {
    count_lines_from(lines, units.emplace_back(parse(unit, name)));
    lines += static_cast<unsigned>(std::ranges::count(unit, '\n') + std::ranges::count(kBetweenUnits, '\n'));
  };
  std::ranges::for_each(units_of(text), add);
  if (std::ranges::any_of(units, needs_device_runtime)) add(device_runtime_ptx());
  Module module = units.size() == 1 ? std::move(units.front()) : link(std::move(units));
  module.name = std::move(name);
  return module;
}

}  // namespace gridlock::ptx
