#include "sim/exhaust/budget.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace gridlock::sim {
namespace {

std::uint64_t bytes_of_pages(std::uint64_t pages) {
  return pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

/// The least of the machine's memory, a container's, and the process's own limit.
std::uint64_t bytes_there_are() {
  rlimit own{};
  getrlimit(RLIMIT_AS, &own);
  std::uint64_t bytes = std::min<std::uint64_t>(bytes_of_pages(sysconf(_SC_PHYS_PAGES)), own.rlim_cur);
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::uint64_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

std::uint64_t resident_bytes() {
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return bytes_of_pages(resident);
}

std::uint64_t memory_for_a_search(std::optional<std::uint64_t> asked) {
  constexpr std::uint64_t kUnaskedBytes = 4'000'000'000;
  const std::uint64_t all = bytes_there_are();
  return asked ? std::min(*asked, all / 4 * 3) : std::min(kUnaskedBytes, all / 2);
}

SearchBudget::SearchBudget(const ExhaustiveSettings& settings, const Coverage& coverage)
    : settings_(settings),
      coverage_(coverage),

      allowed_bytes_(memory_for_a_search(settings.max_memory_bytes)) {}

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
