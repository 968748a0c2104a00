#include "sim/program/failed_checks.hpp"

namespace gridlock::sim {

void add_failed_check(Finding failure, std::string_view detail, const RunRequest& request, RunResult& result) {
  failure.fix = request.place.index == 0
                    ? "this is the first schedule, so suspect the host's code and the arguments first"
                    : "earlier schedules passed, so look for a result that depends on the order of "
                      "threads, blocks or streams";
  if (const std::optional<Finding>& copy = result.clues.unwritten_copy) {
    failure.message += ", after " + copy->message;
    failure.roles = copy->roles;
    failure.locations = copy->locations;
    failure.fix = copy->fix;
  }
  if (!result.add_finding(std::move(failure), request.options, detail))
    result.unchecked.emplace_back(kResultsAreNotChecked);
  result.clues.is_of_results = true;
}

}  // namespace gridlock::sim
