// How a check searches.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gridlock/buffer.hpp"
#include "gridlock/schedule.hpp"
#include "gridlock/vocabulary.hpp"

namespace gridlock {

/// `mixed` runs round robin first, then two PCT schedules for each random one.
enum class Strategy : std::uint8_t { mixed, round_robin, random, pct };

/// Says what is wrong with the results of a finished run, or returns an empty string.
using Invariant = std::function<std::string(const Outcome&)>;

/// Sets aside what is reported at some lines. docs/reference/findings.md says what can be.
struct Suppression {
  std::string kind{};  ///< "race", or the code of a warning or of an undefined value.
  std::string file{};  ///< A pattern with * and ?, for the whole path or its end from a slash on.
  unsigned line = 0;   ///< 0: any.

  bool operator==(const Suppression&) const = default;
};

struct Options {
  std::optional<std::uint64_t> schedules{};  ///< Default: 200, and fewer when one schedule is long.
  std::uint64_t seed = 1;
  Strategy strategy = Strategy::mixed;
  std::optional<Schedule> schedule{};  ///< Run this one schedule instead of searching.
  Invariant invariant{};               ///< With several jobs, it is called from several threads.
  unsigned jobs = 1;                   ///< 0: one for each core, as far as they fit in 4 GB.

  std::optional<std::uint64_t> max_steps{};  ///< For each schedule. Default: a million, and 1,000 a thread.
  std::chrono::duration<double> timeout = std::chrono::seconds(120);

  Device device = Device::h100;
  std::optional<unsigned> resident_blocks{};  ///< Hold fewer blocks at once than the device would.
  std::size_t stack_bytes = std::size_t{128} * 1024;

  bool shrink = true;
  bool steps = false;  ///< Fill `Report::steps`.
  bool deny_warnings = false;

  /// Called about ten times a second, on the caller's thread. `total` is 0 until it is known.
  std::function<void(std::uint64_t done, std::uint64_t total)> on_progress{};

  std::vector<Suppression> suppressions{};

  MemoryModel memory = MemoryModel::ptx;
  ProgressModel progress = ProgressModel::cuda;
  BlockOrder block_order = BlockOrder::index;

  /// After a few sampled schedules, search them all. The report is then proved, has findings, or is inconclusive.
  bool exhaustive = false;
  bool symmetry = true;  ///< Search only one of the states that differ by a swap of like threads or blocks.
  std::optional<std::uint64_t> max_memory_bytes{};     ///< For that search. Default: 4 GB, or half of what there is.
  std::function<void(const Coverage&)> on_coverage{};  ///< Called during it, as `on_progress` is during sampling.

  bool picture = false;  ///< Fill `Report::picture`, so that `to_html` can draw the run.

  /// Asked often, from several threads. Once it is true, the check ends as it would at its timeout.
  std::function<bool()> should_stop{};

  bool fail_fast = true;             ///< Otherwise the check goes on, and reports every distinct fault that it meets.
  bool tries_fixes = true;           ///< Try changes to the kernel, and advise one that removes the finding.
  std::set<std::string> baseline{};  ///< The fingerprints of findings and warnings to set aside.

  // Of a program, only the first `launch_count` launches whose kernel's name has a match of `kernel_name` are checked.
  std::string kernel_name{};
  std::optional<std::uint64_t> launch_count{};

  unsigned gpus = 1;  ///< How many devices a program finds. Each can have peer access to every other.

  [[nodiscard]] bool leaves_launches_out() const { return !kernel_name.empty() || launch_count; }
  [[nodiscard]] bool may_set_faults_aside() const { return !baseline.empty() || leaves_launches_out(); }
};

}  // namespace gridlock
