#include "sim/cuda/launch.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <map>
#include <thread>
#include <utility>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/clusters.hpp"
#include "sim/cuda/device_settings.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/occupancy.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/registry.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"
#include "sim/program/run_channel.hpp"

namespace gridlock::sim::cuda {
namespace {

struct PushedLaunch {
  LaunchShape shape;
  HostCall call;
};

// A stack, since evaluating the arguments of one launch may make another.
thread_local std::vector<PushedLaunch> pushed_launches;
thread_local std::optional<HostCall> popped_call;
const RunTable kPushedLaunchTable = fresh_table([]() -> auto& { return pushed_launches; });
const RunTable kPoppedCallTable = fresh_table([]() -> auto& { return popped_call; });

struct Refusal {
  HostCall call;
  cudaError_t error;
  std::string reason;
};

/// The first of each host thread since it last asked for its error.
std::map<std::thread::id, Refusal> unread_refusals;
const RunTable kRefusalTable = fresh_table([]() -> auto& { return unread_refusals; });

[[noreturn]] void refuse_launch(const HostCall& call, cudaError_t error, const std::string& reason) {
  warn_of_refused_launch(call, cudaGetErrorName(error), reason);
  // Other ways to launch return the error, and whether the program looks at that cannot be seen.
  if (call.function == "<<<>>>") unread_refusals.try_emplace(std::this_thread::get_id(), Refusal{call, error, reason});
  fail(error);
}

/// Why the kernel does not allow this launch, if it does not.
std::string invalid_shape(const LoadedKernel& kernel, const Launch& launch) {
  const KernelFacts& facts = kernel.facts;
  if (launch.shared_bytes > max_dynamic_shared_bytes(kernel)) {
    return fmt::format(
        "it asks for {} bytes of dynamic shared memory, and the kernel's "
        "cudaFuncAttributeMaxDynamicSharedMemorySize is {}",
        launch.shared_bytes, max_dynamic_shared_bytes(kernel));
  }
  if (facts.max_threads && launch.block.count() > facts.max_threads->count()) {
    return fmt::format("a block has {} threads, and the kernel's __launch_bounds__ allow {}", launch.block.count(),
                       facts.max_threads->count());
  }
  if (const std::optional<Dim3> required = facts.required_threads; required && launch.block != *required) {
    return fmt::format("the kernel requires blocks of {}x{}x{} threads", required->x, required->y, required->z);
  }
  return {};
}

void require_launchable(const LoadedKernel& kernel, const Launch& launch, std::optional<Dim3> cluster,
                        const HostCall& call) {
  if (const auto error = model::launch_error(device().limits(), launch)) {
    refuse_launch(call, model::is_about_clusters(*error) ? cudaErrorInvalidClusterSize : cudaErrorInvalidValue,
                  model::why_refused(*error, device().limits()));
  }
  if (const std::string reason = invalid_cluster(kernel, cluster); !reason.empty()) {
    refuse_launch(call, cudaErrorInvalidClusterSize, reason);
  }
  if (const std::string reason = invalid_shape(kernel, launch); !reason.empty()) {
    refuse_launch(call, cudaErrorInvalidValue, reason);
  }
  if (const auto threads = static_cast<unsigned>(launch.block.count()); !registers_fit(kernel, threads)) {
    refuse_launch(call, cudaErrorLaunchOutOfResources,
                  fmt::format("{} threads of {} registers each do not fit in one multiprocessor", threads,
                              device().registers(kernel.id)));
  }
  if (!launch.cooperative) return;
  if (const std::optional<unsigned> capacity = capacity_below(kernel, launch)) {
    report_cooperative_launch(call, launch.grid.count(), *capacity);
    fail(cudaErrorCooperativeLaunchTooLarge);
  }
}

std::vector<std::vector<std::byte>> copy_arguments(const KernelFacts& facts, void** arguments, const HostCall& call) {
  std::vector<std::vector<std::byte>> copies;
  for (const std::uint64_t bytes : facts.parameter_bytes) {
    const auto* const first = static_cast<const std::byte*>(arguments == nullptr ? nullptr : arguments[copies.size()]);
    if (first == nullptr) refuse_launch(call, cudaErrorInvalidValue, "the pointer to an argument is null");
    copies.emplace_back(first, first + bytes);
  }
  return copies;
}

unsigned sync_domain_of(const LaunchShape& shape) {
  if (device().limits().sync_domains == 1) return 0;
  return shape.sync_domain == cudaLaunchMemSyncDomainRemote ? shape.domain_map.remote : shape.domain_map.default_;
}

/// A launch's own attributes come before its stream's.
LaunchShape with_attributes_of_stream(LaunchShape shape) {
  for (const auto& [id, value] : settings_of(shape.stream).launches.attributes) {
    if (!shape.attributes.contains(id)) set_launch_attribute(shape, id, value);
  }
  return shape;
}

Task launch_task_in_stream(const void* host_function, const LaunchShape& shape, void** arguments,
                           const HostCall& call) {
  if (const unsigned owner = settings_of(shape.stream).device; owner != current_device()) {
    report_wrong_device(
        call, fmt::format("device {} is current, but the stream belongs to device {}", current_device(), owner));
    fail(cudaErrorInvalidResourceHandle);
  }
  require_no_implicit_capture(shape.stream, &call);
  try {
    return launch_task(host_function, with_attributes_of_stream(shape), arguments, call);
  } catch (...) {
    invalidate_capture_of(shape.stream);
    throw;
  }
}

}  // namespace

void launch_kernel(const void* host_function, const LaunchShape& shape, void** arguments) {
  const std::optional<HostCall> pushed = std::exchange(popped_call, std::nullopt);
  const HostCall call = pushed ? *pushed : this_call();
  if (!is_stream(shape.stream)) {
    refuse_launch(call, cudaErrorInvalidResourceHandle, "its stream was destroyed, or never created");
  }
  Task task = launch_task_in_stream(host_function, shape, arguments, call);
  if (shape.is_dependent && !is_capturing(shape.stream)) {
    std::get<work::Kernel>(task.steps.front()).may_overlap = last_in(shape.stream);
  }
  submit_task(shape.stream, std::move(task));
}

Task launch_task(const void* host_function, const LaunchShape& shape, void** arguments, const HostCall& call) {
  if (const cudaError_t error = kernel_error(host_function); error != cudaSuccess) {
    refuse_launch(call, error, "the function is not a kernel");
  }
  LoadedKernel kernel = kernel_at(host_function);
  kernel.launch_carveout = shape.carveout;
  const std::optional<Dim3> cluster = cluster_of(kernel, shape);
  // A GPU, too, looks at only the low 32 bits of the shared size.
  Launch launch{.grid = kernel.facts.cluster.in_blocks({shape.grid.x, shape.grid.y, shape.grid.z}),
                .block = {shape.block.x, shape.block.y, shape.block.z},
                .shared_bytes = static_cast<unsigned>(shape.shared_bytes),
                .cooperative = shape.cooperative,
                .cluster = cluster.value_or(Dim3{})};
  // A launch of a kernel with `__block_size__` leaves its block as 1.
  if (launch.block == Dim3{} && kernel.facts.cluster.grid_counts_clusters) {
    launch.block = kernel.facts.required_threads.value_or(Dim3{});
  }
  require_launchable(kernel, launch, cluster, call);
  note_launch();
  device_settings().has_heap |= kernel.facts.uses_heap;
  Task task{.parameters = task::Launch{.function = host_function, .shape = shape}, .call = call};
  task.steps.emplace_back(work::Kernel{.kernel = kernel.id,
                                       .launch = launch,
                                       .arguments = copy_arguments(kernel.facts, arguments, call),
                                       .is_explicit_cluster = cluster.has_value(),
                                       .carveout = carveout_of(kernel),
                                       .sync_domain = sync_domain_of(shape),
                                       .device = current_device(),
                                       .stack_limit = static_cast<std::uint32_t>(limit_of(cudaLimitStackSize)),
                                       .heap_limit = limit_of(cudaLimitMallocHeapSize)});
  return task;
}

std::vector<void*> unpack_arguments(const void* host_function, void** extra) {
  char* buffer = nullptr;
  std::size_t bytes = 0;
  for (; pointer_of(*extra) != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
    if (pointer_of(*extra) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
      buffer = static_cast<char*>(extra[1]);
    } else {
      require(pointer_of(*extra) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
      bytes = at(static_cast<std::size_t*>(extra[1]));
    }
  }
  const KernelFacts& facts = kernel_at(host_function).facts;
  std::vector<void*> arguments;
  for (std::size_t index = 0; index < facts.parameter_bytes.size(); ++index) {
    require(buffer != nullptr && facts.parameter_offsets[index] + facts.parameter_bytes[index] <= bytes);
    arguments.push_back(buffer + facts.parameter_offsets[index]);
  }
  return arguments;
}

void note_error_read() {
  const std::scoped_lock lock(runtime_lock());
  unread_refusals.erase(std::this_thread::get_id());
}

void report_unread_refusals() {
  for (const auto& [thread, refusal] : unread_refusals) {
    report_unread_refusal(refusal.call, cudaGetErrorName(refusal.error), refusal.reason);
  }
}

void push_launch_shape(const LaunchShape& shape) {
  pushed_launches.push_back({shape, this_call()});
}

LaunchShape pop_launch_shape() {
  require(!pushed_launches.empty(), cudaErrorMissingConfiguration);
  PushedLaunch pushed = std::move(pushed_launches.back());
  pushed_launches.pop_back();
  popped_call = std::move(pushed.call);
  return pushed.shape;
}

}  // namespace gridlock::sim::cuda
