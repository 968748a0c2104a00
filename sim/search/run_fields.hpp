// How a RunRequest and a RunResult cross to another process. Each stops compiling when its struct gains a field.
#pragma once

#include "sim/base/serialization.hpp"
#include "sim/search/run_result.hpp"

namespace gridlock {

GRIDLOCK_SERIALIZE(Location, file, line)
GRIDLOCK_SERIALIZE(Frame, location, source)
GRIDLOCK_SERIALIZE(Note, location, source, text, remark, callees, callers)
GRIDLOCK_SERIALIZE(Role, who, notes)
GRIDLOCK_SERIALIZE(Link, from, to, holds, reason)
GRIDLOCK_SERIALIZE(Finding, kind, code, message, fix, locations, roles, why, links, relies_on, kernel, schedule,
                   fix_confirmed, fingerprint, more_fingerprints)
GRIDLOCK_SERIALIZE(Picture::Source, file, text)
GRIDLOCK_SERIALIZE(Picture, scene, sources)
GRIDLOCK_SERIALIZE(Suppression, kind, file, line)
GRIDLOCK_SERIALIZE(Coverage, states, depth)

template <class Archive>
void save(Archive& archive, const Schedule& schedule) {
  archive(to_string(schedule), schedule.lenient);
}

template <class Archive>
void load(Archive& archive, Schedule& schedule) {
  std::string text;
  archive(text);
  schedule = Schedule::parse(text);
  archive(schedule.lenient);
}

template <class Archive>
void serialize(Archive& archive, Options& options) {
  auto& [schedules, seed, strategy, schedule, invariant, jobs, max_steps, timeout, device, resident_blocks, stack_bytes,
         shrink, steps, deny_warnings, on_progress, suppressions, memory, progress, block_order, exhaustive, symmetry,
         max_memory_bytes, on_coverage, picture, should_stop, fail_fast, tries_fixes, baseline, kernel_name,
         launch_count, gpus] = options;
  archive(seed, strategy, schedule, max_steps, timeout, device, resident_blocks, steps, deny_warnings, suppressions,
          memory, progress, block_order, exhaustive, symmetry, max_memory_bytes, picture, fail_fast, baseline,
          kernel_name, launch_count, gpus);
}

namespace sim {

GRIDLOCK_SERIALIZE(SchedulePlace, index, expected_steps, first_epoch, last_epoch)
GRIDLOCK_SERIALIZE(Focus, epoch, sites)
GRIDLOCK_SERIALIZE(LaunchSearch, max_states)
GRIDLOCK_SERIALIZE(SearchInPlace, schedules, jobs, shrink, tries_fixes, is_the_only_run)
GRIDLOCK_SERIALIZE(SourceStatement, file, first_line, last_line, first_line_of_block, last_line_of_block, repeats,
                   can_be_followed, lacks_braces)
GRIDLOCK_SERIALIZE(Edit, change, placement, statement, scope, region, is_of_floats)
GRIDLOCK_SERIALIZE(Key, low, high)
GRIDLOCK_SERIALIZE(Symptom, kind, key, fingerprint, follows_another, focus)
GRIDLOCK_SERIALIZE(Witness, act, lines, scope, is_uniform)
GRIDLOCK_SERIALIZE(RaceEvidence, fingerprint, sides, apart, is_in_one_warp, is_across_domains, region, is_of_floats,
                   is_in_global_memory, calls)
GRIDLOCK_SERIALIZE(Evidence, races, synchronization, widest_scope, is_of_ptx, language)
GRIDLOCK_SERIALIZE(LoggedAccess, thread, location, writes, who, note)
GRIDLOCK_SERIALIZE(Explained, finding, place, log, is_shortest)
GRIDLOCK_SERIALIZE(Variant, results, place, schedule)
GRIDLOCK_SERIALIZE(SearchedInPlace, is_enough, schedules, explained, keys)
GRIDLOCK_SERIALIZE(RunCost, launches, steps, work)
GRIDLOCK_SERIALIZE(RunLog, schedule, followed, preemptions, operations, stale_accesses, work, step_lines, picture,
                   strong_accesses)
GRIDLOCK_SERIALIZE(FailureClues, can_be_shrunk, is_of_results, evidence, staleness, unwritten_copy)
GRIDLOCK_SERIALIZE(SearchedLaunch, outcomes, warned)
GRIDLOCK_SERIALIZE(ProofProgress, is_deterministic, gap, searched, coverage, why_unproved, out_of_memory, is_shortest)

template <class Archive>
void serialize(Archive& archive, RunRequest& request) {
  auto& [options, place, logs_schedule, wants_outcome, explains, explains_staleness, focus, search, in_place, edits,
         first_fingerprint, logs_order, captures_launches, worker, is_unwanted, watch] = request;
  archive(options, place, logs_schedule, wants_outcome, explains, explains_staleness, focus, search, in_place, edits,
          first_fingerprint, logs_order, captures_launches);
}

template <class Archive>
void serialize(Archive& archive, RunResult& result) {
  auto& [symptoms, findings, warnings, assumptions, suppressed, unchecked, variants, in_place, results,
         inconclusive_reason, bad_input, out_of_time, pending, is_unsupported, order, outcome, cost, log, clues, proof,
         captured_launches] = result;
  archive(symptoms, findings, warnings, assumptions, suppressed, unchecked, variants, in_place, results,
          inconclusive_reason, bad_input, out_of_time, pending, is_unsupported, order, cost, log, clues, proof,
          captured_launches);
}

}  // namespace sim
}  // namespace gridlock
