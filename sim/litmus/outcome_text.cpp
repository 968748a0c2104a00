#include "sim/litmus/outcome_text.hpp"

#include <fmt/core.h>

namespace gridlock::litmus {

std::string outcome_text(const axiomatic::Program& program, const axiomatic::Outcome& outcome) {
  std::string text;
  for (std::size_t thread = 0; thread < program.threads.size(); ++thread) {
    const std::vector<axiomatic::Cell>& registers = program.threads[thread].registers;
    for (std::size_t index = 0; index < registers.size(); ++index) {
      text += fmt::format(" P{}:{}={}", thread, registers[index].name, outcome.registers[thread][index]);
    }
  }
  for (std::size_t index = 0; index < program.locations.size(); ++index) {
    text += fmt::format(" {}={}", program.locations[index].name, outcome.memory[index]);
  }
  return text.erase(0, 1);
}

}  // namespace gridlock::litmus
