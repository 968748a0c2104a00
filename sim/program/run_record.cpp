#include "sim/program/run_record.hpp"

#include <fmt/core.h>

#include "sim/picture/picture.hpp"
#include "sim/program/epoch_results.hpp"
#include "sim/program/unwritten_bytes.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/consequences.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/reliance.hpp"
#include "sim/report/stale.hpp"
#include "sim/report/steps.hpp"
#include "sim/report/suppressions.hpp"
#include "sim/search/attempts.hpp"

namespace gridlock::sim {
namespace {

// In units of one instruction for a warp, which is about 100 ns in a schedule that interleaves much.
constexpr std::uint64_t kWorkOfAProcess = 20'000;
constexpr std::uint64_t kWorkOfASnapshot = 10'000;
constexpr std::uint64_t kWorkOfALaunch = 200;
constexpr std::uint64_t kWorkOfAThread = 10;
constexpr std::uint64_t kWorkOfAStep = 10;
constexpr std::uint64_t kWorkOfAnAccess = 3;
constexpr std::uint64_t kPtxBytesAsOneUnit = 2;

Focus focus_on(const Run& run, std::uint64_t epoch) {
  Focus focus{.epoch = epoch};
  for (const Race& race : run.checker.races()) {
    focus.sites.insert(focus.sites.end(), {race.earlier.site, race.later.site});
  }
  return focus;
}

bool spins_on_global_memory(const State& state) {
  const auto is_global = [](const Reading& reading) { return !reading.address.is_shared(); };
  return std::ranges::any_of(state.threads, [&](const Thread& thread) {
    return thread.status == Status::parked && std::ranges::any_of(thread.spin.readings(), is_global);
  });
}

void add_steps(const Context& context, std::vector<std::string>& lines) {
  for (unsigned grid = 0; grid < context.run.state.grids.size(); ++grid) {
    const unsigned first = context.run.state.grids[grid].first_block;
    lines.push_back(context.legend.grid_name(grid) + (first != 0 ? fmt::format(", from b{} on", first) : ""));
  }
  std::ranges::move(steps_of(context), std::back_inserter(lines));
}

/// Of a run with no failure, the epoch with the most events is drawn. A copy by the host has none that matter.
void draw_if_busiest(const Context& context, RunResult& result, std::size_t& events_drawn) {
  const std::size_t events = context.run.history.events.size();
  if (events <= events_drawn) return;
  events_drawn = events;
  result.log.picture = picture_of(context, {});
}

/// Whether ready work is a launch whose kernel before it still runs.
bool is_held_dependent(const WorkQueue& queue, WorkId id) {
  const auto* kernel = std::get_if<work::Kernel>(&queue.at(id).work);
  return kernel != nullptr && kernel->may_overlap != 0 && !queue.at(kernel->may_overlap).is_done;
}

RunCost since(const RunCost& before, const RunCost& now) {
  return {
      .launches = now.launches - before.launches, .steps = now.steps - before.steps, .work = now.work - before.work};
}

std::uint64_t work_of(const Epoch& epoch) {
  const State& state = epoch.run.state;
  return (kWorkOfAThread * epoch.threads) + (kWorkOfAnAccess * (state.plain_accesses + state.warp_accesses));
}

void append_log(RunLog& whole, RunLog epoch) {
  append_epoch(whole.schedule, epoch.schedule);
  whole.preemptions += epoch.preemptions;
  whole.operations += epoch.operations;
  whole.stale_accesses += epoch.stale_accesses;
  if (whole.step_lines.size() < History::kMaxEvents)
    std::ranges::move(epoch.step_lines, std::back_inserter(whole.step_lines));
  if (whole.strong_accesses.size() < kMostLoggedAccesses)
    std::ranges::move(epoch.strong_accesses, std::back_inserter(whole.strong_accesses));
  if (!epoch.picture.scene.empty()) whole.picture = std::move(epoch.picture);
}

void append_result(RunResult& whole, RunResult epoch) {
  for (Symptom& symptom : epoch.symptoms) {
    const auto is_same = [&](const Symptom& known) {
      return known.fingerprint == symptom.fingerprint && known.follows_another == symptom.follows_another;
    };
    if (std::ranges::none_of(whole.symptoms, is_same)) whole.symptoms.push_back(std::move(symptom));
  }
  std::ranges::move(epoch.findings, std::back_inserter(whole.findings));
  add_new(whole.warnings, epoch.warnings);
  add_assumptions(whole.unchecked, epoch.unchecked);
  whole.suppressed += epoch.suppressed;
  whole.results = epoch.results;
  if (!whole.inconclusive_reason) whole.inconclusive_reason = std::move(epoch.inconclusive_reason);
  whole.order = Hasher().add(whole.order, epoch.order).value();
  append_log(whole.log, std::move(epoch.log));
  if (epoch.clues.staleness) whole.clues.staleness = std::move(epoch.clues.staleness);
  if (epoch.clues.evidence.is_of_ptx) whole.clues.evidence = std::move(epoch.clues.evidence);
  whole.proof.is_deterministic &= epoch.proof.is_deterministic;
  if (!whole.proof.why_unproved) whole.proof.why_unproved = std::move(epoch.proof.why_unproved);
}

}  // namespace

RunCost RunRecord::cost() const {
  const std::uint64_t steps = device_.state().steps;
  return {.launches = device_.launches + device_.computations,
          .steps = steps,
          .work = work_of_earlier_epochs_ + (device_.epoch->is_recorded ? 0 : work_of(*device_.epoch)) + device_.work +
                  (kWorkOfAStep * steps) + device_.interpreter.tally().steps + (kWorkOfALaunch * device_.launches)};
}

void RunRecord::leave_out_consequences(RunResult& epoch) const {
  const Epoch& current = *device_.epoch;
  const auto is_checked = [&](const auto& running) { return current.launched[running.first].is_checked; };
  const bool has_stopped_unchecked = current.run.cannot_finish() && std::ranges::none_of(current.running, is_checked);
  const bool has_bad_data = !epoch.symptoms.empty() && uses_spoiled_memory(device_);
  for (Symptom& symptom : epoch.symptoms) {
    symptom.follows_another |= has_stopped_unchecked && symptom.kind == FindingClass::hang;
    if (symptom.follows_another || !has_bad_data || !depends_on_data(symptom.kind)) continue;
    symptom.follows_another = true;
    epoch.unchecked = {fmt::format(
        "{} uses the results of a faulty launch and has a fault too, which is left out until the first is fixed",
        legend.grid_name(0))};
  }
  if (has_stopped_unchecked && !current.running.empty()) {
    epoch.inconclusive_reason =
        fmt::format("{} is not checked, but it hangs or faults, so later launches may lack its results",
                    legend.grid_name(current.running.begin()->first));
  } else if (current.run.cannot_finish() && !epoch.fails() && !has_bad_data) {
    epoch.unchecked = {std::string(kStoppedAtKnownFault)};
  }
}

void RunRecord::add_failures(const Context& context, RunResult& epoch) const {
  const Run& run = context.run;
  epoch.add_symptoms(context, request_);
  leave_out_consequences(epoch);
  const Focus focus = focus_on(run, device_.queue.epoch());
  for (Symptom& symptom : epoch.symptoms) {
    symptom.focus = focus;
  }
  const auto is_new = [this](const Symptom& symptom) {
    return !symptom.follows_another && std::ranges::count(so_far_.symptoms, symptom.key, &Symptom::key) == 0;
  };
  const bool needs_words = request_.focus ? request_.focus->epoch == focus.epoch
                                          : !device_.is_snapshot && std::ranges::any_of(epoch.symptoms, is_new);
  if (!needs_words) return;
  epoch.put_into_words(context, request_);
  if (epoch.findings.empty()) return;
  add_failed_malloc(epoch.findings.front());
  if (run.hangs()) add_unstarted_work(epoch.findings.front());
  if (device_.options.picture) epoch.log.picture = picture_of(context, epoch.findings);
}

RunResult RunRecord::result_of_epoch(std::size_t& events_drawn) const {
  const Run& run = device_.epoch->run;
  const Context context{legend, run};
  RunResult epoch{.suppressed = run.checker.suppressed(),
                  .inconclusive_reason = doubt_about_races(context),
                  .order = device_.epoch->driver->order(),
                  .cost = since(cost_before_epoch_, cost())};
  epoch.cost.work += kWorkOfASnapshot;
  add_failures(context, epoch);
  if (device_.options.steps) add_steps(context, epoch.log.step_lines);
  if (device_.options.picture && !request_.focus && !run.failed()) draw_if_busiest(context, epoch, events_drawn);
  if (request_.explains_staleness && run.history.stale_accesses != 0 && !run.failed()) {
    epoch.clues.staleness = stale_accesses_of(context);
    epoch.clues.evidence = evidence_of(context);
  }
  if (scheduling_.epoch_is_scheduled()) {
    epoch.log.schedule = run.history.schedule;
    epoch.log.preemptions = run.history.preemptions;
    epoch.log.operations = run.history.operations;
    epoch.log.stale_accesses = run.history.stale_accesses;
  } else if (device_.policy.is_literal && (run.state.cover.may_vary || !run.checker.races().empty())) {
    epoch.proof.why_unproved = "work that was not searched has a race that is only a warning, so its results may vary";
  }
  const bool may_vary =
      run.state.cover.may_vary || device_.epoch->cover.may_vary || device_.interpreter.tally().cover.may_vary;
  epoch.proof.is_deterministic = !may_vary && !run.has_races_or_faults() && run.checker.suppressed() == 0;
  if (device_.is_snapshot && epoch.symptoms.empty() && run.ending == Ending::finished)
    epoch.results = key_of_results(device_);
  return epoch;
}

RunResult RunRecord::add_epoch() {
  RunResult epoch = result_of_epoch(events_drawn_);
  const bool is_unfinished = !device_.epoch->running.empty();
  if (epoch.fails() || (is_unfinished && epoch.inconclusive_reason) || uses_spoiled_memory(device_))
    spoil_results(device_);
  work_of_earlier_epochs_ += work_of(*device_.epoch);
  device_.epoch->is_recorded = true;
  cost_before_epoch_ = cost();
  RunResult without_log = epoch;
  without_log.log = {};
  append_result(so_far_, std::move(epoch));
  return without_log;
}

void RunRecord::add_ending(std::optional<std::string> unsupported) {
  const Run& run = device_.epoch->run;
  const Context context{legend, run};
  if (unsupported) {
    so_far_.inconclusive_reason = std::move(unsupported);
    so_far_.is_unsupported = true;
  }
  if (!so_far_.inconclusive_reason) so_far_.inconclusive_reason = inconclusive_reason(context, device_.options);
  so_far_.out_of_time |= run.ending == Ending::out_of_time;
  if (run.ending == Ending::out_of_time && so_far_.pending.empty()) so_far_.pending = what_is_pending(context);
}

void RunRecord::add_search(RunResult search) {
  SearchedInPlace& all = in_place();
  const std::uint64_t suppressed = so_far_.suppressed;
  add_remarks(so_far_, search);
  so_far_.suppressed = std::max<std::uint64_t>(suppressed, search.suppressed != 0 ? 1 : 0);
  if (!so_far_.inconclusive_reason) so_far_.inconclusive_reason = std::move(search.inconclusive_reason);
  if (search.out_of_time && !std::exchange(so_far_.out_of_time, true)) so_far_.pending = std::move(search.pending);
  if (!search.in_place) return;
  all.schedules = std::max(all.schedules, search.in_place->schedules);
  all.keys.merge(search.in_place->keys);
  for (Explained& found : search.in_place->explained) {
    const auto same = std::ranges::find_if(all.explained, [&](const Explained& known) {
      return shows(found.finding, {.fingerprint = known.finding.fingerprint});
    });
    if (same != all.explained.end()) {
      add_fingerprints(same->finding, found.finding);
    } else {
      all.explained.push_back(std::move(found));
    }
  }
}

void RunRecord::forget_earlier_epochs() {
  so_far_ = {.proof = {.is_deterministic = true}};
  cost_forgotten_ = cost_before_epoch_;
}

std::set<std::string> RunRecord::known_keys() const {
  std::set<std::string> keys = so_far_.in_place ? so_far_.in_place->keys : std::set<std::string>();
  for (const Symptom& symptom : so_far_.symptoms) {
    const bool is_of_this_epoch = symptom.focus && symptom.focus->epoch == device_.queue.epoch();
    if (!symptom.follows_another && !is_of_this_epoch) keys.insert(symptom.key);
  }
  return keys;
}

void RunRecord::add_unstarted_work(Finding& hang) const {
  if (device_.queue.ready().empty()) return;
  const WorkId first = *device_.queue.ready().begin();
  const bool is_dependent = is_held_dependent(device_.queue, first);
  if (is_dependent && !spins_on_global_memory(device_.epoch->run.state)) return;
  Role role{.who = fmt::format("not started: {}, which CUDA may keep waiting until this kernel ends",
                               is_dependent ? "the dependent launch" : "work in another stream")};
  add_note(role.notes, device_.queue.at(first).call, "queues it");
  hang.roles.push_back(std::move(role));
  const Guarantee overlap = is_dependent ? Guarantee::dependent_launch_overlaps : Guarantee::streams_overlap;
  hang.fix += fmt::format("; if it waits for that work, {}", guarantee_wording(overlap).fix);
  if (!hang.relies_on) hang.relies_on = overlap;
  hang = with_locations(std::move(hang));
}

void RunRecord::add_failed_malloc(Finding& finding) const {
  const std::optional<HostCall>& failed_malloc = heap_.failed_malloc();
  if (!failed_malloc || finding.kind == FindingClass::race) return;
  Role role{.who = fmt::format("the device heap of {} ran out", counted(heap_.limit(), "byte"))};
  add_note(role.notes, *failed_malloc, "returns null");
  finding.roles.push_back(std::move(role));
  finding.fix = fmt::format(
      "test what `malloc` or `new` returns, and raise `cudaLimitMallocHeapSize` before the first launch; or else {}",
      finding.fix);
  finding = with_locations(std::move(finding));
}

void RunRecord::add_unwritten_bytes(const Bytes& source, std::span<std::byte> copy, const HostCall& call) {
  const UnwrittenBytes bytes = poison(source, device_.state().global.undefined, copy, device_.options.seed);
  device_.cover.add(kUnwrittenBytes);
  // Finding lines is slow, and a copy in a loop is one fault.
  if (has_warned_of_unwritten_bytes_ || (so_far_.clues.unwritten_copy && bytes.looks_like_padding)) return;
  so_far_.clues.unwritten_copy = unwritten_copy_finding(bytes, call, device_.memory.at(source.address.region), legend);
  has_warned_of_unwritten_bytes_ = !bytes.looks_like_padding;
  if (has_warned_of_unwritten_bytes_) add_warning(*so_far_.clues.unwritten_copy);
}

void RunRecord::add_finding(Finding finding) {
  so_far_.add_finding(std::move(finding), device_.options);
}

void RunRecord::add_warning(Finding warning) {
  if (is_suppressed(device_.options.suppressions, warning.code, warning.locations)) {
    ++so_far_.suppressed;
  } else {
    so_far_.add_warning(std::move(warning), device_.options);
  }
}

void RunRecord::withdraw_warning(std::string_view code, const std::vector<Location>& locations) {
  const std::string key = symptom_of(Finding{.code = std::string(code), .locations = locations}).key;
  std::erase_if(so_far_.symptoms, [&](const Symptom& each) { return each.key == key; });
  std::erase_if(so_far_.warnings,
                [&](const Finding& each) { return each.code == code && each.locations == locations; });
}

std::size_t RunRecord::news_mark() const {
  const std::size_t explained = so_far_.in_place ? so_far_.in_place->explained.size() : 0;
  return so_far_.warnings.size() + so_far_.symptoms.size() + explained +
         (device_.epoch->run.has_races_or_faults() ? 1 : 0);
}

RunResult RunRecord::result() const {
  RunResult result = so_far_;
  std::size_t events_drawn = events_drawn_;
  if (!device_.epoch->is_recorded && !device_.state().grids.empty())
    append_result(result, result_of_epoch(events_drawn));
  result.cost = since(cost_forgotten_, cost());
  result.cost.work +=
      device_.is_snapshot ? kWorkOfASnapshot : kWorkOfAProcess + (device_.modules.bytes_read() / kPtxBytesAsOneUnit);
  result.log.work = result.cost.work;
  if (const std::optional<std::string> left_out = filter.left_out();
      left_out && !device_.is_snapshot && !request_.place.last_epoch)
    result.unchecked.push_back(*left_out);
  if (device_.has_closed_epoch_early) {
    result.unchecked.emplace_back(
        "host threads went for many launches without synchronizing, so races between launches that far apart are left "
        "out");
  }
  if (filter.has_admitted_none() && !result.inconclusive_reason) {
    result.inconclusive_reason = kNoLaunchMatches;
    result.is_unsupported = true;
  }
  const Cover all = whole_cover();
  result.proof.is_deterministic &= !all.may_vary;
  if (all.gap != nullptr) result.proof.gap = all.gap;
  result.assumptions = assumptions(result);
  result.log.schedule.literal = request_.options.schedule && request_.options.schedule->literal;
  if (request_.logs_schedule) result.log.schedule.host_calls = scheduling_.host_calls();
  if (request_.logs_schedule) result.log.followed = scheduling_.followed();
  if (request_.search && !result.proof.why_unproved) result.proof.why_unproved = result.proof.gap;
  return result;
}

Cover RunRecord::whole_cover() const {
  Cover all = device_.cover;
  all.add(device_.epoch->run.state.cover);
  all.add(device_.interpreter.tally().cover);
  all.add(device_.modules.cover());
  if (device_.has_closed_epoch_early) all.add(kSeveralHostThreads);
  if (filter.left_out()) all.add(kUncheckedLaunches);
  return all;
}

std::vector<std::string> RunRecord::assumptions(const RunResult& result) const {
  std::vector<std::string> lines = device_.modules.assumptions();
  const auto assume = [&](bool holds, std::string text) {
    if (holds) lines.push_back(std::move(text));
  };
  const unsigned gpus = device_.options.gpus;
  lines.push_back(
      gpus == 1 ? fmt::format("the device is one {}", device_.limits.name)
                : fmt::format("there are {} devices, each an {}; no real GPUs have confirmed the rules between them",
                              gpus, device_.limits.name));
  if (const std::optional<unsigned> most = device_.options.resident_blocks) {
    lines.push_back(fmt::format("the device holds at most {} at once{}", counted(*most, "block"),
                                device_.largest_cluster > *most ? ", or else one cluster" : ""));
  }
  std::ranges::move(
      assumptions_of(device_.options,
                     result.proof.is_deterministic && !request_.search ? Code::deterministic_ptx : Code::ptx),
      std::back_inserter(lines));
  if (result.clues.unwritten_copy) {
    lines.push_back(fmt::format("the host does not use the uninitialised bytes that it copied: {}",
                                result.clues.unwritten_copy->message));
  }
  assume(device_.kept_lanes_together,
         "in a kernel with cooperative groups tiles wider than a warp, lanes diverge only when they must, because such "
         "tiles rely on that");
  assume(device_.interpreter.tally().read_time,
         "time is simulated, and jumps ahead only when no thread makes progress");
  assume(request_.search && device_.services.looks_at_results,
         "the host code behaves the same whenever the device gives it the same results");
  // A sampled run of a program that varies is no proof in any case.
  if (result.proof.gap && result.proof.is_deterministic && !result.clues.unwritten_copy) {
    lines.push_back(fmt::format("it does not matter that {}", *result.proof.gap));
  }
  return lines;
}

}  // namespace gridlock::sim
