#include "python/native/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <sstream>

#include "cli/editor_text.hpp"
#include "cli/output.hpp"
#include "cli/run_options.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/phrases.hpp"

namespace gridlock::python {
namespace {

// clang-format off
constexpr auto kOffered = std::to_array<std::string_view>({
    "--schedules", "--seed", "--strategy", "--jobs", "--max-steps", "--timeout", "--exhaustive", "--no-symmetry",
    "--max-memory", "--device", "--memory", "--resident-blocks", "--block-order", "--progress", "--steps", "--format",
    "--verbose", "--json", "--html", "--sarif", "--fail-fast", "--no-fixes", "--deny", "--suppress", "--baseline",
    "--update-baseline", "--kernel-name", "--launch-count", "--allow-no-kernels",
});
// clang-format on

bool is_offered(std::string_view name) {
  return std::ranges::count(kOffered, name) != 0;
}

/// Throws InputError with what the parser would have printed.
cli::Command parse(const std::vector<std::string>& words) {
  std::vector<const char*> pointers{"gridlock"};
  std::ranges::transform(words, std::back_inserter(pointers), &std::string::c_str);
  std::ostringstream complaint;
  std::streambuf* const errors = std::cerr.rdbuf(complaint.rdbuf());
  cli::Command command = cli::parse_arguments(static_cast<int>(pointers.size()), pointers.data());
  std::cerr.rdbuf(errors);
  if (std::holds_alternative<cli::ExitStatus>(command))
    throw InputError(complaint.str().substr(0, complaint.str().find('\n')));
  return command;
}

cli::RunCommand command_of(std::vector<std::string> words) {
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    if (!is_offered(name)) throw InputError(fmt::format("{} is not an option that gridlock has for Python", name));
  }
  words.insert(words.begin(), {"run", "python"});
  cli::RunCommand command = std::get<cli::RunCommand>(parse(words));
  cli::require_no_overwrite(command.outputs, {command.baseline_file});
  if (!(command.options.timeout.count() > 0)) throw InputError("the timeout must be above 0");
  return command;
}

}  // namespace

std::vector<cli::OptionSyntax> offered_options() {
  const cli::Syntax syntax = std::get<cli::ManualCommand>(parse({"--print-man-page"})).syntax;
  std::vector<cli::OptionSyntax> options =
      std::ranges::find(syntax.commands, "run", &cli::CommandSyntax::name)->options;
  std::erase_if(options, [](const cli::OptionSyntax& option) { return !is_offered(option.names.back()); });
  return options;
}

Session::Session(const std::vector<std::string>& words, std::string name, Device default_device, bool draws)
    : command_(command_of(words)), options_(cli::options_of(command_)), filter_(options_) {
  options_.device = command_.device.value_or(default_device);
  options_.picture |= draws;
  // Each launch is a program of its own, so `filter_` decides for them all.
  options_.kernel_name.clear();
  options_.launch_count.reset();
  if (command_.updates_baseline) update_.emplace(command_.baseline_file);
  total_ = {
      .proved = true, .seed = options_.seed, .target = std::move(name), .machine = sim::machine_options_of(options_)};
}

// Each schedule there is a fork of Python, which costs too much to go on with once the test has failed.
Options Session::options_for_driver() const {
  Options options = options_;
  options.fail_fast |= !update_;
  return options;
}

bool Session::writes_files() const {
  const cli::Outputs& outputs = command_.outputs;
  return update_ || !outputs.json_file.empty() || !outputs.html_file.empty() || !outputs.sarif_file.empty();
}

void Session::watch_for_interruption(std::function<bool()> is_interrupted) {
  const auto ask = [this, is_interrupted = std::move(is_interrupted)](auto&&... /*progress*/) {
    is_interrupted_ = is_interrupted_ || is_interrupted();
  };
  options_.on_progress = ask;
  options_.on_coverage = ask;
  options_.should_stop = [this] { return is_interrupted_.load(); };
}

std::optional<Report> Session::launch(sim::tensors::TensorDevice& device, const sim::tensors::KernelLaunch& launch) {
  is_interrupted_ = false;
  ++launches_;
  sim::SearchReport report = filter_.admits(launch.kernel->name)
                                 ? device.launch(launch, options_, std::bind_front(&Session::search, this))
                                 : device.compute(launch, options_);
  // A proof holds for the inputs that the launch was given, and another schedule of an earlier one may give others.
  total_.proved &= !may_have_other_results_;
  may_have_other_results_ |= report.coverage.has_value();
  return add(std::move(report));
}

