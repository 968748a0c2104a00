// Where a program's variables and results lie in its one buffer, and the outcome that a run leaves there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "gpu/fuzz/program.hpp"

namespace gridlock::fuzz {

/// Each variable starts a line of its own.
constexpr std::size_t kLineBytes = 128;

using Memory = std::vector<std::byte>;

/// One number for each column: its bytes if it has at most 8, and otherwise their CRC-32.
using Outcome = std::vector<std::uint64_t>;

/// A global variable, or a register of all the threads that run the first statement to name it.
struct Column {
  std::string name;
  std::size_t part = 0;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  bool is_register = false;

  // Of a register.
  std::size_t operation = 0;
  Who who{};
  Width width = Width::u32;
};

class Layout {
 public:
  explicit Layout(const Program& program);

  /// In the buffer, or in the block's shared memory.
  [[nodiscard]] std::size_t offset_of(std::size_t part, const std::string& variable) const {
    return offsets_[part].at(variable);
  }

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] const Memory& initial_memory() const { return initial_; }
  [[nodiscard]] std::size_t shared_bytes() const { return shared_bytes_; }

  [[nodiscard]] Outcome outcome_of(std::span<const std::byte> memory) const;

  /// "r0=1 r1=0 g0=0x2a", with a digest as "r2=#1c291ca3".
  [[nodiscard]] std::string describe(const Outcome& outcome) const;
  [[nodiscard]] std::string describe(std::size_t column, std::uint64_t value) const;

 private:
  std::size_t reserve(std::size_t bytes, std::size_t alignment);
  void add_variable(std::size_t part, const Variable& variable);
  void add_registers(std::size_t index, const Part& part, const Who& everyone);

  std::vector<std::map<std::string, std::size_t>> offsets_;
  std::vector<Column> columns_;
  Memory initial_;
  std::size_t shared_bytes_ = 0;
};

/// A swizzled tile needs the most.
constexpr std::size_t alignment_of_shared(const Variable& variable) {
  return variable.bytes >= 512 ? 1024 : kLineBytes;
}

}  // namespace gridlock::fuzz
