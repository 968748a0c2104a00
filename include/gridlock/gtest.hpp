// GoogleTest matchers for a Report. A failure prints the whole report, with how to replay it.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include "gridlock/detail/checks.hpp"

namespace gridlock {
namespace detail {

inline bool is_described_by(const Finding& finding, FindingClass kind) {
  return finding.kind == kind;
}

inline bool is_described_by(const Finding& finding, std::string_view code) {
  return finding.code == code;
}

// NOLINTBEGIN(readability-identifier-naming)

/// Unlike one that the MATCHER macro makes, it needs no library but GoogleTest's.
template <class Holds>
struct ReportMatcher {
  using is_gtest_matcher = void;

  bool MatchAndExplain(const Report& report, std::ostream* /*explanation*/) const { return holds(report); }
  void DescribeTo(std::ostream* out) const { *out << description; }
  void DescribeNegationTo(std::ostream* out) const { *out << negation; }

  Holds holds;
  std::string description;
  std::string negation;
};

template <class Holds>
ReportMatcher<Holds> report_matcher(Holds holds, std::string description, std::string negation) {
  return {std::move(holds), std::move(description), std::move(negation)};
}

}  // namespace detail

/// An inconclusive report is not clean.
inline auto IsClean() {
  return detail::report_matcher(std::mem_fn(&Report::clean), "is clean", "is not clean");
}

/// Only `Options::exhaustive` can prove a C++ kernel, or CUDA code whose results may depend on the schedule.
inline auto IsProved() {
  return detail::report_matcher(std::mem_fn(&Report::proved), "is proved", "is not proved");
}

/// `wanted` is a FindingClass, or a code such as "missing-acquire".
template <class Wanted>
auto HasFinding(Wanted wanted) {
  const auto holds = [wanted](const Report& report) {
    return std::ranges::any_of(report.findings,
                               [&](const Finding& finding) { return detail::is_described_by(finding, wanted); });
  };
  const std::string name = testing::PrintToString(wanted);
  return detail::report_matcher(holds, "has the finding " + name, "has no finding " + name);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace gridlock
