// Follows one thread as far as the values that its reads have been given allow.
//
// PTX ISA, "No Thin Air": a write appears only once every read that it depends on has a value, be it through its
// operand, its own atomic operation's read, or any earlier jump. A read is given only a write that has appeared, so
// dependencies and reads-from form no cycle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/axiomatic/event.hpp"
#include "model/axiomatic/program.hpp"

namespace gridlock::axiomatic {

constexpr std::size_t kMaxPathInstructions = 4096;

struct Path {
  enum class End : std::uint8_t { finished, waits_at_jump, loop_bound, too_long };

  /// The thread as it is about to jump backwards.
  struct Lap {
    const Instruction* jump = nullptr;
    std::size_t position = 0;
    std::vector<std::optional<Value>> registers{};
  };

  End end = End::finished;
  std::vector<Event> events{};
  std::vector<std::optional<Value>> registers{};
  std::vector<bool> may_yet_write{};  ///< By location: more writes may appear once more reads have values.
  std::vector<Lap> laps{};            ///< Those that count towards the loop bound.
};

/// `values` are by `Event::position`. A lap of a plain counting loop, which tests no value from memory, is not held
/// against `loop_bound`.
Path follow(const Program& program, const Thread& thread, const std::map<std::size_t, Value>& values,
            unsigned loop_bound);

}  // namespace gridlock::axiomatic
