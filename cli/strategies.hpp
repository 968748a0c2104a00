// The strategies' names, on the command line and in traces.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "gridlock/options.hpp"

namespace gridlock::cli {

using NamedStrategy = std::pair<std::string_view, Strategy>;

constexpr std::array<NamedStrategy, 4> kStrategies{{{"mixed", Strategy::mixed},
                                                    {"round-robin", Strategy::round_robin},
                                                    {"random", Strategy::random},
                                                    {"pct", Strategy::pct}}};

}  // namespace gridlock::cli
