// The labels of one function. A label holds for the whole of its block, so uses are settled when the function ends.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/ptx/syntax/reading.hpp"

namespace gridlock::ptx::syntax {

class Labels {
 public:
  explicit Labels(Reading& reading) : reading_(reading) {}

  void open_block();
  void close_block() { block_ = blocks_[block_].parent; }

  void define_place(const Token& name, std::uint32_t statement);
  void define_prototype(const Token& name);

  /// Reads the list that follows `.branchtargets`.
  void read_branch_targets(const Token& name);

  /// A whole operand that is a name. If a scope of `declared_depth` declares it, only a label deeper than that wins.
  struct Use {
    Token name;
    std::optional<unsigned> declared_depth;
    std::uint32_t statement;
    std::uint32_t operand;
    std::uint32_t block = 0;
  };
  void note_use(Use use);

  void settle(Function& function);

 private:
  struct Target {
    Token name;
    std::optional<unsigned> range;
  };

  struct Label {
    Operand::Kind kind;  ///< A label, a sink or a list.
    std::uint32_t block;
    std::uint32_t statement = 0;
    std::vector<Target> targets{};
  };

  struct Block {
    std::uint32_t parent;
    unsigned depth;
    std::unordered_map<std::string_view, Label> labels{};
  };

  Label& define(const Token& name, Operand::Kind kind);
  [[nodiscard]] const Label* find(std::string_view name, std::uint32_t block, unsigned deeper_than) const;
  Operand operand_for(const Label& label);

  Reading& reading_;
  std::vector<Block> blocks_{{.parent = 0, .depth = 0}};
  std::uint32_t block_ = 0;
  std::vector<Use> uses_;
};

}  // namespace gridlock::ptx::syntax
