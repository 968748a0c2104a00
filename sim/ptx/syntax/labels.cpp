#include "sim/ptx/syntax/labels.hpp"

#include <string>

#include "sim/ptx/syntax/constants.hpp"

namespace gridlock::ptx::syntax {

void Labels::open_block() {
  blocks_.push_back({.parent = block_, .depth = reading_.names.depth()});
  block_ = static_cast<std::uint32_t>(blocks_.size() - 1);
}

void Labels::define_place(const Token& name, std::uint32_t statement) {
  define(name, Operand::Kind::label).statement = statement;
}

void Labels::define_prototype(const Token& name) {
  define(name, Operand::Kind::sink);
}

void Labels::read_branch_targets(const Token& name) {
  Lexer& lexer = reading_.lexer;
  std::vector<Target>& targets = define(name, Operand::Kind::list).targets;
  do {
    targets.push_back({lexer.expect_identifier(), std::nullopt});
    if (!lexer.accept("<")) continue;
    const unsigned count = read_count(lexer, "how many there are");
    if (count == 0) lexer.fail(name.line, "a range of labels cannot be empty");
    targets.back().range = count;
    lexer.expect(">");
  } while (lexer.accept(","));
}

void Labels::note_use(Use use) {
  use.block = block_;
  uses_.push_back(use);
}

void Labels::settle(Function& function) {
  for (const Use& use : uses_) {
    if (const Label* const label = find(use.name.text, use.block, use.declared_depth.value_or(0))) {
      function.statements[use.statement].operands[use.operand] = operand_for(*label);
    } else if (!use.declared_depth) {
      reading_.fail_undeclared(use.name);
    }
  }
}

Labels::Label& Labels::define(const Token& name, Operand::Kind kind) {
  const auto [entry, is_new] = blocks_[block_].labels.try_emplace(name.text, Label{.kind = kind, .block = block_});
  if (!is_new) reading_.lexer.fail(name.line, "the label " + in_quotes(name.text) + " is defined twice");
  return entry->second;
}

const Labels::Label* Labels::find(std::string_view name, std::uint32_t block, unsigned deeper_than) const {
  for (; blocks_[block].depth > deeper_than; block = blocks_[block].parent) {
    const auto found = blocks_[block].labels.find(name);
    if (found != blocks_[block].labels.end()) return &found->second;
  }
  return nullptr;
}

Operand Labels::operand_for(const Label& label) {
  Operand operand{.kind = label.kind, .index = label.statement};
  for (const auto& [stem, range] : label.targets) {
    reading_.branch_targets.spend(range.value_or(1), reading_.lexer);
    for (unsigned member = 0; member < range.value_or(1); ++member) {
      const std::string name = std::string(stem.text) + (range ? std::to_string(member) : "");
      const Label* const place = find(name, label.block, 0);
      if (place == nullptr || place->kind != Operand::Kind::label) {
        reading_.lexer.fail(stem.line, "no statement has the label " + in_quotes(name));
      }
      operand.parts.push_back(operand_for(*place));
    }
  }
  return operand;
}

}  // namespace gridlock::ptx::syntax
