#include "model/axiomatic/steering.hpp"

namespace gridlock::axiomatic {
namespace {

/// Marks what flows through the instruction into something marked. Returns whether that was news.
bool spread(const Program& program, const Instruction& instruction, std::vector<bool>& registers,
            std::vector<bool>& locations) {
  bool is_news = false;
  const auto mark = [&](std::vector<bool>& marks, std::size_t index) {
    is_news |= !marks[index];
    marks[index] = true;
  };
  bool steers = is_jump(instruction) || instruction.opcode == Opcode::cas ||
                (has_result(instruction) && registers[instruction.result]);
  if (accesses_memory(instruction)) {
    const std::size_t location = program.addresses[instruction.address].location;
    if (steers) mark(locations, location);
    steers = locations[location];
  }
  for (const Operand& operand : {instruction.a, instruction.b}) {
    if (steers && operand.reg) mark(registers, *operand.reg);
  }
  return is_news;
}

}  // namespace

Steering steering_of(const Program& program) {
  Steering steering{.locations = std::vector<bool>(program.locations.size())};
  for (const Thread& thread : program.threads) {
    steering.registers.emplace_back(thread.registers.size());
  }
  for (bool has_news = true; has_news;) {
    has_news = false;
    for (std::size_t thread = 0; thread < program.threads.size(); ++thread) {
      for (const Instruction& instruction : program.threads[thread].code) {
        has_news |= spread(program, instruction, steering.registers[thread], steering.locations);
      }
    }
  }
  return steering;
}

}  // namespace gridlock::axiomatic
