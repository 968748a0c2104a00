#include "sim/targets/tensors/tensor_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "sim/report/findings.hpp"
#include "sim/search/attempts.hpp"
#include "sim/targets/tensors/stream_findings.hpp"

namespace gridlock::sim::tensors {
namespace {

/// Adds what was found between launches.
void add_result(SearchReport& report, RunResult result, const Options& options) {
  if (options.deny_warnings) add_new(result.findings, std::exchange(result.warnings, {}));
  add_new(report.findings, result.findings);
  add_new(report.warnings, result.warnings);
  report.suppressed += result.suppressed;
  report.inconclusive_reason = std::move(result.inconclusive_reason);
  report.proved &= result.suppressed == 0;
  settle_verdict(report);
  quote_sources(report, read_source_file);
}

User user_of(const KernelLaunch& launch, Position position) {
  return {.call = {.name = launch.kernel->name, .lines = launch.lines}, .position = position, .is_kernel = true};
}

void check_use(Storage& storage, const std::string& name, const Use& use, const StreamOrder& order,
               const Options& options, RunResult& result) {
  for (Uses* uses : {&storage.uses, &storage.uses_of_freed_memory}) {
    uses->forget_those_that_the_host_follows(order);
    for (const Clash& clash : uses->clashes_with(use, order)) {
      add_race({storage, name, clash, use, uses == &storage.uses_of_freed_memory}, options, result);
    }
  }
}

bool says_something(const RunResult& result) {
  return !result.findings.empty() || !result.warnings.empty() || result.suppressed != 0 || result.inconclusive_reason;
}

}  // namespace

SearchReport TensorDevice::launch(const KernelLaunch& launch, Options& options, const Searcher& searcher) {
  const model::DeviceLimits& limits = model::limits_of(options.device);
  if (const std::optional<model::LaunchError> error = launch_error(limits, launch.shape))
    throw InputError(fmt::format("cannot launch {}: {}", to_string(launch.shape), why_refused(*error, limits)));
  SearchReport report;
  try {
    report = check_and_keep(launch, options, searcher);
  } catch (const InputError& error) {
    // A GPU would run it, so the fault is gridlock's, and the caller must not take it for an error of CUDA.
    report = {{.verdict = Verdict::inconclusive, .seed = options.seed, .inconclusive_reason = error.what()}};
  }
  report.target = fmt::format("`{}`", launch.kernel->name);
  report.launch = launch.shape;
  return report;
}

SearchReport TensorDevice::check_and_keep(const KernelLaunch& launch, Options& options, const Searcher& searcher) {
  std::vector<Buffer> buffers = storages.reached_from(launch.parameters);
  LaunchTarget target({&launch, 1}, buffers, options, stdout);
  SearchReport report = searcher(target, options);
  if (report.clean() && launch.is_dependent) check_with_those_before(launch, buffers, options, searcher, report);
  if (!report.clean()) return report;
  std::optional<LaunchEffects> effects = target.take_effects();
  if (!effects) {
    add_result(report, {.inconclusive_reason = "the launch did not come to its end, so it has no results"}, options);
    return report;
  }
  RunResult races;
  if (launch.is_dependent) check_with_operator_before(launch, buffers, options, races);
  PastLaunch done{.launch = launch, .buffers = std::move(buffers), .position = order.queue(launch.stream)};
  keep_effects(done, std::move(*effects), options, races);
  if (says_something(races)) add_result(report, std::move(races), options);
  remember(std::move(done));
  return report;
}

SearchReport TensorDevice::compute(const KernelLaunch& launch, Options options) {
  options.launch_count = 0;
  options.schedules = 1;
  options.exhaustive = false;
  KernelLaunch alone = launch;
  alone.is_dependent = false;
  return this->launch(alone, options, [](Target& target, Options& /*options*/) {
    SearchReport report = search(target);
    if (report.inconclusive_reason == kNoLaunchMatches) report.inconclusive_reason.reset();
    report.unchecked.clear();
    settle_verdict(report);
    return report;
  });
}

void TensorDevice::check_with_those_before(const KernelLaunch& launch, std::vector<Buffer> buffers, Options& options,
                                           const Searcher& searcher, SearchReport& report) {
  std::vector<KernelLaunch> launches;
  for (const PastLaunch& past : newest_[launch.stream] | std::views::reverse) {
    if (order.host_follows(past.position)) break;
    launches.insert(launches.begin(), past.launch);
    for (const Buffer& older : past.buffers) {
      std::erase_if(buffers, [&](const Buffer& newer) { return newer.allocation.base == older.allocation.base; });
      buffers.push_back(older);
    }
  }
  if (launches.empty()) return;
  launches.push_back(launch);
  LaunchTarget target(launches, buffers, options, nullptr);
  SearchReport together = searcher(target, options);
  add_remarks(together, report);
  report = std::move(together);
}

/// On a GPU an operator is a kernel too. What the launch does before its wait is found by ending its threads there.
void TensorDevice::check_with_operator_before(KernelLaunch launch, std::span<const Buffer> buffers, Options options,
                                              RunResult& races) {
  constexpr StreamId kEarlyPart = ~StreamId{0};
  Moment before = order.record(launch.stream);
  if (!newest_[launch.stream].empty() || order.host_follows({launch.stream, before[launch.stream]})) return;
  --before[launch.stream];
  StreamOrder early = order;
  early.wait(kEarlyPart, before);
  const auto user = std::make_shared<User>(user_of(launch, early.queue(kEarlyPart)));
  user->is_before_its_wait = true;

  launch.kernel = launch.kernel->up_to_its_wait();
  options.fail_fast = false;
  LaunchTarget target({&launch, 1}, buffers, options, nullptr);
  target.run({.options = options, .wants_outcome = true});
  std::optional<LaunchEffects> effects = target.take_effects();
  if (!effects) throw InputError("what the dependent launch does before its wait could not be simulated");
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const Allocation& allocation = buffers[index].allocation;
    for (Use& use : effects->buffers[index].uses) {
      use.user = user;
      if (const auto storage = storages.near(allocation.base))
        check_use(*storage, allocation.name, use, early, options, races);
    }
  }
}

