#include "sim/program/virtual_device.hpp"

#include <fmt/core.h>

#include "sim/base/unsupported.hpp"
#include "sim/check/subject.hpp"
#include "sim/program/launch_searches.hpp"
#include "sim/program/literal_launches.hpp"
#include "sim/report/suppressions.hpp"

namespace gridlock::sim {

/// The device, and what supervises it.
struct VirtualDevice::Parts final : Supervisor {
  Parts(RunRequest its_request, HostServices services)
      : request(std::move(its_request)),
        device(request.options, std::move(services), Scheduling::first_policy_of(request), *this) {
    device.modules.apply_edits(request.edits);
    device.begin_epoch();
  }

  [[nodiscard]] Checker::Advice advice() const override {
    Checker::Advice advice = advice_from(record.legend, request.options);
    advice.fail_fast = device.fails_fast();
    return advice;
  }

  void make_driver() override { scheduling.make_driver(); }

  void on_epoch_start() override {
    if (std::exchange(started_epoch, device.queue.epoch()) == device.queue.epoch()) return;
    scheduling.on_epoch_start();
    const std::set<WorkId>& ready = device.queue.ready();
    const bool is_one_kernel = ready.size() == 1 && device.queue.dependent_of(*ready.begin()) == 0 &&
                               std::holds_alternative<work::Kernel>(device.queue.at(*ready.begin()).work);
    searches.on_epoch_start(is_one_kernel && !literal.a_ready_kernel_synchronizes());
  }

  void on_epoch_end() override {
    // A host that loops until a faulty kernel gives the right result would never end.
    constexpr std::uint64_t kMostEpochsAfterAFault = 100'000;
    const bool was_failing = record.has_finding();
    RunResult epoch = record.add_epoch();
    const bool has_failed = epoch.fails();
    searches.on_epoch_end(std::move(epoch));
    epochs_after_a_fault += was_failing ? 1 : 0;
    const bool is_last = device.queue.epoch() >= request.place.last_epoch.value_or(~std::uint64_t{0});
    const bool stops_at_fault = device.fails_fast() && (has_failed || record.has_searched_finding());
    scheduling.on_epoch_end();
    if (!is_last && !stops_at_fault && epochs_after_a_fault < kMostEpochsAfterAFault) return;
    is_over = true;
    throw RunOver{};
  }

  bool gives_up_kernels(Ending ending) override {
    Run& run = device.epoch->run;
    run.ending = ending;
    const bool is_beyond_help = run.cannot_finish() || (ending == Ending::out_of_steps && run.checker.failed());
    if (!is_beyond_help || device.policy.is_literal || device.epoch->running.empty() ||
        (run.hangs() && doubt_about_hang()))
      return false;
    run.state.allow_updating_only_lane0(false);
    if (ending == Ending::out_of_steps) record.add_ending(std::nullopt);
    on_epoch_end();
    return true;
  }

  /// In a copy of the process, which was made when the epoch started.
  RunResult run_epoch(const RunRequest& asked) {
    request = asked;
    device.is_snapshot = true;
    device.surroundings.output = nullptr;
    record.forget_earlier_epochs();
    try {
      recording_the_end([&] {
        device.modules.apply_edits(request.edits);
        std::ranges::for_each(device.queue.unawaited(), [this](WorkId id) { edit_order_of(id); });
        scheduling.take_over();
        runner.go_on();
        on_epoch_end();
      });
    } catch (const RunOver&) {
      return record.result();
    } catch (const InputError& error) {
      return {.bad_input = error.what()};
    }
    return record.result();
  }

  void edit_order_of(WorkId id) {
    const HostCall& call = device.queue.at(id).call;
    for (const Edit& edit : request.edits) {
      if (edit.change != Change::wait_for_device || !call.locate) continue;
      const std::vector<Location> lines = call.locate();
      if (!lines.empty() && edit.statement.holds(lines.front().file, lines.front().line))
        device.queue.order_after_all_earlier(id);
    }
  }

  void on_unwritten_bytes(const Bytes& source, std::span<std::byte> copy, const HostCall& call) override {
    record.add_unwritten_bytes(source, copy, call);
  }

