#include "gpu/launches/gpu_launcher.hpp"

#include <algorithm>

#include "gpu/hardware/launch.hpp"
#include "sim/base/files.hpp"

namespace gridlock::launch_diff {
namespace {

namespace cu = gpu::cu;

/// The simulator has finished the same launch, and is thousands of times slower.
constexpr std::chrono::seconds kTimeOfALaunch{4};

void allow_resources(cu::Handle function, const sim::CapturedLaunch& launch) {
  constexpr std::size_t kDefaultStackBytes = 1024;
  const Launch& shape = launch.shape;
  gpu::call_driver("cuFuncSetAttribute", function, cu::kMaxDynamicSharedBytes, static_cast<int>(shape.shared_bytes));
  if (shape.cluster != Dim3{}) gpu::call_driver("cuFuncSetAttribute", function, cu::kNonPortableClusterSizeAllowed, 1);
  if (const std::size_t stack = launch.stack_limit.value_or(0); stack > kDefaultStackBytes)
    gpu::call_driver("cuCtxSetLimit", cu::kStackSizeLimit, stack);
}

void upload_buffers(const sim::CapturedLaunch& launch, const Placement& placement, const Relocation& there) {
  for (std::size_t index = 0; index < placement.size(); ++index) {
    const std::string bytes = there.applied_to(launch.buffers[index].bytes, launch.buffers[index].base);
    if (bytes.empty()) continue;
    gpu::call_driver("cuMemcpyHtoD_v2", cu::DevicePointer{placement[index]}, static_cast<const void*>(bytes.data()),
                     bytes.size());
  }
}

GpuResult download_buffers(const sim::CapturedLaunch& launch, const Placement& placement) {
  const Relocation back(launch, placement, placement_of(launch));
  GpuResult result;
  for (std::size_t index = 0; index < placement.size(); ++index) {
    std::string bytes(launch.buffers[index].bytes.size(), '\0');
    if (!bytes.empty())
      gpu::call_driver("cuMemcpyDtoH_v2", static_cast<void*>(bytes.data()), cu::DevicePointer{placement[index]},
                       bytes.size());
    bytes = back.applied_to(std::move(bytes), launch.buffers[index].base);
    result.push_back({.checksum = sim::checksum(bytes), .bytes = std::move(bytes)});
  }
  return result;
}

}  // namespace

Placement GpuLauncher::place(const sim::CapturedLaunch& launch, const gpu::LoadedModule& module) {
  // With a gap after each, no buffer's end is the start of the next.
  const auto room_for = [](const sim::CapturedBuffer& buffer) {
    return (buffer.bytes.size() / kKeptAlignment + 3) * kKeptAlignment;
  };
  std::uint64_t needed = 0;
  for (const sim::CapturedBuffer& buffer : launch.buffers) {
    needed += room_for(buffer);
  }
  if (needed > arena_bytes_) {
    if (arena_ != 0) gpu::call_driver("cuMemFree_v2", arena_);
    arena_ = gpu::allocate_on_gpu(needed);
    arena_bytes_ = needed;
  }
  Placement placement;
  std::uint64_t next = arena_;
  for (const sim::CapturedBuffer& buffer : launch.buffers) {
    placement.push_back(buffer.variable.empty() ? next + (buffer.base % kKeptAlignment)
                                                : module.variable(buffer.variable.c_str()));
    next += room_for(buffer);
  }
  return placement;
}

GpuRuns GpuLauncher::run(const sim::CapturedLaunch& portable, const std::string& ptx, unsigned runs) {
  const gpu::LoadedModule& module = modules_.try_emplace(ptx, ptx).first->second;
  cu::Handle function = module.kernel(portable.kernel);
  allow_resources(function, portable);
  const Placement placement = place(portable, module);
  const Relocation there(portable, placement_of(portable), placement);
  std::vector<std::string> arguments;
  std::ranges::transform(portable.arguments, std::back_inserter(arguments),
                         [&](const std::string& argument) { return there.applied_to(argument); });
  std::vector<const void*> values;
  std::ranges::transform(arguments, std::back_inserter(values), [](const std::string& each) { return each.data(); });
  GpuRuns done;
  for (unsigned run = 0; run < runs && done.error.empty(); ++run) {
    upload_buffers(portable, placement, there);
    gpu::require_success(gpu::launch_kernel(function, portable.shape, values.data(), /*is_dependent=*/false), "launch");
    const cu::Result ending = gpu::wait_for_gpu(std::chrono::steady_clock::now() + kTimeOfALaunch);
    if (ending == cu::kNotReady) {
      done.error = "timeout";
    } else if (cu::is_kernels_fault(ending)) {
      done.error = gpu::name_of_result(ending);
    } else {
      gpu::require_success(ending, "cuStreamQuery");
      done.results.insert(download_buffers(portable, placement));
    }
  }
  return done;
}

}  // namespace gridlock::launch_diff
