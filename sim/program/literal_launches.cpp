#include "sim/program/literal_launches.hpp"

#include <fmt/core.h>

#include "sim/base/unsupported.hpp"
#include "sim/ptx/lane_automata.hpp"

namespace gridlock::sim {
namespace {

Schedule in_epoch(Schedule schedule, std::uint64_t epoch) {
  for (Turn& turn : schedule.turns) {
    turn.epoch = static_cast<unsigned>(epoch);
  }
  return schedule;
}

}  // namespace

/// With the chain of dependent launches that may overlap it.
bool LiteralLaunches::a_ready_kernel_synchronizes() {
  for (WorkId id : device_.queue.ready()) {
    for (; id != 0 && std::holds_alternative<work::Kernel>(device_.queue.at(id).work);
         id = device_.queue.dependent_of(id)) {
      if (device_.modules.program(std::get<work::Kernel>(device_.queue.at(id).work).kernel).synchronizes) return true;
    }
  }
  return false;
}

void LiteralLaunches::start_ready_kernels() {
  device_.finish_markers();
  device_.begin_epoch_if_all_is_ordered();
  if (!device_.state().grids.empty()) refuse_overlap();
  device_.begin_epoch(Lanes::alone);
  // A dependent launch joins the state at once, and the engine holds its blocks back.
  while (!device_.queue.ready().empty()) {
    const WorkId id = *device_.queue.ready().begin();
    const auto* kernel = std::get_if<work::Kernel>(&device_.queue.at(id).work);
    if (kernel == nullptr) refuse_overlap();
    runs_ahead_of_host_ |= !device_.queue.is_awaited(id, device_.host.current);
    launches_.start(id, *kernel);
    device_.queue.let_dependent_start(id);
  }
  if (std::ranges::any_of(device_.state().grids, &Grid::stays_converged)) {
    refuse_search("a kernel with tiles wider than a warp");
  }
  if (device_.options.progress == ProgressModel::fair) blocks_.lift_limits();
  if (!blocks_.all_blocks_fit()) blocks_.learn_capacities();
  if (device_.epoch->running.size() > 1 && !blocks_.all_blocks_fit()) {
    refuse_search("kernels that may overlap and do not all fit on the device at once");
  }
}

void LiteralLaunches::run_ready_kernels() {
  start_ready_kernels();
  const std::vector<Turn>& settled = device_.options.schedule->turns;  // NOLINT(bugprone-unchecked-optional-access)
  const bool is_settled = !request_.search || (!settled.empty() && settled.back().epoch >= device_.queue.epoch());
  const bool must_fail = !is_settled && search_launches();
  for (const auto& [index, running] : device_.epoch->running) {
    while (device_.state().grids[index].has_room()) {
      device_.epoch->driver->start_block(index);
    }
  }
  device_.epoch->driver->note_new_blocks();
  while (!device_.state().runnable.empty()) {
    if (const std::optional<Ending> ending = runner_.step()) throw RunEnds{*ending};
  }
  if (!device_.state().finished()) throw RunEnds{Ending::stuck};
  launches_.finish_those_that_are_over();
  if (must_fail) throw Unsupported("the search found a failure that did not recur when its schedule was followed");
  device_.finish_markers();
}

ExhaustiveSettings LiteralLaunches::search_settings() const {
  // Each state of a large launch costs as much as many of a small one.
  constexpr std::uint64_t kThreadsOfASmallLaunch = 64;
  ExhaustiveSettings settings{.symmetry = device_.options.symmetry,
                              .deny_warnings = device_.options.deny_warnings,
                              .max_memory_bytes = device_.options.max_memory_bytes,
                              .max_steps = runner_.max_steps()};
  settings.should_stop = [this](const Coverage& coverage) {
    return (request_.watch && request_.watch({record_.proof().coverage.states + coverage.states, coverage.depth})) ||
           runner_.is_late();
  };
  if (request_.search && request_.search->max_states) {
    const std::uint64_t left =
        *request_.search->max_states - std::min(*request_.search->max_states, record_.proof().coverage.states);
    settings.max_states = left / (1 + (device_.epoch->threads / kThreadsOfASmallLaunch));
  }
  return settings;
}

/// Leaves the driver set to follow the failure, or else the first outcome. Returns whether it is a failure.
bool LiteralLaunches::search_launches() {
  if (device_.host.has_had_several_users()) refuse_search("a program whose host uses the device from several threads");
  ptx::LaneAutomata automata(device_.surroundings, device_.interpreter.grids());
  SearchedLaunch searched;
  ExhaustiveSettings settings = search_settings();
  settings.accepts = [&](const State& /*finished*/, const std::function<Schedule()>& schedule) {
    if (device_.services.looks_at_results || searched.outcomes.empty()) {
      searched.outcomes.push_back(in_epoch(schedule(), device_.queue.epoch()));
    }
    return true;
  };
  ExhaustiveResult result = search_exhaustively(device_.state(), device_.epoch->run.checker, automata, settings);
  device_.cover.add(automata.tally().cover);
  note_search(result);

  const bool has_failed = result.end == ExhaustiveResult::End::failed;
  if (has_failed) {
    record_.proof().is_shortest = result.is_shortest && device_.launches == device_.epoch->running.size() &&
                                  (searched.outcomes.empty() || !device_.services.looks_at_results);
    searched.outcomes = {in_epoch(std::move(result.failure), device_.queue.epoch())};
  }
  if (searched.outcomes.empty()) throw Unsupported("the search found neither a failure nor a run that ends");
  for (Schedule& warned : result.warned) {
    searched.warned.push_back(in_epoch(std::move(warned), device_.queue.epoch()));
  }
  scheduling_.follow(searched.outcomes.front());
  record_.proof().searched.push_back(std::move(searched));
  return has_failed;
}

/// Ends the run if the search was cut short.
void LiteralLaunches::note_search(const ExhaustiveResult& result) {
  using End = ExhaustiveResult::End;
  const bool is_complete = result.end == End::complete;
  record_.proof().coverage = {
      .states = record_.proof().coverage.states + result.coverage.states,
      .depth = std::max(is_complete ? record_.proof().coverage.depth : 0, result.coverage.depth)};
  if (result.hangs && runs_ahead_of_host_) {
    refuse_search("a kernel that the host does not wait for yet, and that may wait for later work");
  }
  const std::optional<std::string> reason = result.end == End::failed ? std::nullopt : why_unproved(result);
  if (!reason) return;
  const std::string named =
      fmt::format("{}: {}", record_.legend.grid_name(device_.epoch->running.begin()->first), *reason);
  record_.proof().out_of_memory = result.end == End::out_of_memory;
  if (!is_complete) throw Unsupported(named);
  if (!record_.proof().why_unproved) record_.proof().why_unproved = named;
}

}  // namespace gridlock::sim
