#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "gpu/scenarios/scenario.hpp"

namespace gridlock::cli {

ExitStatus execute(const ListCommand& command) {
  for (const scenarios::Scenario& scenario : scenarios::all()) {
    std::vector<std::string_view> verdicts(scenario.expected.size());
    std::ranges::transform(scenario.expected, verdicts.begin(), [](FindingClass kind) { return to_string(kind); });
    const std::string verdict = verdicts.empty() ? "clean" : fmt::format("{}", fmt::join(verdicts, "|"));
    std::cout << fmt::format("{:<32} {:<20} {}\n", scenario.name, verdict, scenario.summary);
    if (!command.parameters) continue;
    for (const scenarios::Parameter& parameter : scenario.parameters) {
      std::cout << fmt::format("    {:<28} {} to {}\n", fmt::format("{}={}", parameter.name, parameter.value),
                               parameter.least, parameter.most);
    }
  }
  return ExitStatus::clean;
}

}  // namespace gridlock::cli
