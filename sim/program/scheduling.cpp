#include "sim/program/scheduling.hpp"

#include <algorithm>

#include "sim/base/hash.hpp"
#include "sim/schedule/random.hpp"
#include "sim/schedule/replay.hpp"

namespace gridlock::sim {
namespace {

constexpr std::size_t kEventsWithEveryAccess = 200'000;

std::unique_ptr<Scheduler> scheduler_at(SchedulePlace place, const Options& options) {
  constexpr std::uint64_t kGuessedSteps = 1000;
  return make_scheduler(options.strategy, options.seed, place.index,
                        place.expected_steps != 0 ? place.expected_steps : kGuessedSteps);
}

std::unique_ptr<Scheduler> scheduler_of(const RunRequest& request) {
  const Options& options = request.options;
  return options.schedule ? std::make_unique<Replay>(*options.schedule) : scheduler_at(request.place, options);
}

WorkPolicy policy_of(const RunRequest& request) {
  return WorkPolicy::of_schedule(request.place.index, request.options.schedule && request.options.schedule->literal);
}

}  // namespace

Scheduling::Scheduling(const RunRequest& request, DeviceContext& device)
    : request_(request),
      device_(device),
      stage_(request.place.first_epoch ? Stage::before : Stage::during),
      scheduler_(stage_ == Stage::before ? scheduler_at({}, request.options) : scheduler_of(request)),
      plain_scheduler_(make_scheduler(Strategy::round_robin, request.options.seed, 0, 1)) {
  scheduler_->begin_run();
  plain_scheduler_->begin_run();
}

WorkPolicy Scheduling::first_policy_of(const RunRequest& request) {
  return request.place.first_epoch ? WorkPolicy::of_schedule(0, false) : policy_of(request);
}

bool Scheduling::epoch_is_scheduled() const {
  return stage_ == Stage::during && (!device_.policy.is_literal || device_.state().machine.lanes_alone);
}

void Scheduling::on_epoch_start() {
  if (stage_ == Stage::before && device_.queue.epoch() >= request_.place.first_epoch) take_over();
}

// Later launches may be far too large for their lanes to run alone.
void Scheduling::on_epoch_end() {
  if (!device_.policy.is_literal || !request_.place.first_epoch || !device_.state().machine.lanes_alone) return;
  stage_ = Stage::after;
  device_.policy = WorkPolicy::of_schedule(0, false);
}

void Scheduling::take_over() {
  stage_ = Stage::during;
  device_.policy = policy_of(request_);
  device_.epoch->driver.reset();
  if (request_.place.index != 0 || request_.options.schedule) {
    scheduler_ = scheduler_of(request_);
    scheduler_->begin_run();
    scheduler_->count_steps_from(device_.state().steps);
  }
  // The checker's advice depends on the request too.
  device_.begin_epoch();
}

void Scheduling::log_events() {
  epoch_with_events_ = device_.queue.epoch();
  make_driver();
}

void Scheduling::make_driver() {
  const Options& options = request_.options;
  const std::optional<Focus>& focus = request_.focus;
  const auto number = static_cast<unsigned>(device_.queue.epoch());
  const bool is_in_focus = focus && focus->epoch == number;
  const bool is_drawn = (options.picture && (is_in_focus || !focus)) || epoch_with_events_ == number;
  const bool is_explained = (request_.explains_staleness || request_.logs_order) && stage_ != Stage::before;
  Logging logging = request_.logs_schedule && epoch_is_scheduled() ? Logging::choices : Logging::nothing;
  if (is_in_focus || is_drawn || options.steps || is_explained) logging = Logging::events;
  Epoch& epoch = *device_.epoch;
  Scheduler& scheduler = epoch_is_scheduled() || stage_ == Stage::before ? *scheduler_ : *plain_scheduler_;
  epoch.driver = std::make_unique<Driver>(epoch.run, device_.interpreter, scheduler, logging, number);
  if (options.steps) return;
  epoch.driver->event_log().keep_accesses_only_at(is_in_focus ? focus->sites : std::vector<SiteId>(),
                                                  is_drawn ? kEventsWithEveryAccess : 0);
}

void Scheduling::follow(const Schedule& schedule) {
  device_.epoch->driver.reset();
  found_schedule_ = schedule;
  scheduler_ = std::make_unique<Replay>(found_schedule_);
  scheduler_->begin_run();
  make_driver();
}

std::optional<Schedule> Scheduling::followed() const {
  const auto* replay = dynamic_cast<const Replay*>(scheduler_.get());
  if (replay == nullptr) return std::nullopt;
  Schedule schedule = replay->followed();
  schedule.host_calls = host_calls_;
  return schedule;
}

// Schedule 0 lets the threads take turns. The others keep to one thread for shorter or longer stretches.
unsigned Scheduling::next_host_thread(std::span<const unsigned> waiting) {
  constexpr std::size_t kMostLogged = 4096;
  constexpr std::uint64_t kLengthsOfStretch = 4;
  const std::uint64_t choice = host_choices_++;
  const std::uint64_t index = stage_ == Stage::before ? 0 : request_.place.index;
  const std::optional<Schedule>& script = request_.options.schedule;
  const auto is_waiting = [&](unsigned thread) { return std::ranges::binary_search(waiting, thread); };
  Random random(Hasher().add(request_.options.seed, index, choice).value());
  if (script && choice < script->host_calls.size() && is_waiting(script->host_calls[choice])) {
    last_host_thread_ = script->host_calls[choice];
  } else if (index == 0) {
    const auto next = std::ranges::upper_bound(waiting, last_host_thread_);
    last_host_thread_ = next != waiting.end() ? *next : waiting.front();
  } else if (!is_waiting(last_host_thread_) || random.below(std::uint64_t{1} << (index % kLengthsOfStretch)) == 0) {
    last_host_thread_ = waiting[random.below(waiting.size())];
  }
  if (host_calls_.size() < kMostLogged) host_calls_.push_back(last_host_thread_);
  return last_host_thread_;
}

}  // namespace gridlock::sim
