// A libcuda.so.1 with the simulator behind it, so that tests can take `fuzz` through all that it does with a GPU.
// Nothing that it shows is a GPU's result.
//
// STAND_IN_SM=80 makes it that GPU. STAND_IN_FAILS="N ERROR" fails the Nth launch and all later ones in a process.
#include <cstring>
#include <deque>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "gpu/fuzz/ptx_writer.hpp"
#include "gpu/hardware/driver.hpp"
#include "sim/os/environment.hpp"
#include "sim/program/virtual_device.hpp"

namespace {

namespace cu = gridlock::gpu::cu;
namespace sim = gridlock::sim;

constexpr cu::Result kNoBinaryForGpu = 209;
constexpr cu::Result kLaunchFailed = 719;

struct Kernel {
  const std::string* ptx;
  std::string name;
};

std::deque<std::string> modules;
std::deque<Kernel> kernels;
std::vector<std::byte> arena;
std::size_t bytes_in_use = 0;
unsigned launches = 0;

int compute_capability() {
  return std::stoi(std::string(sim::environment_value("STAND_IN_SM").value_or("90")));
}

cu::Result planned_failure() {
  unsigned first = 0;
  cu::Result error = cu::kSuccess;
  std::istringstream(std::string(sim::environment_value("STAND_IN_FAILS").value_or(""))) >> first >> error;
  return ++launches >= first ? error : cu::kSuccess;
}

void run_kernel(sim::VirtualDevice& device, const Kernel& kernel, const cu::LaunchConfig& config, void** values) {
  const std::optional<sim::KernelId> id = device.find_kernel(device.load(*kernel.ptx, "stand-in"), kernel.name);
  if (!id) throw gridlock::InputError("no such kernel");
  device.allocate({.kind = sim::MemoryKind::registered,
                   .bytes = bytes_in_use,
                   .base = reinterpret_cast<sim::Pointer>(arena.data())});
  sim::work::Kernel work{.kernel = *id, .launch = {.grid = config.grid[0], .block = config.block[0]}};
  for (const cu::LaunchAttribute& attribute : std::span(config.attributes, config.attribute_count)) {
    if (attribute.id == cu::LaunchAttribute::Id::cluster_dimension) work.launch.cluster = attribute.value[0];
  }
  for (const std::uint64_t bytes : device.facts(*id).parameter_bytes) {
    const auto* value = static_cast<const std::byte*>(*values++);
    work.arguments.emplace_back(value, value + bytes);
  }
  device.enqueue(std::move(work), {}, {});
}

void* host_address(cu::DevicePointer address) {
  return arena.data() + (address - reinterpret_cast<cu::DevicePointer>(arena.data()));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

cu::Result cuInit(unsigned /*flags*/) {
  return cu::kSuccess;
}

cu::Result cuGetErrorName(cu::Result error, const char** name) {
  *name = error == kLaunchFailed ? "CUDA_ERROR_LAUNCH_FAILED" : "CUDA_ERROR_UNKNOWN";
  return cu::kSuccess;
}

cu::Result cuDriverGetVersion(int* version) {
  *version = 0;
  return cu::kSuccess;
}

cu::Result cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return cu::kSuccess;
}

cu::Result cuDeviceGetName(char* name, int size, int /*device*/) {
  std::string_view("stand-in").copy(name, size);
  return cu::kSuccess;
}

cu::Result cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  *value = attribute == cu::kComputeCapabilityMajor ? compute_capability() / 10 : compute_capability() % 10;
  if (attribute == cu::kMultiprocessorCount) *value = 4;
  return cu::kSuccess;
}

cu::Result cuDevicePrimaryCtxRetain(cu::Handle* /*context*/, int /*device*/) {
  return cu::kSuccess;
}

cu::Result cuCtxSetCurrent(cu::Handle /*context*/) {
  return cu::kSuccess;
}

cu::Result cuLinkCreate_v2(unsigned /*count*/, int* /*options*/, void** /*values*/, std::string** linker) {
  *linker = new std::string;
  return cu::kSuccess;
}

cu::Result cuLinkAddData_v2(std::string* linker, int /*type*/, const char* ptx, std::size_t /*bytes*/,
                            const char* /*name*/, unsigned /*count*/, int* /*options*/, void** /*values*/) {
  *linker = ptx;
  const bool needs_hopper = linker->find(".target sm_90") != std::string::npos;
  return needs_hopper && compute_capability() < 90 ? kNoBinaryForGpu : cu::kSuccess;
}

cu::Result cuLinkComplete(const std::string* linker, const char** code, std::size_t* bytes) {
  *code = linker->data();
  *bytes = linker->size();
  return cu::kSuccess;
}

cu::Result cuLinkDestroy(const std::string* linker) {
  delete linker;
  return cu::kSuccess;
}

cu::Result cuModuleLoadData(const std::string** module, const char* code) {
  *module = &modules.emplace_back(code);
  return cu::kSuccess;
}

cu::Result cuModuleGetFunction(Kernel** kernel, const std::string* module, const char* name) {
  *kernel = &kernels.emplace_back(module, name);
  return cu::kSuccess;
}

cu::Result cuFuncGetAttribute(int* value, int /*attribute*/, Kernel* /*kernel*/) {
  *value = gridlock::fuzz::kThreadRegisters;
  return cu::kSuccess;
}

cu::Result cuFuncSetAttribute(Kernel* /*kernel*/, int /*attribute*/, int /*value*/) {
  return cu::kSuccess;
}

cu::Result cuMemFree_v2(cu::DevicePointer /*address*/) {
  return cu::kSuccess;
}

cu::Result cuMemAlloc_v2(void** address, std::size_t bytes) {
  constexpr std::size_t kAlignment = 256;
  arena.resize(bytes + kAlignment);
  std::size_t room = arena.size();
  *address = arena.data();
  std::align(kAlignment, bytes, *address, room);
  return cu::kSuccess;
}

cu::Result cuMemcpyHtoD_v2(cu::DevicePointer target, const void* source, std::size_t bytes) {
  std::memcpy(host_address(target), source, bytes);
  bytes_in_use = target + bytes - reinterpret_cast<cu::DevicePointer>(arena.data());
  return cu::kSuccess;
}

cu::Result cuMemcpyDtoH_v2(void* target, cu::DevicePointer source, std::size_t bytes) {
  std::memcpy(target, host_address(source), bytes);
  return cu::kSuccess;
}

cu::Result cuLaunchKernelEx(const cu::LaunchConfig* config, const Kernel* kernel, void** values, void** /*extra*/) {
  if (const cu::Result failure = planned_failure(); failure != cu::kSuccess) return failure;
  const sim::HostServices services{
      .resources_of = [](auto&&...) { return sim::KernelResources{gridlock::fuzz::kThreadRegisters}; },
      .uses_only_ptx_rules = true};
  const sim::RunResult result = sim::run_in_process(
      {}, services, [&](sim::VirtualDevice& device) { run_kernel(device, *kernel, *config, values); });
  return result.findings.empty() && !result.inconclusive_reason && !result.bad_input ? cu::kSuccess : kLaunchFailed;
}

cu::Result cuStreamQuery(cu::Handle /*stream*/) {
  return cu::kSuccess;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
