// GoogleTest matchers for a Report. A failure prints the whole report, with how to replay it.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string_view>

#include "gridlock/detail/checks.hpp"

namespace gridlock {
namespace detail {

inline bool is_described_by(const Finding& finding, FindingClass kind) {
  return finding.kind == kind;
}

inline bool is_described_by(const Finding& finding, std::string_view code) {
  return finding.code == code;
}

}  // namespace detail

// NOLINTBEGIN(readability-identifier-naming, misc-unused-parameters)

/// An inconclusive report is not clean.
MATCHER(IsClean, negation ? "is not clean" : "is clean") {
  return arg.clean();
}

/// Only `Options::exhaustive` can prove a C++ kernel, or CUDA code whose results may depend on the schedule.
MATCHER(IsProved, negation ? "is not proved" : "is proved") {
  return arg.proved;
}

/// `wanted` is a FindingClass, or a code such as "missing-acquire".
MATCHER_P(HasFinding, wanted, "") {
  return std::ranges::any_of(arg.findings,
                             [&](const Finding& finding) { return detail::is_described_by(finding, wanted); });
}

// NOLINTEND(readability-identifier-naming, misc-unused-parameters)

}  // namespace gridlock
