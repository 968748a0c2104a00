// How many schedules run at once.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <thread>

namespace gridlock::sim {

inline std::uint64_t half_of_memory() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 2;
}

/// What a search may take. Unasked, that is half the machine's memory, and no more than 4 GB.
inline std::uint64_t search_memory(std::optional<std::uint64_t> asked) {
  constexpr std::uint64_t kUnaskedBytes = 4'000'000'000;
  return asked.value_or(std::min(half_of_memory(), kUnaskedBytes));
}

/// Jobs that were asked for may take half the machine's memory together. `asked` is 0 for one a core.
inline unsigned affordable_jobs(unsigned asked, std::uint64_t bytes_each) {
  constexpr unsigned kMaxJobs = 256;
  const unsigned wanted = asked != 0 ? asked : std::max(std::thread::hardware_concurrency(), 1U);
  const std::uint64_t budget = asked != 0 ? half_of_memory() : search_memory(std::nullopt);
  return static_cast<unsigned>(std::clamp<std::uint64_t>(budget / bytes_each, 1, std::min(wanted, kMaxJobs)));
}

}  // namespace gridlock::sim