void TensorDevice::keep_effects(const PastLaunch& done, LaunchEffects effects, const Options& options,
                                RunResult& races) {
  const auto user = std::make_shared<User>(user_of(done.launch, done.position));
  for (std::size_t index = 0; index < done.buffers.size(); ++index) {
    for (Use& use : effects.buffers[index].uses) {
      use.user = user;
      if (use.is_atomic) user->atomics.emplace_back(done.buffers[index].allocation.base, use.bytes);
    }
  }
  for (std::size_t index = 0; index < done.buffers.size(); ++index) {
    const Allocation& allocation = done.buffers[index].allocation;
    const std::shared_ptr<Storage> storage = storages.near(allocation.base);
    if (!storage) continue;
    for (Use& use : effects.buffers[index].uses) {
      check_use(*storage, allocation.name, use, order, options, races);
      storage->uses.add(done.position.stream, std::move(use));
    }
    if (std::optional<Contents>& contents = effects.buffers[index].contents) storage->set(std::move(*contents));
  }
  work_ += effects.work;
}

void TensorDevice::remember(PastLaunch done) {
  // A chain of dependent launches is checked three at a time, or a long one would be quadratic.
  constexpr std::size_t kMostRemembered = 2;
  std::vector<PastLaunch>& newest = newest_[done.launch.stream];
  if (!done.launch.is_dependent) newest.clear();
  if (newest.size() == kMostRemembered) newest.erase(newest.begin());
  newest.push_back(std::move(done));
}

std::optional<SearchReport> TensorDevice::operate(Call call, std::optional<StreamId> stream,
                                                  const std::vector<Operand>& operands, const Options& options) {
  const auto user = std::make_shared<User>(
      User{.call = std::move(call), .position = stream ? std::optional(order.queue(*stream)) : std::nullopt});
  if (stream) newest_.erase(*stream);
  RunResult result;
  for (const Operand& operand : operands) {
    Storage& storage = *operand.storage;
    Use use{.bytes = ByteSet(operand.layout), .is_write = operand.is_write, .user = user};
    if (use.bytes.empty()) continue;
    check_use(storage, "", use, order, options, result);
    if (use.is_write) {
      storage.define(use.bytes);
    } else if (const std::optional<std::uint64_t> offset = storage.first_unwritten(use.bytes)) {
      add_unwritten_read(storage, *offset, user->call, options, result);
    }
    if (stream) storage.uses.add(*stream, std::move(use));
  }
  if (!says_something(result)) return std::nullopt;
  SearchReport report{{.schedules = 1, .seed = options.seed, .target = fmt::format("`{}`", user->call.name)}};
  add_result(report, std::move(result), options);
  return report;
}

void TensorDevice::wait_on_host_for_all() {
  order.wait_on_host_for_all();
  newest_.clear();
  storages.forget_freed();
}

double TensorDevice::milliseconds() const {
  constexpr double kWorkOfAMillisecond = 1e6;
  return static_cast<double>(work_) / kWorkOfAMillisecond;
}

}  // namespace gridlock::sim::tensors
