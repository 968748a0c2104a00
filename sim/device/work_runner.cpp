#include "sim/device/work_runner.hpp"

#include <algorithm>

#include "sim/check/subject.hpp"
#include "sim/device/transfer.hpp"

namespace gridlock::sim {
namespace {

/// After this many steps with no block coming or going, a lazy schedule starts more, which the rest may be waiting for.
constexpr std::uint64_t kStepsWithoutTurnover = 16384;

}  // namespace

bool WorkRunner::run_until_done(std::span<const WorkId> awaited, Host host) {
  const bool waits = host == Host::waits || host == Host::waits_beside_others;
  device_.queue.mark_wanted(awaited);
  if (waits) device_.queue.mark_awaited(awaited, device_.host.current);
  awaited_ = awaited;
  done_ = 0;
  host_ = host;
  first_step_ = device_.state().steps;
  host_waits_for_all_ =
      waits && device_.host.has_at_most_one_running() && device_.queue.is_all_awaited(device_.host.current);
  // A kernel that is still running may have been waiting for the host, or for what the host has queued since.
  began_with_running_work_ = !device_.epoch->running.empty();
  if (began_with_running_work_) device_.state().wake_parked();
  const bool is_done = go_on();
  host_waits_for_all_ = false;
  return is_done;
}

bool WorkRunner::go_on() {
  while (done_ < awaited_.size()) {
    if (device_.queue.is_done(awaited_[done_])) {
      ++done_;
    } else if (const std::optional<Ending> ending = run_some()) {
      if (host_may_end(*ending)) return false;
      if (host_ == Host::polls || !device_.supervisor.gives_up_kernels(*ending)) throw RunEnds{*ending};
      launches_.give_up_those_that_run();
    } else if (std::exchange(is_paused_, false)) {
      return false;
    }
  }
  if (device_.epoch->run.checker.ends_the_run()) throw RunEnds{Ending::cut_short};
  if (host_ != Host::goes_on && host_ != Host::polls) tell_host();
  return true;
}

void WorkRunner::tell_host() {
  device_.queue.mark_awaited(awaited_, device_.host.current);
  for (const WorkId id : awaited_) {
    if (id != 0) device_.host.caller().clock.join(device_.queue.clock_at_end(id));
  }
  if (device_.host.caller().clock.seen.root() != nullptr) device_.host.note_knowledge();
  if (device_.host.has_at_most_one_running()) device_.queue.forget_awaited(device_.host.current);
  if (!device_.policy.is_literal) device_.begin_epoch_if_all_is_ordered();
}

/// Whether the device only seems unable to go on, since the host has yet to do its part.
bool WorkRunner::host_may_end(Ending ending) const {
  if (ending != Ending::stuck && ending != Ending::starved && ending != Ending::livelock) return false;
  if (host_ == Host::goes_on || (unfinished_functions_ != 0 && device_.epoch->running.empty())) return true;
  if (device_.epoch->run.checker.failed() && !spins_on_host_memory()) return false;
  if (host_ == Host::polls) return true;
  if (host_ == Host::waits && unfinished_functions_ == 0) return false;
  return ending == Ending::livelock ? device_.memory.is_shared_with_host() : spins_on_host_memory();
}

/// For kernels that have run for long with no block coming or going. They may be polling the host's memory.
bool WorkRunner::pauses_for_host() {
  const bool is_alone = host_ == Host::waits && unfinished_functions_ == 0;
  is_paused_ = !is_alone && device_.memory.is_shared_with_host() && device_.state().cover.may_vary;
  if (is_paused_) device_.epoch->steps_beside_host += device_.state().steps - first_step_;
  return is_paused_;
}

std::optional<WorkRunner::HostFunction> WorkRunner::take_host_function() {
  if (due_functions_.empty()) return std::nullopt;
  const HostFunction function = due_functions_.front();
  due_functions_.pop_front();
  return function;
}

void WorkRunner::finish(const HostFunction& function) {
  device_.queue.finish(function.work, device_.host.at(function.actor).past(), device_.surroundings.time.nanoseconds());
  device_.host.remove(function.actor);
  --unfinished_functions_;
}

void WorkRunner::announce_epoch() {
  const std::set<WorkId>& ready = device_.queue.ready();
  if (!device_.epoch->running.empty() || ready.empty() || device_.policy.is_literal) return;
  const Queued& first = device_.queue.at(*ready.begin());
  if (ready.size() == 1 && first.is_wanted && !std::holds_alternative<work::Kernel>(first.work)) return;
  device_.begin_epoch_if_all_is_ordered();
  if (device_.state().grids.empty()) device_.supervisor.on_epoch_start();
}

/// Starts some work, or else steps until a block exits or more work is ready. Says why the run must end, if it must.
std::optional<Ending> WorkRunner::run_some() {
  announce_epoch();
  const std::vector<unsigned> predecessors = launches_.grids_holding_dependents();
  if (launches_.let_dependents_start(predecessors)) return std::nullopt;
  const bool overlaps_work = device_.policy.is_eager || began_with_running_work_ || blocks_.is_unlimited();
  if (start_work(overlaps_work)) return std::nullopt;
  // A block that was merely not started must not be reported as starved.
  const bool may_starve =
      device_.options.progress != ProgressModel::cuda && device_.options.progress != ProgressModel::fair;
  if (device_.policy.is_eager || (may_starve && !device_.policy.is_literal))
    blocks_.start_blocks(BlockAdmission::kAllThatFit);
  if (device_.state().runnable.empty() && !blocks_.start_blocks(1)) {
    if (!blocks_.can_lift_limits()) return Ending::stuck;
    blocks_.lift_limits();
    return std::nullopt;
  }
  return step_until_turnover(predecessors);
}

std::optional<Ending> WorkRunner::step_until_turnover(std::span<const unsigned> predecessors) {
  const State& now = device_.state();
  const std::size_t resident = now.place_of_block.size();
  while (!now.runnable.empty() && now.place_of_block.size() == resident) {
    const std::optional<Ending> ending = step();
    if (ending && (*ending != Ending::livelock || !(blocks_.can_start_more() || blocks_.can_lift_limits())))
      return ending;
    if (!predecessors.empty() && launches_.let_dependents_start(predecessors)) break;
    // Sooner than time leaps, so that no bounded wait gives up on a block that was merely not started.
    const bool may_wait = now.cover.may_vary || device_.interpreter.tally().read_time;
    const bool stalls = may_wait && now.steps > std::max(now.last_progress, device_.last_turnover) +
                                                    (ptx::VirtualTime::steps_of_a_stall(now) / 2);
    if (!stalls && now.steps < device_.last_turnover + kStepsWithoutTurnover) continue;
    device_.last_turnover = now.steps;
    if (blocks_.start_blocks(resident)) break;
    if (blocks_.can_lift_limits()) {
      blocks_.lift_limits();
      break;
    }
    if (pauses_for_host()) break;
  }
  device_.last_turnover = now.steps;
  launches_.finish_those_that_are_over();
  return std::nullopt;
}

std::uint64_t WorkRunner::max_steps() const {
  // A whole program loops for longer than a kernel that was written to be tested.
  constexpr std::uint64_t kFurtherSteps = 4'000'000;
  const std::uint64_t budget = default_max_steps(device_.epoch->threads) + kFurtherSteps;
  // A step that updates a counter is work, not waiting. A loop that also polls still runs out, only later.
  constexpr std::uint64_t kMostBudgetsOfUpdates = 63;
  const std::uint64_t updates = std::min(device_.epoch->run.state.updates, kMostBudgetsOfUpdates * budget);
  return std::min(device_.options.max_steps.value_or(budget + updates) + device_.epoch->steps_beside_host, kMaxSteps);
}

// Each device runs what it is given, whatever the others do and whichever the host waits for.
bool WorkRunner::may_start(WorkId id, bool overlaps_work) const {
  if (device_.policy.is_eager || blocks_.is_unlimited()) return true;
  const Queued& queued = device_.queue.at(id);
  if (device_.epoch->running.empty() || device_.options.gpus == 1) return queued.is_wanted;
  const auto* kernel = std::get_if<work::Kernel>(&queued.work);
  const auto is_on_its_device = [&](const auto& running) {
    return device_.state().grids[running.first].device == kernel->device;
  };
  return kernel == nullptr || (overlaps_work && queued.is_wanted) ||
         std::ranges::none_of(device_.epoch->running, is_on_its_device);
}

/// Starts one piece, if there is any.
bool WorkRunner::start_work(bool overlaps_work) {
  if (!overlaps_work && !device_.epoch->running.empty() && device_.options.gpus == 1) return false;
  const std::set<WorkId>& ready = device_.queue.ready();
  const auto first_of = [&](const auto& begin, const auto& end) {
    const auto found = std::find_if(begin, end, [&](WorkId each) { return may_start(each, overlaps_work); });
    return found != end ? *found : 0;
  };
  const WorkId id = device_.policy.starts_newest_first ? first_of(ready.rbegin(), ready.rend())
                                                       : first_of(ready.begin(), ready.end());
  if (id == 0) return false;
  const Work& work = device_.queue.at(id).work;
  if (const auto* kernel = std::get_if<work::Kernel>(&work)) {
    const bool has_run = device_.policy.is_literal && device_.supervisor.runs_ready_kernels();
    if (!has_run) launches_.start(id, *kernel);
  } else if (std::holds_alternative<work::Marker>(work)) {
    device_.queue.start(id);
    device_.queue.finish(id, device_.queue.clock_at_start(id), device_.surroundings.time.nanoseconds());
  } else if (std::holds_alternative<work::HostFunction>(work)) {
    device_.queue.start(id);
    const HostCall origin{.function = "a host function", .locate = device_.queue.at(id).call.locate};
    due_functions_.push_back({.work = id, .actor = device_.host.add(origin, device_.queue.clock_at_start(id))});
    device_.host.note_knowledge();
    ++unfinished_functions_;
    is_paused_ = true;
  } else {
    run_transfer(device_, id);
  }
  return true;
}

bool WorkRunner::spins_on_host_memory() const {
  const auto is_the_hosts = [this](const Reading& reading) {
    return device_.memory.has(reading.address.region) &&
           is_host_accessible(device_.memory.at(reading.address.region).kind);
  };
  return std::ranges::any_of(device_.epoch->run.state.threads, [&](const Thread& thread) {
    return thread.status == Status::parked && std::ranges::any_of(thread.spin.readings(), is_the_hosts);
  });
}

}  // namespace gridlock::sim
