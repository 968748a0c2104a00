#include "sim/targets/tensors/launch_target.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/check/subject.hpp"
#include "sim/program/unwritten_bytes.hpp"
#include "sim/report/findings.hpp"
#include "sim/targets/tensors/footprint.hpp"

namespace gridlock::sim::tensors {
namespace {

void set_up(VirtualDevice& device, const Buffer& buffer) {
  const Bytes target = device.bytes_of(device.allocate(buffer.allocation));
  std::ranges::copy(buffer.contents->bytes, target.data.begin());
  if (buffer.contents->flags.empty()) std::ranges::fill(target.flags, 0);
  std::ranges::copy(buffer.contents->flags, target.flags.begin());
}

/// A byte of which only some bits are undefined counts as written, as the flags cannot say more.
Contents contents_of(const Bytes& source, const UndefinedBytes& undefined, std::uint64_t seed) {
  constexpr std::uint64_t kAllBits = 0xff;
  Contents contents{.bytes = {source.data.begin(), source.data.end()}};
  if ((source.any_flags() & flag::undefined) == 0) return contents;
  contents.flags.resize(source.flags.size());
  for (std::size_t index = 0; index < source.flags.size(); ++index) {
    contents.flags[index] = source.flags[index] & flag::undefined;
    if (contents.flags[index] == 0 || (source.flags[index] & flag::detailed) == 0) continue;
    const Bytes byte = source.part(index, 1);
    poison(byte, undefined, std::span(contents.bytes).subspan(index, 1), seed);
    if (undefined.read(byte, 0).bits != kAllBits) contents.flags[index] = 0;
  }
  return contents;
}

work::Kernel kernel_work(VirtualDevice& device, const KernelLaunch& launch) {
  const CompiledKernel& compiled = *launch.kernel;
  const std::optional<KernelId> kernel =
      device.find_kernel(device.load(compiled.ptx, compiled.files.ptx), compiled.name);
  if (!kernel) throw InputError(fmt::format("{} has no kernel `{}`", compiled.files.ptx, compiled.name));
  work::Kernel work{.kernel = *kernel, .launch = launch.shape};
  std::vector<std::uint64_t> sizes;
  sizes.reserve(launch.parameters.size());
  for (const Parameter& parameter : launch.parameters) {
    sizes.push_back(work.arguments.emplace_back(parameter.bytes).size());
  }
  if (const std::vector<std::uint64_t>& wanted = device.facts(*kernel).parameter_bytes; sizes != wanted) {
    throw InputError(fmt::format("the parameters of `{}` have {} bytes, but its arguments have {}", compiled.name,
                                 fmt::join(wanted, ", "), fmt::join(sizes, ", ")));
  }
  return work;
}

/// How many blocks the device holds at once, if that is fewer than a cooperative launch has.
std::optional<unsigned> too_small_capacity(VirtualDevice& device, const work::Kernel& work) {
  const auto capacity_with = [&](unsigned registers) {
    return resident_blocks(device.limits(), device.facts(work.kernel).needs(work.launch, registers, std::nullopt));
  };
  const std::uint64_t blocks = work.launch.grid.count();
  if (!work.launch.cooperative || blocks <= capacity_with(model::kMaxRegisters)) return std::nullopt;
  const unsigned capacity = capacity_with(device.registers(work.kernel));
  return blocks > capacity ? std::optional(capacity) : std::nullopt;
}

}  // namespace

LaunchTarget::LaunchTarget(std::span<const KernelLaunch> launches, std::span<const Buffer> buffers,
                           const Options& options, std::FILE* output)
    : ProgramTarget({.execute = [this](const RunRequest& request) { return run_launches(request); }}, options),
      launches_(launches),
      buffers_(buffers),
      output_(output) {
  require_valid(launches.back().shape, options.device);
}

// A test suite makes thousands of launches, and Hypothesis repeats a failing one many times. So each gets a small part
// of a program's budget, and always the same: a launch's verdict must not depend on those before it.
Budget LaunchTarget::budget() const {
  return {.usual_work = 400'000,
          .fewest_schedules = 2,
          .few_schedules = 8,
          .work_for_a_few = 2'000'000,
          .work_to_shrink = 2'000'000,
          .least_work_of_a_run = 50'000,
          .most_work_of_a_run_to_shrink = 500'000,
          .work_to_try_fixes = 2'000'000};
}

RunResult LaunchTarget::run_launches(const RunRequest& request) {
  constexpr std::uint64_t kBytesAsOneUnitOfWork = 256;
  const bool is_schedule_0 = request.wants_outcome && !request.explains;
  const bool shares_code = launches_.size() == 1 && request.edits.empty();
  const HostServices services{.output = output_.exchange(nullptr),
                              .resources_of = [this](const ModuleText& module, const std::string& /*kernel*/,
                                                     unsigned /*compute_capability*/) { return resources_of(module); },
                              .looks_at_results = false,
                              .code = shares_code ? launches_.front().kernel->borrow_code() : nullptr,
                              .keeps_code_between_runs = shares_code};
  RunResult result = run_in_process(request, services, [&](VirtualDevice& device) {
    if (is_schedule_0) device.watch_epochs([this](const DeviceContext& ended) { effects_ = effects_in(ended); });
    for (const Buffer& buffer : buffers_) {
      set_up(device, buffer);
    }
    queue_launches(device, request.options);
  });
  if (services.output != nullptr) std::fflush(services.output);
  for (const Buffer& buffer : buffers_) {
    result.cost.work += buffer.allocation.bytes / kBytesAsOneUnitOfWork;
  }
  if (is_schedule_0 && effects_) effects_->work = result.cost.work;
  return result;
}

void LaunchTarget::queue_launches(VirtualDevice& device, const Options& options) const {
  WorkId previous = 0;
  for (const KernelLaunch& launch : launches_) {
    const HostCall call = Call{.name = "the launch", .lines = launch.lines}.as_host_call();
    work::Kernel work = kernel_work(device, launch);
    if (const std::optional<unsigned> capacity = too_small_capacity(device, work)) {
      Finding refusal =
          cooperative_launch_too_large(work.launch.grid.count(), model::limits_of(options.device).name, *capacity);
      add_note(refusal.roles.emplace_back(Role{.who = "host"}).notes, call, "launches it");
      return device.add_finding(with_locations(std::move(refusal)));
    }
    work.may_overlap = previous;
    previous = device.enqueue(std::move(work), {previous}, call);
  }
}

std::optional<KernelResources> LaunchTarget::resources_of(const ModuleText& module) const {
  const auto launch =
      std::ranges::find_if(launches_, [&](const KernelLaunch& each) { return each.kernel->ptx == module.ptx; });
  const std::optional<unsigned> registers = launch != launches_.end() ? launch->kernel->registers() : std::nullopt;
  return registers ? std::optional(KernelResources{.registers = *registers}) : std::nullopt;
}

LaunchEffects LaunchTarget::effects_in(const DeviceContext& device) const {
  AddressSpace& global = device.state().global;
  ShadowSpace shadow = device.epoch->run.checker.global_shadow();
  LaunchEffects effects;
  // The buffers were allocated first, and in their order.
  for (RegionId region = kFirstBuffer; region < kFirstBuffer + buffers_.size(); ++region) {
    BufferEffects& buffer = effects.buffers.emplace_back(BufferEffects{.uses = footprint_in(device, shadow, region)});
    if (device.epoch->has_checked_work && std::ranges::none_of(buffer.uses, &Use::is_write)) continue;
    const Bytes bytes = global.bytes_at({.region = region}, device.memory.at(region).bytes);
    buffer.contents = contents_of(bytes, global.undefined, device.options.seed);
  }
  return effects;
}

}  // namespace gridlock::sim::tensors
