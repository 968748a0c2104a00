#include "sim/exhaust/budget.hpp"

#include <algorithm>

namespace gridlock::sim {

SearchBudget::SearchBudget(const ExhaustiveSettings& settings, const Coverage& coverage)
    : settings_(settings), coverage_(coverage), allowed_bytes_(memory_for_a_search(settings.max_memory_bytes)) {}

void SearchBudget::check() {
  constexpr std::chrono::milliseconds kBetweenLooks{10};
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_) return;
  next_look_ = now + kBetweenLooks;
  if (settings_.should_stop && settings_.should_stop(coverage_)) throw OutOfBudget{ExhaustiveResult::End::out_of_time};
  const std::uint64_t taken = std::max(resident_bytes(), settings_.bytes_at_start) - settings_.bytes_at_start;
  if (taken > allowed_bytes_) throw OutOfBudget{ExhaustiveResult::End::out_of_memory};
  has_memory_to_spare_ = taken < std::min(allowed_bytes_ / 4, settings_.bytes_to_spare);
}

}  // namespace gridlock::sim