  bool runs_ready_kernels() override {
    if (!literal.a_ready_kernel_synchronizes()) return false;
    literal.run_ready_kernels();
    return true;
  }

  /// If the device cannot go on, this records why and throws RunOver.
  template <class Call>
  std::invoke_result_t<Call> recording_the_end(const Call& call) {
    try {
      return call();
    } catch (const RunEnds& ends) {
      end_run(ends.ending);
    } catch (const Unsupported& missing) {
      end_run(Ending::cut_short, missing.what());
    }
  }

  [[noreturn]] void end_run(Ending ending, std::optional<std::string> unsupported = std::nullopt) {
    if (std::exchange(is_over, true)) throw RunOver{};
    Run& run = device.epoch->run;
    run.ending = ending;
    run.state.allow_updating_only_lane0(false);
    if (run.hangs()) unsupported = doubt_about_hang();
    if (unsupported) run.ending = Ending::cut_short;
    record.add_ending(std::move(unsupported));
    if (!device.epoch->is_recorded) searches.on_epoch_end(record.add_epoch());
    throw RunOver{};
  }

  [[nodiscard]] std::optional<std::string> doubt_about_hang() const {
    if (record.has_several_host_threads && runner.waits_for_host()) {
      return "a kernel that waits for another thread of the host is not supported";
    }
    if (!blocks.simulator_holds_blocks_back()) return std::nullopt;
    return fmt::format("a kernel that needs more than {} threads at once is not supported", kMaxResidentThreads);
  }

  bool run_until_done(std::span<const WorkId> awaited, WorkRunner::Host host) {
    if (is_over) throw RunOver{};
    return recording_the_end([&] { return runner.run_until_done(awaited, host); });
  }

