// Recognises an execution that can go on forever because a loop never has to see a write that it races with.
#pragma once

#include <optional>
#include <vector>

#include "model/axiomatic/candidate.hpp"
#include "model/axiomatic/outcomes.hpp"
#include "model/axiomatic/steering.hpp"

namespace gridlock::axiomatic {

struct EndlessSpin {
  std::vector<Spinner> spinners{};

  /// A read that is repeated forever comes to see every write that is morally strong with it. So coherence order must
  /// not put such a write after the one that is read.
  Relation shunned{};
};

/// Empty unless each thread has finished, or has twice run the same lap, which writes nothing. Every read has a value.
std::optional<EndlessSpin> endless_spin_of(const Candidate& candidate, const Steering& steering);

}  // namespace gridlock::axiomatic
