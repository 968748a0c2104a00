// The registers, variables and functions that are in scope.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/ptx/syntax/module.hpp"

namespace gridlock::ptx::syntax {

/// What one declaration made of a name.
struct Binding {
  std::string_view name{};
  std::optional<unsigned> range{};  ///< The 9 of `%r<9>`.
  std::optional<Symbol> symbol{};   ///< Not set for registers. The members of a range follow one another.
  Type type = Type::b8;
  unsigned width = 1;  ///< Of a vector.

  /// In `Function::registers`. For a range, whose registers are made on first use, a number that no other has.
  std::uint32_t first_register = 0;
};

class Names {
 public:
  struct Found {
    const Binding* binding = nullptr;  ///< Null if there is none. Valid until the next declaration.
    unsigned member = 0;               ///< Of a range.
    unsigned depth = 0;                ///< Of the scope that declared it. The module's is 0.
  };

  void open_scope() { ++depth_; }
  void close_scope();
  [[nodiscard]] unsigned depth() const { return depth_; }

  /// False if this scope has that name already.
  [[nodiscard]] bool declare(const Binding& binding);
  [[nodiscard]] Found find(std::string_view name) const;

 private:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  struct Entry {
    Binding binding;
    unsigned depth;
    std::uint32_t hides;
  };

  using Index = std::unordered_map<std::string_view, std::uint32_t>;

  [[nodiscard]] Found find_in_ranges(std::string_view name) const;

  std::vector<Entry> entries_;
  Index singles_;
  Index ranges_;
  unsigned depth_ = 0;
};

/// PTX ISA, "Special Registers". `name` may end in a component, as "%tid.x" does.
bool is_special_register(std::string_view name);

}  // namespace gridlock::ptx::syntax
