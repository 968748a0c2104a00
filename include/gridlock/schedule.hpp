// A schedule, spelled out as turns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gridlock/vocabulary.hpp"

namespace gridlock {

/// One thread runs for a while, or one copy lands. A thread's first step takes it to its first synchronizing
/// operation; each later step performs one and runs on to the next.
struct Turn {
  ThreadId thread{};
  std::uint64_t steps = 0;         ///< 0: until it waits, spins or exits.
  unsigned choice = 0;             ///< For the first step. 1 fails a `try_wait`, or splits an `__activemask`.
  std::optional<unsigned> copy{};  ///< Instead of a thread: the copy that was issued n-th, from 0.

  /// For the first step. 0: a strong access meets the newest store. n: the n-th older one of those that it may.
  unsigned stale = 0;

  /// In a whole program: the turn waits until all work has been ordered before all later work this many times.
  unsigned epoch = 0;

  bool operator==(const Turn&) const = default;
};

/// After the turns, the last thread goes on, and then each next one, until it waits, spins or exits.
struct Schedule {
  std::vector<Turn> turns{};
  bool lenient = false;  ///< Skip a turn that cannot be taken. Otherwise it is an InputError.

  /// Blocks in the order in which they start, each by its index in its launch. The rest start in index order.
  std::vector<unsigned> block_starts{};

  /// The turns from this one on lead back to the state before it, so they can repeat forever.
  std::optional<std::size_t> loop_start{};

  /// Steps are those of an exhaustive search: each lane runs alone, and no spin is cut short until the turns are over.
  bool literal = false;

  /// When a turn's thread waits at a barrier or a collective, the rest of its block runs until it can go on. If it
  /// still cannot, the turn is over.
  bool fills_barriers = false;

  /// In a whole program: which host thread's call went first, each time that several were waiting to make one. The main
  /// thread is 0, and the others count in the order of their creation.
  std::vector<unsigned> host_calls{};

  /// Reads turns such as `t0*2 t1 b1.t0*1?1 t1*1~2 copy0`: block (default 0), thread, steps, choice, staleness. Among
  /// them may stand `literal`, `fill`, `starts=7-4,0`, `calls=1,2,1`, and `loop` or `epoch2` before a turn.
  /// Throws InputError.
  static Schedule parse(std::string_view text);

  bool operator==(const Schedule&) const = default;
};

/// The text that `Schedule::parse` reads.
std::string to_string(const Schedule& schedule);
std::ostream& operator<<(std::ostream& out, const Schedule& schedule);

}  // namespace gridlock
