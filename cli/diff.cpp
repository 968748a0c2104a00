#include <fmt/color.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "gpu/card/card.hpp"
#include "gpu/scenarios/scenario.hpp"
#include "sim/report/files.hpp"
#include "sim/report/findings.hpp"

namespace gridlock::cli {
namespace {

namespace fs = std::filesystem;
using scenarios::Scenario;

struct Target {
  const Scenario* scenario;
  scenarios::Program program;
};

std::vector<Target> targets_of(const DiffCommand& command) {
  std::vector<std::string> names = command.targets;
  if (command.all) std::ranges::transform(scenarios::all(), std::back_inserter(names), &Scenario::name);
  if (names.empty()) throw InputError("name the scenarios to compare, or pass --all");
  std::vector<Target> targets;
  for (const std::string& name : names) {
    const Scenario& scenario = scenarios::find(name);
    targets.push_back({&scenario, scenario.build(scenarios::settings_for(scenario, command.assignments))});
  }
  return targets;
}

/// Empty if the card is to be used.
fs::path recordings_folder(const DiffCommand& command) {
  if (command.recordings_folder.empty()) {
    return command.recorded
               ? fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/gridlock/recordings"
               : "";
  }
  std::error_code error;
  if (!fs::is_directory(command.recordings_folder, error))
    throw InputError(command.recordings_folder + " is not a folder of recordings");
  return command.recordings_folder;
}

std::string recording_name(std::string scenario) {
  std::ranges::replace(scenario, '/', '.');
  return scenario + ".json";
}

/// The table, printed as it grows, and the report that it adds up to.
class Table {
 public:
  explicit Table(std::uint64_t seed) { report_.seed = seed; }

  void add(const Scenario& scenario, DiffReport row) {
    // An expected fault is no finding. One in a correct scenario is, and one that never ran was skipped.
    const bool is_unexpected = row.agreement == Agreement::faulty && scenario.expected.empty();
    if (is_unexpected) {
      sim::add_new(report_.findings, row.simulation.findings);
    } else if (row.agreement == Agreement::faulty && row.runs == 0) {
      row.agreement = Agreement::skipped;
    } else if (row.agreement == Agreement::disagree) {
      report_.findings.push_back(
          {.kind = FindingClass::assertion,
           .code = "disagreement",
           .message = fmt::format("{}: {}", scenario.name, row.detail),
           .fix = "the card is the judge: find the rule in the model that gives another result"});
    } else if (row.agreement == Agreement::inconclusive) {
      give_up(fmt::format("{}: {}", scenario.name, row.detail));
    }
    report_.schedules += row.simulation.schedules;
    print(scenario, row, is_unexpected);
    ++counts_[row.agreement];
    rows_.push_back({{"target", scenario.name},
                     {"result", to_string(row.agreement)},
                     {"detail", row.detail},
                     {"card", row.card},
                     {"runs", row.runs},
                     {"distinct_outcomes", row.distinct_outcomes},
                     {"orders_replayed", row.orders_replayed},
                     {"runs_showing_fault", row.runs_showing_fault}});
  }

  void give_up(const std::string& reason) {
    if (!report_.inconclusive_reason) report_.inconclusive_reason = reason;
  }

  ExitStatus finish(const std::string& json_file) {
    const unsigned compared = counts_[Agreement::agree] + counts_[Agreement::disagree];
    if (compared + counts_[Agreement::faulty] == 0) give_up("nothing ran on a card");
    if (!report_.findings.empty()) report_.inconclusive_reason.reset();
    if (report_.inconclusive_reason) report_.verdict = Verdict::inconclusive;
    if (!report_.findings.empty()) report_.verdict = Verdict::findings;
    if (!rows_.empty()) {
      std::cerr << fmt::format("\n{} compared, {} disagree; {} faulty, {} skipped, {} inconclusive\n", compared,
                               counts_[Agreement::disagree], counts_[Agreement::faulty], counts_[Agreement::skipped],
                               counts_[Agreement::inconclusive]);
    }
    if (report_.inconclusive_reason) std::cerr << "inconclusive: " << *report_.inconclusive_reason << '\n';
    sim::Json json = sim::json_of(report_);
    json.update({{"compared", compared}, {"programs", rows_}});
    write_json(json_file, sim::json_text(json));
    return exit_status_of(report_.verdict);
  }

 private:
  void print(const Scenario& scenario, const DiffReport& row, bool is_unexpected) {
    using Colour = fmt::terminal_color;
    if (!row.card.empty() && row.card != std::exchange(card_, row.card)) std::cerr << "card: " << card_ << "\n\n";
    Colour colour = row.agrees() ? Colour::green : Colour::yellow;
    if (row.agreement == Agreement::disagree || is_unexpected) colour = Colour::red;
    const std::string result =
        fmt::format(uses_colour() ? fmt::fg(colour) : fmt::text_style(), "{:<9}", to_string(row.agreement));
    const std::string runs =
        row.runs != 0 && row.agreement != Agreement::faulty ? fmt::format("{} runs: ", row.runs) : "";
    std::cerr << fmt::format("{:<32} {} {}{}\n", scenario.name, result, runs, row.detail);
  }

  Report report_;
  std::map<Agreement, unsigned> counts_;
  sim::Json rows_ = sim::Json::array();
  std::string card_;
};

}  // namespace

ExitStatus execute(const DiffCommand& command) {
  const std::vector<Target> targets = targets_of(command);
  const fs::path recordings = recordings_folder(command);
  Table table(command.options.seed);
  try {
    if (recordings.empty()) gpu::identify_card();
  } catch (const gpu::CardError& error) {
    table.give_up(
        fmt::format("there is no card to compare with: {}. Pass --recorded to compare with the shipped H100 recordings",
                    error.what()));
    return table.finish(command.json_file);
  }
  std::error_code error;
  if (!command.record_folder.empty()) fs::create_directories(command.record_folder, error);
  if (error) throw InputError(fmt::format("cannot create {}: {}", command.record_folder, error.message()));

  for (const auto& [scenario, program] : targets) {
    std::optional<ProgressBar> progress(scenario->name);
    DiffOptions options{.search = progress->attached_to(command.options), .runs = command.runs};
    if (!recordings.empty()) options.recorded = recordings / recording_name(scenario->name);
    if (!command.record_folder.empty())
      options.record = fs::path(command.record_folder) / recording_name(scenario->name);
    const DiffReport row = scenarios::diff(*scenario, program, options);
    progress.reset();
    table.add(*scenario, row);
  }
  return table.finish(command.json_file);
}

}  // namespace gridlock::cli
