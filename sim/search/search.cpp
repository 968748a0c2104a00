#include "sim/search/search.hpp"

#include <utility>

#include "sim/exhaust/exhaustive.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/sources.hpp"
#include "sim/search/failure.hpp"
#include "sim/search/finding_list.hpp"
#include "sim/search/sampling.hpp"

namespace gridlock::sim {
namespace {

class Search {
 public:
  explicit Search(Target& target) : target_(target), options_(target.options()), attempts_(target) {}

  SearchReport run(const std::optional<Repeat>& only) {
    sample(only);
    const bool is_settled = only || report_.proved || sample_.gave_up;
    if (!is_settled && options_.exhaustive) prove();
    if (!is_settled && is_tiny()) search_briefly();
    if (only && !only->fingerprint.empty()) keep_only(only->fingerprint);
    explain_failures(only);
    if (refusal_) report_.explained.push_back({.finding = *refusal_});
    list_findings();
    report_.seed = options_.seed;
    report_.machine = machine_options_of(options_);
    target_.complete(report_);
    settle_verdict(report_);
    quote_sources(report_, target_.read_source);
    return std::move(report_);
  }

 private:
  void sample(const std::optional<Repeat>& only) {
    const std::optional<Doubt> doubt = target_.watch_over(attempts_.deadline, [&] {
      sample_ = sample_schedules(attempts_, only ? std::optional(only->place) : std::nullopt);
    });
    if (!doubt) return;
    if (doubt->voids_findings) {
      failures_.clear();
      report_.warnings.clear();
      report_.inconclusive_reason.reset();
      sample_.gave_up = true;
    }
    if (!report_.inconclusive_reason) report_.inconclusive_reason = doubt->reason;
  }

  /// Of a repeated run's failures, the one with this fingerprint. If none has it, those of its last epoch that failed.
  void keep_only(const std::string& fingerprint) {
    // Some warnings only echo the other failures.
    if (failures_.size() > 1 && !options_.deny_warnings) report_.warnings.clear();
    for (Failure& failure : failures_) {
      const auto wanted = std::ranges::find_if(failure.news, [&](const Symptom& symptom) {
        return sample_.fingerprints.at(symptom.key).contains(fingerprint);
      });
      if (wanted == failure.news.end()) continue;
      failure.news = {Symptom(*wanted)};
      failures_ = {Failure(failure)};
      return;
    }
    if (!failures_.empty()) failures_ = {Failure(failures_.back())};
  }

  void explain_failures(const std::optional<Repeat>& only) {
    const bool is_spelled_out = only && !(options_.schedule && options_.schedule->lenient);
    FindingList findings(target_, report_);
    for (Failure& failure : failures_) {
      if (!findings.has_news(failure)) continue;
      const bool has_passed_once = !only && !sample_.has_first_failed;
      if (std::optional<std::string> doubt =
              !has_passed_once ? std::nullopt : doubt_about_restart(attempts_, failure)) {
        report_.inconclusive_reason = std::move(doubt);
        continue;
      }
      // The search for a shorter failure may have used up the time.
      const Attempts attempts = target_.budget().shrinks_with_new_timeout ? Attempts(target_) : attempts_;
      if (options_.shrink && !is_spelled_out) shrink_failure(attempts, failure, failure.is_shortest);
      findings.add(attempts, failure, options_.tries_fixes);
    }
  }

  void list_findings() {
    std::ranges::stable_sort(report_.explained, {},
                             [](const Explained& each) { return each.place.last_epoch.value_or(~0ULL); });
    for (Explained& each : report_.explained) {
      add_other_instances(each.finding);
    }
    sim::list_findings(report_, options_);
  }

  /// A fault in a function that two kernels call has a fingerprint in each.
  void add_other_instances(Finding& finding) const {
    for (const auto& [key, fingerprints] : sample_.fingerprints) {
      const auto is_shown = [&](const std::string& each) { return shows(finding, {.fingerprint = each}); };
      if (std::ranges::none_of(fingerprints, is_shown)) continue;
      for (const std::string& each : fingerprints) {
        add_fingerprint(finding, {.fingerprint = each});
      }
    }
  }

  Proof ask_for_proof(std::optional<std::uint64_t> max_states) {
    return target_.prove({.attempts = attempts_,
                          .first_index = report_.schedules,
                          .max_states = max_states,
                          .doubt = report_.inconclusive_reason});
  }

  /// After a sampled failure, it only looks for a shorter one.
  void prove() {
    const bool has_failed = !failures_.empty();
    if (has_failed && failures_.front().attempt.result.proof.is_deterministic) return;
    Proof proof = ask_for_proof(has_failed ? std::optional(kStatesToShorten) : std::nullopt);
    report_.coverage = proof.coverage;
    // A literal schedule with no step has failed before the first launch that synchronizes.
    const bool has_steps = proof.failure && proof.failure->schedule && !proof.failure->schedule->turns.empty();
    add_new(report_.warnings, proof.warnings);
    refusal_ = std::move(proof.refusal);
    if (has_failed && !has_steps) return;
    report_.assumptions.clear();
    add_remarks(report_, proof);
    report_.inconclusive_reason = std::move(proof.why_unproved);
    if (report_.suppressed != 0 && !report_.inconclusive_reason) {
      report_.inconclusive_reason = "something was suppressed, so the search is not a proof";
    }
    report_.proved = !proof.failure && !refusal_ && !report_.inconclusive_reason;
    take(std::move(proof.failure));
  }

  [[nodiscard]] bool is_tiny() const {
    const bool is_default = !options_.exhaustive && !options_.schedules && options_.strategy == Strategy::mixed;
    const bool is_first_of_its_kind = !sample_.is_searched_in_place && target_.budget().share_divisor == 1;
    return is_default && is_first_of_its_kind && sample_.fingerprints.empty() && report_.explained.empty() &&
           report_.schedules > 1 && !report_.inconclusive_reason &&
           sample_.first_steps <= target_.budget().steps_of_a_tiny_run;
  }

  /// A tiny program has few states, so a short search reaches the orders that chance left out. It proves nothing.
  void search_briefly() {
    constexpr std::uint64_t kStatesOfABriefSearch = 10'000;
    Proof proof = ask_for_proof(kStatesOfABriefSearch);
    add_variants(report_.variants, proof.variants);
    take(std::move(proof.failure));
  }

  /// It goes first, so it takes the place of a sampled failure with the same symptoms.
  void take(std::optional<Failure> searched) {
    if (!searched) return;
    Sample alone;
    alone.add_failures(searched->attempt, searched->schedule);
    if (options_.fail_fast) failures_.clear();
    for (Failure& failure : alone.failures) {
      failure.is_shortest = searched->attempt.result.proof.is_shortest;
    }
    failures_.insert(failures_.begin(), alone.failures.begin(), alone.failures.end());
  }

  Target& target_;
  const Options& options_;
  const Attempts attempts_;
  Sample sample_;
  SearchReport& report_ = sample_.report;
  std::vector<Failure>& failures_ = sample_.failures;
  std::optional<Finding> refusal_;
};

}  // namespace

SearchReport search(Target& target) {
  // A schedule that is spelled out may name any block that fits, and schedule 0 would not have started it yet.
  if (target.options().schedule) return replay(target, {.place = {.index = 1}});
  return Search(target).run(std::nullopt);
}

SearchReport replay(Target& target, const Repeat& repeat) {
  return Search(target).run(repeat);
}

}  // namespace gridlock::sim
