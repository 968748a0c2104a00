// How many schedules run at once.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <thread>

namespace gridlock::sim {

/// Together the jobs may take half the machine's memory, and unasked no more than 4 GB. `asked` is 0 for one a core.
inline unsigned affordable_jobs(unsigned asked, std::uint64_t bytes_each) {
  constexpr std::uint64_t kUnaskedBytes = 4'000'000'000;
  constexpr unsigned kMaxJobs = 256;
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const unsigned wanted = asked != 0 ? asked : std::max(std::thread::hardware_concurrency(), 1U);
  const std::uint64_t budget = asked != 0 ? memory / 2 : std::min(memory / 2, kUnaskedBytes);
  return static_cast<unsigned>(std::clamp<std::uint64_t>(budget / bytes_each, 1, std::min(wanted, kMaxJobs)));
}

}  // namespace gridlock::sim
