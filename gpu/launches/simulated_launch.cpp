#include "gpu/launches/simulated_launch.hpp"

#include <fmt/core.h>

#include <cstring>

#include "gpu/launches/portable_launch.hpp"
#include "sim/program/ptxas.hpp"
#include "sim/program/virtual_device.hpp"

namespace gridlock::launch_diff {
namespace {

constexpr std::uint64_t kFewSchedules = 8;
constexpr std::uint64_t kManySchedules = 200;

Placement place_on(sim::VirtualDevice& device, sim::ModuleId module, const sim::CapturedLaunch& launch) {
  Placement placement;
  for (const sim::CapturedBuffer& buffer : launch.buffers) {
    const std::optional<sim::Pointer> variable = device.find_variable(module, buffer.variable);
    placement.push_back(variable ? *variable
                                 : device.allocate({.bytes = buffer.bytes.size(),
                                                    .name = buffer.description,
                                                    .skew = static_cast<std::uint8_t>(buffer.base % kKeptAlignment)}));
  }
  return placement;
}

void fill_buffer(const sim::Bytes& memory, const std::string& bytes, const std::vector<bool>& is_undefined) {
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    memory.data[index] = static_cast<std::byte>(bytes[index]);
    memory.flags[index] = is_undefined[index] ? sim::flag::undefined : 0;
  }
}

/// A byte that is still unwritten is not open: a GPU must leave it alone too.
SimulatedBuffer buffer_in(const sim::Bytes& memory) {
  SimulatedBuffer buffer{.bytes = std::string(memory.data.size(), sim::kUnwrittenByte),
                         .is_open = std::vector<bool>(memory.data.size())};
  for (std::size_t index = 0; index < memory.data.size(); ++index) {
    const auto value = static_cast<char>(memory.data[index]);
    if ((memory.flags[index] & sim::flag::undefined) == 0) {
      buffer.bytes[index] = value;
    } else if (value != sim::kUnwrittenByte || (memory.flags[index] & sim::flag::detailed) != 0) {
      buffer.is_open[index] = true;
    }
  }
  return buffer;
}

SimulatedResult run_alone(sim::VirtualDevice& device, const sim::CapturedLaunch& launch, const std::string& ptx) {
  const sim::ModuleId module = device.load(ptx, "the launch's PTX");
  const std::optional<sim::KernelId> kernel = device.find_kernel(module, launch.kernel);
  if (!kernel) throw InputError("its PTX has no such kernel");
  const Placement placement = place_on(device, module, launch);
  const Relocation there(launch, placement_of(launch), placement);
  for (std::size_t index = 0; index < placement.size(); ++index) {
    const sim::CapturedBuffer& buffer = launch.buffers[index];
    fill_buffer(device.bytes_of(placement[index]), there.applied_to(buffer.bytes, buffer.base), buffer.is_undefined);
  }
  sim::work::Kernel work{.kernel = *kernel, .launch = launch.shape, .stack_limit = launch.stack_limit};
  for (const std::string& argument : launch.arguments) {
    const std::string moved = there.applied_to(argument);
    const auto bytes = std::as_bytes(std::span(moved));
    work.arguments.emplace_back(bytes.begin(), bytes.end());
  }
  device.enqueue(std::move(work), {}, {});
  device.wait_for_all();
  const Relocation back(launch, placement, placement_of(launch));
  SimulatedResult result;
  for (std::size_t index = 0; index < placement.size(); ++index) {
    SimulatedBuffer& buffer = result.emplace_back(buffer_in(device.bytes_of(placement[index])));
    buffer.bytes = back.applied_to(std::move(buffer.bytes), launch.buffers[index].base);
  }
  return result;
}

std::optional<std::string> obstacle_in(const sim::RunResult& run) {
  if (run.fails()) {
    return fmt::format("when it runs by itself on a copy of its buffers, it has a finding{}",
                       run.findings.empty() ? "" : fmt::format(" ({})", run.findings.front().code));
  }
  if (run.bad_input) return run.bad_input;
  return run.inconclusive_reason;
}

}  // namespace

SimulatedLaunch::SimulatedLaunch(const sim::CapturedLaunch& portable, const std::string& ptx,
                                 const AddressLayouts& layouts, const Options& options, const sim::Deadline& deadline)
    : launch_(portable), ptx_(ptx), layouts_(layouts), options_(options), deadline_(deadline) {
  const std::optional<SimulatedResult> elsewhere = run(layouts.other);
  if (!elsewhere || !run_another_schedule()) return;
  if (!results_.contains(*elsewhere)) obstacle_ = "its results depend on the addresses of its buffers";
  while (is_worth_another(2, kFewSchedules) && run_another_schedule()) {
  }
}

bool SimulatedLaunch::is_worth_another(std::uint64_t fewest, std::uint64_t most) const {
  constexpr std::uint64_t kWorkOfAllSchedules = 20'000'000;
  if (schedules_ == 0) return true;
  return !obstacle_ && !is_deterministic_ &&
         (schedules_ < fewest || (schedules_ < most && work_ < kWorkOfAllSchedules));
}

bool SimulatedLaunch::run_another_schedule() {
  if (!is_worth_another(kFewSchedules, kManySchedules)) return false;
  std::optional<SimulatedResult> result = run(layouts_.usual);
  if (!result) return false;
  results_.insert(*std::move(result));
  ++schedules_;
  return true;
}

std::optional<SimulatedResult> SimulatedLaunch::run(const AddressLayout& layout) {
  constexpr std::uint64_t kBytesAsOneUnitOfWork = 16;
  const sim::RunRequest request{.options = {.seed = options_.seed,
                                            .timeout = deadline_.left(),
                                            .device = options_.device,
                                            .should_stop = options_.should_stop},
                                .place = {.index = schedules_, .expected_steps = schedules_ == 0 ? 0 : first_steps_}};
  SimulatedResult result;
  const sim::HostServices services{
      .output = nullptr, .resources_of = sim::ask_ptxas, .code = layout.code, .keeps_code_between_runs = true};
  const sim::RunResult ran = sim::run_in_process(request, services, [&](sim::VirtualDevice& device) {
    device.allocate_from(layout.first_buffer);
    result = run_alone(device, launch_, ptx_);
  });
  obstacle_ = obstacle_in(ran);
  if (obstacle_) return std::nullopt;
  if (schedules_ == 0) first_steps_ = ran.cost.steps;
  if (!gap_) gap_ = ran.proof.gap;
  is_deterministic_ &= ran.proof.is_deterministic;
  work_ += ran.cost.work;
  for (const SimulatedBuffer& buffer : result) {
    work_ += buffer.bytes.size() / kBytesAsOneUnitOfWork;
  }
  return result;
}

}  // namespace gridlock::launch_diff