  RunRequest request;
  DeviceContext device;
  BlockAdmission blocks{device};
  KernelHeap heap{device};
  Launches launches{device, blocks, heap};
  WorkRunner runner{device, blocks, launches};
  Scheduling scheduling{request, device};
  RunRecord record{request, device, scheduling, heap};
  LiteralLaunches literal{request, {device, blocks, launches, runner, scheduling, record}};
  LaunchSearches searches{
      request, {device, runner, scheduling, record}, [this](const RunRequest& asked) { return run_epoch(asked); }};
  std::optional<std::uint64_t> started_epoch;
  std::uint64_t epochs_after_a_fault = 0;
  bool is_over = false;
};

VirtualDevice::VirtualDevice(const RunRequest& request, HostServices services)
    : parts_(std::make_unique<Parts>(request, std::move(services))) {}

VirtualDevice::~VirtualDevice() = default;

const model::DeviceLimits& VirtualDevice::limits() const {
  return parts_->device.limits;
}

ModuleId VirtualDevice::load(ModuleText text, std::string name) {
  DeviceContext& device = parts_->device;
  return parts_->recording_the_end(
      [&] { return device.modules.load(std::move(text), std::move(name), device.state().global); });
}

std::optional<KernelId> VirtualDevice::find_kernel(ModuleId module, std::string_view name) const {
  const std::vector<ptx::Function>& functions = parts_->device.modules.at(module).syntax.functions;
  const auto found = std::ranges::find(functions, name, &ptx::Function::name);
  if (found == functions.end() || !found->is_kernel || !found->has_body) return std::nullopt;
  return KernelId{.module = module, .function = static_cast<std::uint32_t>(found - functions.begin())};
}

std::optional<Pointer> VirtualDevice::find_variable(ModuleId module, std::string_view name) const {
  const ptx::LoadedModule& loaded = parts_->device.modules.at(module);
  const std::vector<ptx::Variable>& variables = loaded.syntax.variables;
  const auto index =
      static_cast<std::size_t>(std::ranges::find(variables, name, &ptx::Variable::name) - variables.begin());
  if (index == variables.size() || loaded.addresses[index] == 0) return std::nullopt;
  return loaded.addresses[index];
}

const KernelFacts& VirtualDevice::facts(KernelId kernel) {
  return parts_->device.modules.facts(kernel);
}

unsigned VirtualDevice::registers(KernelId kernel) {
  return parts_->device.modules.registers(kernel);
}

Pointer VirtualDevice::allocate(Allocation allocation) {
  return parts_->recording_the_end([&] { return parts_->device.allocate(std::move(allocation)); });
}

void VirtualDevice::bar_devices(Pointer base, std::uint32_t devices) {
  const std::optional<Address> address = parts_->device.memory.address_of(base);
  if (address) parts_->device.state().global.find(address->region)->barred_devices = devices;
}

const Allocation* VirtualDevice::allocation_at(Pointer pointer) const {
  const std::optional<Address> address = parts_->device.memory.address_of(pointer);
  return address ? &parts_->device.memory.at(address->region) : nullptr;
}

std::string VirtualDevice::describe(const Allocation& allocation) const {
  return parts_->record.legend.describe(allocation);
}

WorkId VirtualDevice::enqueue(Work work, std::vector<WorkId> after, HostCall call) {
  const bool is_marker = std::holds_alternative<work::Marker>(work);
  if (auto* kernel = std::get_if<work::Kernel>(&work))
    kernel->is_checked = parts_->record.filter.admits(facts(kernel->kernel).name);
  const WorkId id = parts_->device.queue.add(std::move(work), std::move(after), std::move(call));
  parts_->edit_order_of(id);
  if (is_marker) parts_->device.finish_markers();
  return id;
}

void VirtualDevice::wait(std::span<const WorkId> awaited) {
  parts_->run_until_done(awaited, WorkRunner::Host::waits);
}

void VirtualDevice::empty_heap(const HostCall& call) {
  parts_->heap.free_all(call);
}

void VirtualDevice::wait_for_all() {
  wait(parts_->device.queue.unawaited());
}

bool VirtualDevice::query(std::span<const WorkId> awaited) {
  DeviceContext& device = parts_->device;
  bool is_too_soon = false;
  for (const WorkId id : awaited) {
    if (id == 0 || device.queue.at(id).is_awaited) continue;
    Queued& queued = device.queue.at(id);
    if (device.policy.is_literal && (parts_->literal.runs_ahead_of_host() || !queued.is_done)) {
      refuse("an exhaustive search of a program that asks whether work is done, when it may or may not be");
    }
    is_too_soon |= !queued.is_done && !std::exchange(queued.was_queried, true);
  }
  if (is_too_soon) note(kSearched);
  return (!is_too_soon || device.policy.is_eager) && parts_->run_until_done(awaited, WorkRunner::Host::only_asks);
}

std::uint64_t VirtualDevice::end_time(WorkId work) const {
  return parts_->device.queue.at(work).end_time;
}

void VirtualDevice::add_finding(Finding finding) {
  parts_->record.add_finding(std::move(finding));
}

void VirtualDevice::add_warning(Finding warning) {
  parts_->record.add_warning(std::move(warning));
}

void VirtualDevice::withdraw_warning(std::string_view code, const std::vector<Location>& locations) {
  parts_->record.withdraw_warning(code, locations);
}

void VirtualDevice::note_several_host_threads() {
  parts_->record.has_several_host_threads = true;
  note(kSeveralHostThreads);
}

void VirtualDevice::note(const Cover& cover) {
  parts_->device.cover.add(cover);
  if (cover.may_vary) parts_->searches.note_varying_host();
}

void VirtualDevice::refuse(std::string_view what) {
  parts_->end_run(Ending::cut_short, fmt::format("{} is not supported", what));
}

std::size_t VirtualDevice::news_mark() const {
  return parts_->record.news_mark();
}

RunResult VirtualDevice::finish() {
  return parts_->record.result();
}

RunResult run_in_process(const RunRequest& request, const HostServices& services,
                         const std::function<void(VirtualDevice&)>& host) {
  VirtualDevice device(request, services);
  try {
    host(device);
    device.wait_for_all();
  } catch (const RunOver&) {
    return device.finish();
  } catch (const InputError& error) {
    return {.bad_input = error.what()};
  }
  return device.finish();
}

}  // namespace gridlock::sim
