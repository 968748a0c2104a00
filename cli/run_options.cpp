#include "cli/run_options.hpp"

#include "cli/baseline.hpp"
#include "sim/base/regex.hpp"
#include "sim/report/suppression_file.hpp"

namespace gridlock::cli {

Options options_of(const RunCommand& command) {
  Options options = command.options;
  options.picture = !command.outputs.html_file.empty();
  if (!command.suppression_file.empty()) options.suppressions = sim::read_suppressions(command.suppression_file);
  if (!command.baseline_file.empty() && !command.updates_baseline) {
    options.baseline = fingerprints_in(read_baseline(command.baseline_file));
  }
  [[maybe_unused]] const sim::Regex must_be_valid(options.kernel_name);
  return options;
}

}  // namespace gridlock::cli
