#include "sim/program/virtual_device.hpp"

#include <fmt/core.h>

#include "sim/base/unsupported.hpp"
#include "sim/check/subject.hpp"
#include "sim/device/device_image.hpp"
#include "sim/program/capture/launch_capture.hpp"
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
    advice.may_be_ordered_unseen = [this](const Race& race) {
      const State& state = device.state();
      const auto grid_of = [&](ActorId actor) {
        return state.grid_of(block_of(state.machine.topology.owner_of(actor)));
      };
      return device.host.may_be_ordered_unseen() && grid_of(race.earlier.actor) != grid_of(race.later.thread);
    };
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
    if (look_at_epoch) look_at_epoch(device);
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

  void on_launch(const work::Kernel& kernel, const HostCall& call) override {
    if (request.captures_launches) capture.add(kernel, call);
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
        std::ranges::for_each(device.queue.unawaited(device.host.current), [this](WorkId id) { edit_order_of(id); });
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
  HostAccesses host_accesses{device};
  Scheduling scheduling{request, device};
  RunRecord record{request, device, scheduling, heap};
  LiteralLaunches literal{request, {device, blocks, launches, runner, scheduling, record}};
  LaunchSearches searches{
      request, {device, runner, scheduling, record}, [this](const RunRequest& asked) { return run_epoch(asked); }};
  std::function<void(const DeviceContext&)> look_at_epoch;
  LaunchCapture capture{device, record.legend};
  std::optional<std::uint64_t> started_epoch;
  std::uint64_t epochs_after_a_fault = 0;
  std::size_t unfinished_host_functions = 0;
  bool is_over = false;
};

VirtualDevice::VirtualDevice(const RunRequest& request, HostServices services)
    : parts_(std::make_unique<Parts>(request, std::move(services))) {}

VirtualDevice::~VirtualDevice() = default;

const model::DeviceLimits& VirtualDevice::limits() const {
  return parts_->device.limits;
}

DeviceImage VirtualDevice::image(const std::function<bool(Pointer)>& keeps_freed) const {
  const DeviceContext& device = parts_->device;
  return {.memory = device.memory.image(device.state().global, keeps_freed),
          .heap = parts_->heap.contents,
          .modules = device.modules.loaded(),
          .last_work = device.queue.last(),
          .time = device.surroundings.time};
}

void VirtualDevice::start_from(const DeviceImage& image) {
  DeviceContext& device = parts_->device;
  device.memory.adopt(image.memory, device.state().global);
  parts_->heap.contents = image.heap;
  device.modules.adopt(image.modules);
  device.queue.start_after(image.last_work);
  device.surroundings.time = image.time;
}

ModuleId VirtualDevice::load(const ModuleText& text, std::string name) {
  DeviceContext& device = parts_->device;
  return parts_->recording_the_end([&] { return device.modules.load(text, std::move(name), device.state().global); });
}

const ptx::Module& VirtualDevice::syntax_of(ModuleId module) const {
  return parts_->device.modules.at(module).syntax;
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
  DeviceContext& device = parts_->device;
  const RegionId region = device.memory.next_region();
  const Pointer base = parts_->recording_the_end([&] { return device.allocate(std::move(allocation)); });
  if (device.memory.at(region).kind == MemoryKind::managed) device.state().global.find(region)->leave_unwritten();
  return base;
}

void VirtualDevice::allocate_from(Pointer first) {
  parts_->device.memory.allocate_from(first);
}

void VirtualDevice::bar_devices(Pointer base, std::uint32_t devices) {
  const std::optional<Address> address = parts_->device.memory.address_of(base);
  if (address) parts_->device.state().global.find(address->region)->barred_devices = devices;
}

Bytes VirtualDevice::bytes_of(Pointer base) {
  DeviceContext& device = parts_->device;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the host has allocated it.
  const Address start = device.memory.address_of(base).value();
  return device.state().global.bytes_at(start, device.memory.at(start.region).bytes);
}

void VirtualDevice::watch_epochs(std::function<void(const DeviceContext&)> look) {
  parts_->look_at_epoch = std::move(look);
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
  if (std::holds_alternative<work::HostFunction>(work)) {
    ++parts_->unfinished_host_functions;
    note(kHostFunction);
  }
  if (auto* kernel = std::get_if<work::Kernel>(&work))
    kernel->is_checked = parts_->record.filter.admits(facts(kernel->kernel).name);
  const WorkId id =
      parts_->device.queue.add(std::move(work), std::move(after), std::move(call), parts_->device.host.caller().past());
  parts_->edit_order_of(id);
  if (is_marker) parts_->device.finish_markers();
  return id;
}

