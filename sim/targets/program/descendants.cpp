#include "sim/targets/program/descendants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "sim/os/process_facts.hpp"
#include "sim/program/only_run.hpp"
#include "sim/search/attempts.hpp"

namespace gridlock::sim {
namespace {

constexpr std::chrono::seconds kPatienceWithOrphans{3};
constexpr const char* kSeveralProcesses = "CUDA runs in a process that gridlock did not start itself";

std::string quoted_command(const std::vector<std::string>& words) {
  constexpr std::size_t kMostCharacters = 120;
  const std::string text = fmt::format("{}", fmt::join(words, " "));
  return fmt::format("`{}{}`", text.substr(0, kMostCharacters), text.size() > kMostCharacters ? "..." : "");
}

void judge_stage(DescendantResult& each, const Options& options) {
  RunResult& result = each.result;
  if (each.stage == ProcessStage::running) {
    result.inconclusive_reason = "it was killed, or replaced itself by `exec`, so its last work was not checked";
    result.is_unsupported = true;
  } else if (each.stage == ProcessStage::crashed && findings_in(result).empty()) {
    const std::string file = std::filesystem::path(each.process.executable).filename();
    result.add_finding({.kind = FindingClass::assertion,
                        .code = "program-crashed",
                        .message = "a process crashed",
                        .fix = "suspect the host's code and the arguments first"},
                       options, "in " + file);
  } else if (result.bad_input) {
    result.inconclusive_reason = std::exchange(result.bad_input, std::nullopt);
    result.is_unsupported = true;
  } else if (result.out_of_time) {
    result.inconclusive_reason = why_time_is_up(options) + result.pending;
  }
}

void put_name_into(RunResult& result, const std::string& name) {
  const auto add_name = [&](Finding& finding) { finding.message += fmt::format(", in {}", name); };
  std::ranges::for_each(result.findings, add_name);
  std::ranges::for_each(result.warnings, add_name);
  if (result.in_place) std::ranges::for_each(result.in_place->explained, add_name, &Explained::finding);
  if (result.inconclusive_reason) *result.inconclusive_reason += fmt::format(" (in {})", name);
}

void add_as_explained(SearchedInPlace& whole, const RunResult& part) {
  for (Explained& found : findings_in(part)) {
    const auto same = std::ranges::find_if(whole.explained, [&](const Explained& known) {
      return shows(found.finding, {.fingerprint = known.finding.fingerprint}) && !found.finding.locations.empty();
    });
    if (same != whole.explained.end()) {
      add_fingerprints(same->finding, found.finding);
    } else {
      whole.explained.push_back(std::move(found));
    }
  }
  std::ranges::transform(part.symptoms, std::inserter(whole.keys, whole.keys.end()), &Symptom::key);
  if (!part.in_place) return;
  whole.keys.insert(part.in_place->keys.begin(), part.in_place->keys.end());
  whole.schedules = std::max(whole.schedules, part.in_place->schedules);
  whole.is_enough &= part.in_place->is_enough && part.variants.empty();
}

/// The descendant's epochs and sites mean nothing to the program, so its symptoms have no focus.
void add_as_symptoms(RunResult& whole, const RunResult& part) {
  for (Symptom symptom : part.symptoms) {
    symptom.focus.reset();
    whole.symptoms.push_back(std::move(symptom));
  }
  for (Explained& found : findings_in(part)) {
    const Finding& finding = found.finding;
    if (std::ranges::none_of(part.symptoms, [&](const Symptom& each) { return shows(finding, each); }))
      whole.symptoms.push_back({.kind = finding.kind, .key = finding.fingerprint, .fingerprint = finding.fingerprint});
    whole.findings.push_back(std::move(found.finding));
    whole.clues.can_be_shrunk = false;
  }
}

}  // namespace

bool Descendants::are_worth_waiting_for() {
  const std::vector<pid_t> running = orphans_.running();
  leftover_.reset();
  if (running.empty()) return false;
  leftover_ = quoted_command(command_of(running.front()));
  if (patience_ && !patience_->has_passed()) return true;
  const auto uses_device = [](const DescendantResult& each) {
    return each.stage == ProcessStage::running && is_running(each.process.id);
  };
  if (patience_ && std::ranges::none_of(channel_.results(), uses_device)) return false;
  patience_.emplace(kPatienceWithOrphans);
  return true;
}

std::optional<std::string> Descendants::doubt_about_leftovers() const {
  if (!leftover_) return std::nullopt;
  return fmt::format(
      "{} outlived its parent and had to be ended, so what it would have run is not checked; wait for it, or stop it",
      *leftover_);
}

std::string name_of(const Descendant& process, const std::string& program) {
  std::vector<std::string> words = process.command;
  std::error_code error;
  if (!std::filesystem::equivalent(process.executable, program, error) || words.empty())
    return (process.is_fork ? "a fork of " : "") + quoted_command(words);
  if (process.is_fork) return "a fork of the program";
  words.erase(words.begin());
  return "a child process of the program" + (words.empty() ? "" : ", started with " + quoted_command(words));
}

void judge_descendants(std::vector<DescendantResult>& all, const Options& options, const std::string& program) {
  for (DescendantResult& each : all) {
    judge_stage(each, options);
    put_name_into(each.result, name_of(each.process, program));
  }
}

void add_descendant(RunResult& whole, const RunResult& part) {
  whole.in_place ? add_as_explained(*whole.in_place, part) : add_as_symptoms(whole, part);
  add_new(whole.warnings, part.warnings);
  add_assumptions(whole.assumptions, part.assumptions);
  add_assumptions(whole.unchecked, part.unchecked);
  whole.suppressed += part.suppressed;
  whole.order = Hasher().add(whole.order, part.order).value();
  whole.proof.is_deterministic &= part.proof.is_deterministic;
  whole.proof.gap = whole.proof.why_unproved = kSeveralProcesses;

  // `--kernel-name` need only match in one of the processes.
  const auto matches_none = [](const RunResult& each) {
    return each.inconclusive_reason.value_or("").starts_with(kNoLaunchMatches);
  };
  const bool has_match =
      (whole.cost.launches != 0 && !matches_none(whole)) || (part.cost.launches != 0 && !matches_none(part));
  if (matches_none(whole) && (has_match || part.inconclusive_reason)) {
    whole.inconclusive_reason.reset();
    whole.is_unsupported = false;
  }
  if (!whole.inconclusive_reason && !(has_match && matches_none(part))) {
    whole.inconclusive_reason = part.inconclusive_reason;
    whole.is_unsupported = part.is_unsupported || part.out_of_time;
  }
  whole.cost.launches += part.cost.launches;
  whole.cost.steps += part.cost.steps;
  whole.cost.work += part.cost.work;
}

}  // namespace gridlock::sim
