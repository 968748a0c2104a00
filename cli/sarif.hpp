// A report as SARIF 2.1.0, for code scanning in CI.
#pragma once

#include <string_view>

#include "sim/report/json.hpp"

namespace gridlock::cli {

sim::Json sarif_of(const Report& report, std::string_view version);

}  // namespace gridlock::cli
