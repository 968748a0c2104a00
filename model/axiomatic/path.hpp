// Follows one thread as far as the values that its reads have been given allow.
//
// PTX ISA, "No Thin Air": a write has no value until the reads that it is computed from have theirs, and does not even
// appear until every earlier jump, and its own `cas`, is decided. So reads that justify one another never get a value.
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
  std::vector<Lap> laps{};  ///< Those that count towards the loop bound.

  /// By location: the first position at which a write may still appear, once more reads have values.
  std::map<std::size_t, std::size_t> undecided_writes{};
};

/// `values` are by `Event::position`. A lap of a plain counting loop, which tests no value from memory, is not held
/// against `loop_bound`.
Path follow(const Program& program, const Thread& thread, const std::map<std::size_t, Value>& values,
            unsigned loop_bound);

}  // namespace gridlock::axiomatic
