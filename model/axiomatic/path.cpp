#include "model/axiomatic/path.hpp"

#include <utility>

namespace gridlock::axiomatic {
namespace {

using Known = std::optional<Value>;

Known apply_if_known(Operator op, Known first, Known second) {
  if (op == Operator::exch) return second;
  return first && second ? Known(apply(op, *first, *second)) : std::nullopt;
}

class Follower {
 public:
  Follower(const Program& program, const Thread& thread, const std::map<std::size_t, Value>& values)
      : program_(program), thread_(thread), values_(values), is_from_memory_(thread.registers.size()) {
    for (const Cell& cell : thread.registers) {
      path_.registers.emplace_back(cell.initial);
    }
  }

  Path follow(unsigned loop_bound) && {
    path_.end = run(loop_bound);
    return std::move(path_);
  }

 private:
  Path::End run(unsigned loop_bound) {
    for (std::size_t at = 0; at < thread_.code.size(); position_ += 2) {
      if (position_ == 2 * kMaxPathInstructions) return Path::End::too_long;
      const Instruction& instruction = thread_.code[at++];
      if (!is_jump(instruction)) {
        perform(instruction);
        continue;
      }
      const Known a = value_of(instruction.a);
      const Known b = value_of(instruction.b);
      if (!a || !b) return wait_at(at - 1);
      lap_tests_memory_ |= uses_memory(instruction);
      if (!is_taken(instruction, *a, *b)) continue;
      if (instruction.target < at) end_lap(instruction);
      if (path_.laps.size() > loop_bound) return Path::End::loop_bound;
      at = instruction.target;
    }
    return Path::End::finished;
  }

  void perform(const Instruction& instruction) {
    const Known a = value_of(instruction.a);
    const Known b = value_of(instruction.b);
    switch (instruction.opcode) {
      case Opcode::load: read(instruction); break;
      case Opcode::store: write(instruction, a); break;
      case Opcode::atom:
      case Opcode::red: write(instruction, apply_if_known(instruction.op, read(instruction), a)); break;
      case Opcode::cas: compare_and_swap(instruction, a, b); break;
      case Opcode::fence: add_event(Event::Kind::fence, instruction); break;
      case Opcode::proxy_fence: add_event(Event::Kind::proxy_fence, instruction); break;
      case Opcode::alias_fence: add_event(Event::Kind::alias_fence, instruction); break;
      default: compute(instruction, apply_if_known(instruction.op, a, b));
    }
  }

  Known read(const Instruction& instruction) {
    add_event(Event::Kind::read, instruction);
    const auto found = values_.find(position_);
    const Known value = found == values_.end() ? std::nullopt : Known(found->second);
    if (has_result(instruction)) {
      path_.registers[instruction.result] = value;
      is_from_memory_[instruction.result] = true;
    }
    return value;
  }

  void write(const Instruction& instruction, Known value) { add_event(Event::Kind::write, instruction, value); }

  void note_undecided_write(const Instruction& instruction) {
    path_.undecided_writes.try_emplace(location_of(instruction), position_ + 1);
  }

  void compare_and_swap(const Instruction& instruction, Known expected, Known replacement) {
    const Known old = read(instruction);
    if (!old || !expected) return note_undecided_write(instruction);
    if (*old == *expected) write(instruction, replacement);
  }

  void compute(const Instruction& instruction, Known value) {
    const bool is_from_memory = uses_memory(instruction);
    lap_counts_ |=
        !is_from_memory && !is_from_memory_[instruction.result] && value != path_.registers[instruction.result];
    path_.registers[instruction.result] = value;
    is_from_memory_[instruction.result] = is_from_memory;
  }

  void end_lap(const Instruction& jump) {
    if (lap_tests_memory_ || !lap_counts_) {
      path_.laps.push_back({.jump = &jump, .position = position_, .registers = path_.registers});
    }
    lap_tests_memory_ = false;
    lap_counts_ = false;
  }

  Path::End wait_at(std::size_t jump) {
    for (std::size_t at = has_loop(thread_) ? 0 : jump; at < thread_.code.size(); ++at) {
      if (may_write(thread_.code[at])) note_undecided_write(thread_.code[at]);
    }
    return Path::End::waits_at_jump;
  }

  void add_event(Event::Kind kind, const Instruction& instruction, Known value = {}) {
    path_.events.push_back({.kind = kind,
                            .location = accesses_memory(instruction) ? location_of(instruction) : 0,
                            .value = value,
                            .thread = &thread_,
                            .instruction = &instruction,
                            .position = kind == Event::Kind::write ? position_ + 1 : position_});
  }

  [[nodiscard]] std::size_t location_of(const Instruction& instruction) const {
    return program_.addresses[instruction.address].location;
  }

  [[nodiscard]] Known value_of(const Operand& operand) const {
    return operand.reg ? path_.registers[*operand.reg] : operand.constant;
  }

  [[nodiscard]] bool uses_memory(const Instruction& instruction) const {
    const auto is_from_memory = [&](const Operand& operand) { return operand.reg && is_from_memory_[*operand.reg]; };
    return is_from_memory(instruction.a) || is_from_memory(instruction.b);
  }

  const Program& program_;
  const Thread& thread_;
  const std::map<std::size_t, Value>& values_;
  Path path_;
  std::size_t position_ = 0;  ///< Each instruction takes two, and its write the second.
  std::vector<bool> is_from_memory_;
  bool lap_tests_memory_ = false;
  bool lap_counts_ = false;
};

}  // namespace

Path follow(const Program& program, const Thread& thread, const std::map<std::size_t, Value>& values,
            unsigned loop_bound) {
  return Follower(program, thread, values).follow(loop_bound);
}

}  // namespace gridlock::axiomatic
