// A report as SARIF 2.1.0, for code scanning in CI.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sim/report/json.hpp"

namespace gridlock::cli {

/// States the rule that a finding breaks.
using RuleOf = std::function<std::string(const Finding&)>;

sim::Json sarif_of(const Report& report, std::string_view version, const RuleOf& rule_of);

}  // namespace gridlock::cli
