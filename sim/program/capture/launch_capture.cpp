#include "sim/program/capture/launch_capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/ptx/linking/linker.hpp"

namespace gridlock::sim {
namespace {

constexpr std::size_t kMostCapturedLaunches = 4096;
constexpr std::uint64_t kMostCapturedBytes = std::uint64_t{256} << 20;

/// Adds to a launch the buffers that it can reach. Any aligned word that points into an allocation may be a pointer.
class BufferCollector {
 public:
  BufferCollector(DeviceContext& device, const ProgramLegend& legend, const ptx::LoadedModule& module,
                  CapturedLaunch& launch, std::uint64_t room)
      : device_(device), legend_(legend), module_(module), launch_(launch), room_(room) {}

  void collect(const std::vector<std::uint32_t>& variables) {
    for (const std::uint32_t index : variables) {
      if (const std::optional<Address> start = device_.memory.address_of(module_.addresses.at(index)))
        add(start->region);
    }
    for (const std::string& argument : launch_.arguments) {
      follow_pointers_in(argument, 0);
    }
    launch_.direct_buffers = static_cast<std::uint32_t>(found_.size());
    while (launch_.buffers.size() < found_.size() && launch_.obstacle.empty()) {
      const CapturedBuffer& buffer = launch_.buffers.emplace_back(copy_of(found_[launch_.buffers.size()]));
      follow_pointers_in(buffer.bytes, buffer.base);
    }
  }

 private:
  void follow_pointers_in(const std::string& bytes, Pointer base) {
    for_each_aligned_word(base, bytes.size(), [&](std::size_t offset) {
      const Pointer word = load_bits(&bytes[offset], sizeof(Pointer));
      const ptx::Window* window = device_.surroundings.global.nearest(word);
      if (window == nullptr || word - window->base > window->bytes) return;
      // The constant space has addresses of its own there, and the word does not say which kind it is.
      if (window->is_read_only) launch_.obstacle = "it is given a pointer to a `__constant__` variable";
      add(window->region);
    });
  }

  void add(RegionId region) {
    const Allocation& allocation = device_.memory.at(region);
    if (allocation.freed_by || !known_.insert(region).second) return;
    found_.push_back(region);
    if (allocation.bytes > room_)
      launch_.obstacle = fmt::format("the buffers of one run's launches are over {} MiB", kMostCapturedBytes >> 20);
    room_ -= std::min(allocation.bytes, room_);
  }

  CapturedBuffer copy_of(RegionId region) {
    const Allocation& allocation = device_.memory.at(region);
    Region& memory = *device_.state().global.find(region);
    memory.notice_host_writes(0, allocation.bytes);
    const Bytes bytes = memory.bytes_at(0, allocation.bytes);
    CapturedBuffer buffer{.description = legend_.describe(allocation),
                          .variable = variable_at(allocation.base),
                          .element = allocation.element,
                          .base = allocation.base,
                          .bytes = std::string(allocation.bytes, kUnwrittenByte),
                          .is_undefined = std::vector<bool>(allocation.bytes)};
    for (std::size_t index = 0; index < allocation.bytes; ++index) {
      if ((bytes.flags[index] & flag::undefined) != 0) {
        buffer.is_undefined[index] = true;
      } else {
        buffer.bytes[index] = static_cast<char>(bytes.data[index]);
      }
    }
    return buffer;
  }

  [[nodiscard]] std::string variable_at(Pointer base) const {
    const std::size_t index = std::ranges::find(module_.addresses, base) - module_.addresses.begin();
    if (index == module_.addresses.size() || is_compilers_literal(module_.syntax.variables[index])) return {};
    return module_.syntax.variables[index].name;
  }

  DeviceContext& device_;
  const ProgramLegend& legend_;
  const ptx::LoadedModule& module_;
  CapturedLaunch& launch_;
  std::uint64_t room_;
  std::vector<RegionId> found_;
  std::set<RegionId> known_;
};

/// The padding of a struct holds whatever was on the host's stack, which would make each run's launch another one.
std::vector<std::string> readable_arguments(const work::Kernel& kernel, const KernelSurvey& survey) {
  std::vector<std::string> arguments;
  for (const std::vector<bool>& is_read : survey.parameter_bytes) {
    const std::vector<std::byte>& given = kernel.arguments.at(arguments.size());
    std::string& bytes = arguments.emplace_back(is_read.size(), '\0');
    for (std::size_t index = 0; index < std::min(given.size(), bytes.size()); ++index) {
      if (is_read[index]) bytes[index] = static_cast<char>(given[index]);
    }
  }
  return arguments;
}

}  // namespace

const KernelSurvey& LaunchCapture::survey_of(KernelId kernel) {
  if (const auto known = surveys_.find(kernel); known != surveys_.end()) return known->second;
  KernelSurvey survey = survey_kernel(device_.modules.at(kernel.module).syntax, kernel.function);
  if (ptx::units_of(device_.modules.text_of(kernel.module).ptx).size() > 1)
    survey.obstacle = "its device code is linked from several files";
  return surveys_[kernel] = std::move(survey);
}

std::uint32_t LaunchCapture::number_of(ModuleId module) {
  const auto [entry, is_new] = module_numbers_.try_emplace(module, captured_.modules.size());
  if (is_new) captured_.modules.emplace_back(device_.modules.text_of(module).ptx);
  return entry->second;
}

void LaunchCapture::add(const work::Kernel& kernel, const HostCall& call) {
  if (captured_.launches.size() == kMostCapturedLaunches) {
    ++captured_.beyond_limit;
    return;
  }
  const KernelSurvey& survey = survey_of(kernel.kernel);
  CapturedLaunch launch{.kernel = device_.modules.facts(kernel.kernel).name,
                        .obstacle = survey.obstacle,
                        .module = number_of(kernel.kernel.module),
                        .code_hash = survey.code_hash,
                        .approximates = survey.approximates,
                        .shape = kernel.launch,
                        .stack_limit = kernel.stack_limit,
                        .arguments = readable_arguments(kernel, survey)};
  if (const std::vector<Location> lines = call.locate ? call.locate() : std::vector<Location>();
      !lines.empty() && lines.front().line != 0)
    launch.line = lines.front();
  BufferCollector(device_, legend_, device_.modules.at(kernel.kernel.module), launch, kMostCapturedBytes - bytes_)
      .collect(survey.variables);
  if (!launch.obstacle.empty()) launch = {.kernel = launch.kernel, .line = launch.line, .obstacle = launch.obstacle};
  for (const CapturedBuffer& buffer : launch.buffers) {
    bytes_ += buffer.bytes.size();
  }
  captured_.launches.push_back(std::move(launch));
}

}  // namespace gridlock::sim