bool VirtualDevice::wait(std::span<const WorkId> awaited) {
  return parts_->run_until_done(awaited, WorkRunner::Host::waits);
}

bool VirtualDevice::wait_beside_others(std::span<const WorkId> awaited) {
  return parts_->run_until_done(awaited, WorkRunner::Host::waits_beside_others);
}

void VirtualDevice::advance(bool is_polled) {
  const DeviceContext& device = parts_->device;
  if (device.policy.is_literal && parts_->host_accesses.has_unfinished_code()) {
    refuse("an exhaustive search of a program whose host uses pinned or managed memory while a kernel may be running");
  }
  const std::vector<WorkId> all(device.queue.unfinished().begin(), device.queue.unfinished().end());
  parts_->run_until_done(all, is_polled ? WorkRunner::Host::polls : WorkRunner::Host::goes_on);
}

void VirtualDevice::empty_heap(const HostCall& call) {
  parts_->heap.free_all(call);
}

std::vector<WorkId> VirtualDevice::unawaited() const {
  return parts_->device.queue.unawaited(parts_->device.host.current);
}

WorkId VirtualDevice::last_work() const {
  return parts_->device.queue.last();
}

bool VirtualDevice::has_launched() const {
  return parts_->device.launches != 0;
}

bool VirtualDevice::is_late() const {
  return parts_->runner.is_late();
}

void VirtualDevice::end_for_lack_of_time() {
  parts_->end_run(Ending::out_of_time);
}

std::size_t VirtualDevice::unfinished_host_functions() const {
  return parts_->unfinished_host_functions;
}

bool VirtualDevice::has_due_host_function() const {
  return parts_->runner.has_due_host_function();
}

std::optional<VirtualDevice::HostFunction> VirtualDevice::take_host_function() {
  const std::optional<WorkRunner::HostFunction> due = parts_->runner.take_host_function();
  if (!due) return std::nullopt;
  return HostFunction{.work = due->work,
                      .actor = due->actor,
                      .run = std::get<work::HostFunction>(parts_->device.queue.at(due->work).work).run};
}

void VirtualDevice::finish(const HostFunction& function) {
  parts_->runner.finish({.work = function.work, .actor = function.actor});
  --parts_->unfinished_host_functions;
}

HostActors& VirtualDevice::host_actors() {
  return parts_->device.host;
}

HostAccesses& VirtualDevice::host_accesses() {
  return parts_->host_accesses;
}

void VirtualDevice::check(const HostAccess& access) {
  if (parts_->is_over) throw RunOver{};
  note_use_by_host();
  parts_->recording_the_end([&] { parts_->host_accesses.check(access); });
  if (parts_->device.cover.may_vary) parts_->searches.note_varying_host();
}

std::vector<const Allocation*> VirtualDevice::allocations_from(std::size_t first) const {
  std::vector<const Allocation*> allocations;
  for (auto region = static_cast<RegionId>(kFirstBuffer + first); parts_->device.memory.has(region); ++region) {
    allocations.push_back(&parts_->device.memory.at(region));
  }
  return allocations;
}

void VirtualDevice::reach_through(const Allocation& allocation, std::byte* alias) {
  DeviceContext& device = parts_->device;
  const std::optional<Address> address = device.memory.address_of(allocation.base);
  if (address) device.state().global.find(address->region)->host_bytes = alias;
  device.has_shared_pages = true;
}

unsigned VirtualDevice::next_host_thread(std::span<const unsigned> waiting) {
  return parts_->scheduling.next_host_thread(waiting);
}

bool VirtualDevice::query(std::span<const WorkId> awaited) {
  DeviceContext& device = parts_->device;
  bool is_too_soon = false;
  for (const WorkId id : awaited) {
    if (device.queue.is_awaited(id, device.host.current)) continue;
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

void VirtualDevice::note_use_by_host() {
  DeviceContext& device = parts_->device;
  device.host.note_use_of_device();
  device.has_closed_epoch_early |= device.host.caller().has_missed_work;
  if (device.host.has_had_several_users()) note(kSeveralHostThreads);
}

void VirtualDevice::add_unchecked(std::string what) {
  parts_->record.add_unchecked(std::move(what));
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
  RunResult result = parts_->record.result();
  if (parts_->request.captures_launches) result.captured_launches = encode_launches(parts_->capture.launches());
  return result;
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
