#include "gpu/fuzz/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cstring>
#include <random>
#include <set>

namespace gridlock::fuzz {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

constexpr std::size_t rounded_up(std::size_t bytes, std::size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace

Layout::Layout(const Program& program) : offsets_(program.parts.size()) {
  for (std::size_t index = 0; index < program.parts.size(); ++index) {
    for (const Variable& variable : program.parts[index].variables) {
      add_variable(index, variable);
    }
    add_registers(index, program.parts[index], everyone_in(program.shape));
  }
  initial_.resize(rounded_up(std::max<std::size_t>(initial_.size(), 1), kLineBytes));
}

std::size_t Layout::reserve(std::size_t bytes, std::size_t alignment) {
  const std::size_t offset = rounded_up(initial_.size(), alignment);
  initial_.resize(offset + rounded_up(bytes, alignment));
  return offset;
}

void Layout::add_variable(std::size_t part, const Variable& variable) {
  std::size_t& offset = offsets_[part][variable.name];
  if (variable.kind == Variable::Kind::shared) {
    offset = rounded_up(shared_bytes_, alignment_of_shared(variable));
    shared_bytes_ = offset + variable.bytes;
    return;
  }
  offset = reserve(variable.bytes, kLineBytes);
  std::mt19937_64 random(variable.fill);
  for (std::size_t done = 0; done < variable.bytes; done += kWordBytes) {
    const std::uint64_t word = variable.is_random ? random() : variable.fill;
    std::memcpy(&initial_[offset + done], &word, std::min(kWordBytes, variable.bytes - done));
  }
  if (variable.kind == Variable::Kind::global) {
    columns_.push_back({.name = variable.name, .part = part, .offset = offset, .bytes = variable.bytes});
  }
}

void Layout::add_registers(std::size_t index, const Part& part, const Who& everyone) {
  std::set<std::string> named;
  for (std::size_t step = 0; step < part.operations.size(); ++step) {
    const Who who = part.operations[step].who & everyone;
    for (const Operand& operand : part.operations[step].operands) {
      if (!operand.is_observed_register() || !named.insert(operand.name).second) continue;
      const std::size_t bytes = who.count() * static_cast<std::size_t>(operand.width);
      columns_.push_back({.name = operand.name,
                          .part = index,
                          .offset = reserve(bytes, kWordBytes),
                          .bytes = bytes,
                          .is_register = true,
                          .operation = step,
                          .who = who,
                          .width = operand.width});
    }
  }
}

Outcome Layout::outcome_of(std::span<const std::byte> memory) const {
  Outcome outcome;
  for (const Column& column : columns_) {
    const std::span<const std::byte> bytes = memory.subspan(column.offset, column.bytes);
    std::uint64_t& value = outcome.emplace_back();
    if (bytes.size() <= kWordBytes) {
      std::memcpy(&value, bytes.data(), bytes.size());
    } else {
      boost::crc_32_type crc;
      crc.process_bytes(bytes.data(), bytes.size());
      value = crc.checksum();
    }
  }
  return outcome;
}

std::string Layout::describe(std::size_t column, std::uint64_t value) const {
  const std::string& name = columns_[column].name;
  if (columns_[column].bytes > kWordBytes) return fmt::format("{}=#{:08x}", name, value);
  return value < 10 ? fmt::format("{}={}", name, value) : fmt::format("{}={:#x}", name, value);
}

std::string Layout::describe(const Outcome& outcome) const {
  std::string text;
  for (std::size_t column = 0; column < outcome.size(); ++column) {
    text.append(column == 0 ? "" : " ").append(describe(column, outcome[column]));
  }
  return text;
}

}  // namespace gridlock::fuzz
