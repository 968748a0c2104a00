#include "sim/search/finding_list.hpp"

#include <algorithm>

#include "sim/fix/advice.hpp"

namespace gridlock::sim {
namespace {

/// More would be a rewrite, and a sign that the real fix is of another kind.
constexpr std::size_t kMostEditsToAdvise = 4;

std::set<Location> lines_in_kernel(const Finding& finding) {
  std::set<Location> lines;
  for (const Role& role : finding.roles) {
    if (role.who == "the host" || role.who == "its allocation") continue;
    std::ranges::transform(role.notes, std::inserter(lines, lines.end()), &Note::location);
  }
  return lines;
}

bool share_a_line(const Finding& first, const Finding& second) {
  const std::set<Location> lines = lines_in_kernel(first);
  return std::ranges::any_of(lines_in_kernel(second), [&](const Location& line) { return lines.contains(line); });
}

void fold_into(Finding& kept, const Finding& other) {
  add_fingerprints(kept, other);
  for (const Role& role : other.roles) {
    for (Note note : role.notes) {
      const bool is_side = role.who.starts_with("reader") || role.who.starts_with("writer") || !note.remark.empty();
      const bool is_context = note.text.starts_with("next: ") || note.text.starts_with("before: ");
      if (!is_side || is_context || std::ranges::count(kept.locations, note.location) != 0) continue;
      note.text = "goes wrong by the same fault: " + other.code;
      note.remark.clear();
      if (kept.roles.empty() || kept.roles.back().who != "also") kept.roles.push_back({.who = "also"});
      kept.locations.push_back(note.location);
      kept.roles.back().notes.push_back(std::move(note));
    }
  }
}

}  // namespace

bool FindingList::has_news(Failure& failure) const {
  std::erase_if(failure.news, [this](const Symptom& symptom) { return report_.keys.contains(symptom.key); });
  return !failure.news.empty();
}

Finding* FindingList::finding_with_any_of(const std::set<std::string>& keys) {
  const auto known =
      std::ranges::find_if(keys, [this](const std::string& key) { return finding_of_key_.contains(key); });
  return known != keys.end() ? &report_.explained[finding_of_key_.at(*known)].finding : nullptr;
}

void FindingList::add(const Attempts& attempts, const Failure& failure, bool tries_fixes) {
  Explanation explanation = explain_failure(attempts, failure);
  if (!report_.inconclusive_reason) report_.inconclusive_reason = explanation.doubt;
  if (report_.explained.empty() && explanation.outcome) report_.outcome = *explanation.outcome;
  for (Explained& explained : explanation.findings) {
    std::set<std::string> keys;
    for (const Symptom& symptom : explanation.symptoms) {
      if (shows(explained.finding, symptom)) keys.insert(symptom.key);
    }
    report_.keys.insert(keys.begin(), keys.end());
    Finding* same_fault = finding_with_any_of(keys);
    if (same_fault == nullptr && tries_fixes && explanation.is_repeated) {
      attempts.workers(1).run(
          [&](unsigned /*worker*/) { same_fault = try_fixes(attempts, failure, explanation, keys, explained); });
    }
    if (same_fault != nullptr) {
      fold_into(*same_fault, explained.finding);
      continue;
    }
    for (const std::string& key : keys) {
      finding_of_key_.emplace(key, report_.explained.size());
    }
    explained.is_shortest = failure.is_shortest;
    report_.explained.push_back(std::move(explained));
  }
}

/// Returns an earlier finding whose fix removes this one too, if there is one. The two are then one fault.
Finding* FindingList::try_fixes(const Attempts& attempts, const Failure& failure, const Explanation& explanation,
                                const std::set<std::string>& keys, Explained& explained) {
  Finding& finding = explained.finding;
  const std::vector<Fix> candidates =
      candidate_fixes(finding, explanation.evidence, explained.log.stale_accesses != 0, statements_);
  // The first few findings get the whole budget each.
  constexpr std::uint64_t kFindingsWithWholeBudget = 4;
  const std::uint64_t work = target_.budget().work_to_try_fixes / (1 + (findings_tried_++ / kFindingsWithWholeBudget));
  FixTrials trials(attempts, failure, keys, work);
  for (Tried& earlier : tried_) {
    Finding& other = report_.explained[earlier.finding].finding;
    if (other.kernel != finding.kernel || earlier.confirmed.empty() || !trials.works_widely(earlier.confirmed))
      continue;
    earlier.has_others_folded_in = true;
    return &other;
  }
  for (const Fix& candidate : candidates) {
    const std::optional<Fix> fix = trials.confirmed_part_of(candidate);
    if (!fix || fix->size() > kMostEditsToAdvise) continue;
    if (Finding* const earlier = share_with_earlier_finding(finding, *fix, explanation.evidence)) return earlier;
    advise_confirmed(finding, *fix, explanation.evidence);
    tried_.push_back({.finding = report_.explained.size(), .trials = std::move(trials), .confirmed = *fix});
    return nullptr;
  }
  // With no fix to tell by: a broken protocol hangs under one schedule and races under another, at the same lines.
  for (const Tried& earlier : tried_) {
    if (!earlier.confirmed.empty()) continue;
    Finding& other = report_.explained[earlier.finding].finding;
    if (other.kernel == finding.kernel && other.kind != finding.kind && share_a_line(other, finding)) return &other;
  }
  if (const std::optional<std::string_view> obstacle = trials.obstacle(); obstacle && !candidates.empty()) {
    advise_untried(finding, *obstacle);
  } else if (!candidates.empty()) {
    advise_what_is_known(finding, explanation.evidence, candidates.size());
  }
  tried_.push_back({.finding = report_.explained.size(), .trials = std::move(trials)});
  return nullptr;
}

/// A hang suggests no fix by itself, but may go away with the race that another schedule shows. And a barrier one line
/// further down may remove two races.
Finding* FindingList::share_with_earlier_finding(const Finding& finding, const Fix& fix, const Evidence& evidence) {
  for (Tried& earlier : tried_) {
    Finding& other = report_.explained[earlier.finding].finding;
    if (other.kernel != finding.kernel || earlier.has_others_folded_in || !earlier.trials.works_widely(fix)) continue;
    advise_confirmed(other, fix, evidence);
    earlier.confirmed = fix;
    earlier.has_others_folded_in = true;
    return &other;
  }
  return nullptr;
}

}  // namespace gridlock::sim
