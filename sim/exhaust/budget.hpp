// The time and memory that a search may take.
#pragma once

#include <chrono>
#include <cstdint>

#include "sim/exhaust/exhaustive.hpp"

namespace gridlock::sim {

struct OutOfBudget {
  ExhaustiveResult::End end;
};

/// Memory is measured, as the growth of the whole process, since no estimate could cover the front end's.
class SearchBudget {
 public:
  SearchBudget(const ExhaustiveSettings& settings, const Coverage& coverage);

  /// Both throw OutOfBudget. The first costs next to nothing, and the second a look at the clock.
  void count_step() {
    constexpr unsigned kStepsBetweenLooks = 32;
    if (++steps_ % kStepsBetweenLooks == 0) check();
  }
  void check();

  /// Whether there is memory for what only saves time.
  [[nodiscard]] bool has_memory_to_spare() const { return has_memory_to_spare_; }

 private:
  const ExhaustiveSettings& settings_;
  const Coverage& coverage_;
  std::uint64_t allowed_bytes_;
  std::chrono::steady_clock::time_point next_look_{};
  unsigned steps_ = 0;
  bool has_memory_to_spare_ = true;
};

}  // namespace gridlock::sim
