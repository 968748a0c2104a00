#include "sim/program/only_run.hpp"

#include <algorithm>

#include "sim/report/assumptions.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/sources.hpp"
#include "sim/search/sampling.hpp"

namespace gridlock::sim {

std::vector<Explained> findings_in(const RunResult& result) {
  std::vector<Explained> all = result.in_place ? result.in_place->explained : std::vector<Explained>();
  for (const Finding& finding : result.findings) {
    const auto is_explained = [&](const Symptom& each) {
      return shows(finding, each) && result.in_place && result.in_place->keys.contains(each.key);
    };
    if (std::ranges::none_of(result.symptoms, is_explained)) all.push_back({.finding = finding});
  }
  return all;
}

SearchReport report_of_only_run(RunResult result, const Options& options, std::string target) {
  SearchReport report{{.schedules = std::max<std::uint64_t>(result.in_place ? result.in_place->schedules : 0, 1),
                       .seed = options.seed,
                       .warnings = result.warnings,
                       .assumptions = result.assumptions,
                       .inconclusive_reason = result.inconclusive_reason,
                       .target = std::move(target),
                       .suppressed = result.suppressed,
                       .machine = machine_options_of(options),
                       .unchecked = result.unchecked}};
  report.explained = findings_in(result);
  if (report.explained.empty()) describe_run(std::move(result.log), report);
  list_findings(report, options);
  settle_verdict(report);
  quote_sources(report, read_source_file);
  shorten_paths(report);
  return report;
}

}  // namespace gridlock::sim