std::optional<Report> Session::operate(sim::tensors::TensorDevice& device, sim::tensors::Call call,
                                       std::optional<sim::tensors::StreamId> stream,
                                       const std::vector<sim::tensors::Operand>& operands) {
  std::optional<sim::SearchReport> report = device.operate(std::move(call), stream, operands, options_);
  return report ? add(std::move(*report)) : std::nullopt;
}

std::optional<Report> Session::add_stretch(std::optional<sim::Stretch> stretch) {
  if (!stretch) return std::nullopt;
  sim::SearchReport& report = stretch->report;
  launches_ += stretch->launches;
  if (stretch->bad_input) report.inconclusive_reason = stretch->bad_input;
  if (options_.exhaustive && stretch->launches != 0 && !report.inconclusive_reason)
    report.inconclusive_reason = "an exhaustive search of Numba's launches is not supported";
  sim::settle_verdict(report);
  return add(std::move(report));
}

sim::SearchReport Session::search(sim::Target& target, Options& options) {
  sim::SearchReport first = sim::search(target);
  return update_ ? update_->search_to_the_end(std::move(first), target, options) : first;
}

std::optional<Report> Session::add(sim::SearchReport part) {
  sim::shorten_paths(part);
  if (update_) update_->set_aside(part);
  const bool is_first_failure = total_.findings.empty() && !part.findings.empty();
  if (is_first_failure || (total_.findings.empty() && !part.picture.scene.empty())) {
    total_.launch = part.launch;
    total_.schedule = part.schedule;
    total_.preemptions = part.preemptions;
    total_.stale_accesses = part.stale_accesses;
    total_.picture = part.picture;
  }
  if (total_.findings.empty() && !part.steps.empty()) total_.steps = part.steps;
  sim::add_new(total_.findings, part.findings);
  sim::add_new(total_.warnings, part.warnings);
  sim::add_assumptions(total_.assumptions, part.assumptions);
  sim::add_assumptions(total_.unchecked, part.unchecked);
  total_.suppressed += part.suppressed;
  total_.schedules = std::max(total_.schedules, part.schedules);
  total_.proved &= part.proved;
  if (part.inconclusive_reason) add_doubt(*part.inconclusive_reason);
  return part.clean() ? std::nullopt : std::optional<Report>(std::move(part));
}

void Session::add_doubt(std::string reason) {
  if (!total_.inconclusive_reason) total_.inconclusive_reason = std::move(reason);
}

Report Session::finish(bool ran_everything) {
  if (launches_ == 0 && !command_.target.may_launch_nothing) add_doubt("no kernel ran, so nothing was checked");
  if (filter_.has_admitted_none()) add_doubt(std::string(sim::kNoLaunchMatches));
  Report total = total_;
  total.target = fmt::format("{} ({} {})", total.target, launches_, launches_ == 1 ? "launch" : "launches");
  total.proved &= total.schedules != 0 && !filter_.left_out();
  if (const std::optional<std::string> left_out = filter_.left_out()) total.unchecked.push_back(*left_out);
  total.assumptions.emplace_back(
      "torch's own operators are correct, and each launch has the inputs that schedule 0 of those before it gave");
  sim::settle_verdict(total);
  if (update_) {
    const Report partial{.verdict = Verdict::inconclusive};
    sim::shorten_paths(update_->found());
    note_on_baseline_ = update_->write(ran_everything ? total : partial, command_.options) + '\n';
  }
  cli::write_report_files(total, command_.outputs, [](const Finding& finding) { return finding.message; });
  return total;
}

std::string Session::text_of(const Report& report) const {
  const cli::Outputs& outputs = command_.outputs;
  if (outputs.is_short) return cli::editor_text(report, outputs.is_verbose);
  return sim::render_text(report, {.points_to_explain = true, .is_verbose = outputs.is_verbose});
}

std::string Session::summary_of(const Report& total) const {
  std::string details;
  for (const Finding& warning : total.warnings) {
    details += sim::printable(fmt::format("warning[{}]: {}\n", warning.code, warning.message));
  }
  if (command_.outputs.is_verbose) {
    details = sim::render_findings({.warnings = total.warnings}, {.is_verbose = true}) + sim::assumptions_text(total);
  }
  return details + sim::unchecked_text(total) + sim::printable(note_on_baseline_) + sim::verdict_text(total);
}

}  // namespace gridlock::python
