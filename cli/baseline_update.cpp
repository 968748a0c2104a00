#include "cli/baseline_update.hpp"

#include <fmt/core.h>

#include <utility>

#include "sim/report/findings.hpp"
#include "sim/report/phrases.hpp"
#include "sim/search/search.hpp"

namespace gridlock::cli {
namespace {

Baseline baseline_of(const Report& report) {
  Baseline baseline;
  for (const std::vector<Finding>* findings : {&report.findings, &report.warnings}) {
    std::ranges::transform(*findings, std::inserter(baseline, baseline.end()), baseline_entry_of);
  }
  return baseline;
}

}  // namespace

BaselineUpdate::BaselineUpdate(std::string file) : file_(std::move(file)) {
  std::error_code error;
  if (std::filesystem::exists(file_, error) && !std::filesystem::is_empty(file_, error))
    earlier_ = read_baseline(file_);
}

sim::SearchReport BaselineUpdate::search_to_the_end(sim::SearchReport first, sim::Target& target, Options& options) {
  constexpr unsigned kMostSearches = 16;
  sim::SearchReport report = std::move(first);
  for (unsigned searches = 1;; ++searches) {
    std::ranges::copy(report.findings, std::back_inserter(found_.findings));
    std::ranges::copy(report.warnings, std::back_inserter(found_.warnings));
    std::set<std::string> fingerprints = fingerprints_in(baseline_of(found_));
    if (fingerprints == options.baseline || searches == kMostSearches || sim::is_interrupted(options)) return report;
    options.baseline = std::move(fingerprints);
    report = sim::search(target);
  }
}

void BaselineUpdate::set_aside(sim::SearchReport& only) {
  only.suppressed += only.findings.size() + only.warnings.size();
  std::ranges::move(std::exchange(only.findings, {}), std::back_inserter(found_.findings));
  std::ranges::move(std::exchange(only.warnings, {}), std::back_inserter(found_.warnings));
  only.explained.clear();
  sim::settle_verdict(only);
}

std::string BaselineUpdate::write(const Report& last, const Options& options) {
  Baseline baseline = baseline_of(found_);
  if (!last.clean() || options.leaves_launches_out()) {
    const std::set<std::string> found = fingerprints_in(baseline);
    std::ranges::copy_if(earlier_, std::inserter(baseline, baseline.end()),
                         [&](const BaselineEntry& entry) { return !std::ranges::includes(found, entry.fingerprints); });
  }
  write_baseline(file_, baseline);
  return fmt::format("{} now sets aside {}", file_, sim::counted(baseline.size(), "finding"));
}

}  // namespace gridlock::cli
