// The devices: which one is current, what each is like, their settings and their peers.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <set>
#include <span>
#include <string>

#include "sim/cuda/device_settings.hpp"
#include "sim/cuda/events.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/handles.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/peers.hpp"
#include "sim/cuda/pools.hpp"
#include "sim/cuda/properties.hpp"
#include "sim/cuda/registry.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

using namespace gridlock::sim::cuda;

namespace {

void set_device_flags(unsigned flags) {
  require(flags <= cudaDeviceMask && std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  device_settings().flags = flags | cudaDeviceMapHost;
}

/// All devices are joined by links of one kind, which have native atomics.
int link_attribute(cudaDeviceP2PAttr attribute) {
  require(attribute >= cudaDevP2PAttrPerformanceRank);
  return attribute == cudaDevP2PAttrAccessSupported || attribute == cudaDevP2PAttrNativeAtomicSupported ? 1 : 0;
}

#if CUDART_VERSION >= 13000
/// The forms of it that PTX has, and gridlock runs.
unsigned capabilities_of(cudaAtomicOperation operation) {
  constexpr unsigned kIntegers = cudaAtomicCapabilitySigned | cudaAtomicCapabilityUnsigned |
                                 cudaAtomicCapabilityScalar32 | cudaAtomicCapabilityScalar64;
  require(operation <= cudaAtomicOperationFloatMax);
  switch (operation) {
    case cudaAtomicOperationIntegerIncrement:
    case cudaAtomicOperationIntegerDecrement:
      return cudaAtomicCapabilityUnsigned | cudaAtomicCapabilityScalar32 | cudaAtomicCapabilityReduction;
    case cudaAtomicOperationExchange:
    case cudaAtomicOperationCAS: return kIntegers;
    case cudaAtomicOperationFloatAdd:
      return cudaAtomicCapabilityScalar32 | cudaAtomicCapabilityScalar64 | cudaAtomicCapabilityReduction;
    case cudaAtomicOperationFloatMin:
    case cudaAtomicOperationFloatMax: return 0;
    default: return kIntegers | cudaAtomicCapabilityReduction;
  }
}
#endif

std::set<cudaAsyncCallbackHandle_t>& notifications() {
  static std::set<cudaAsyncCallbackHandle_t> registered;
  return registered;
}

const RunTable kNotificationTable = inherited_table(notifications);

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) {
  return serve(__func__, [&] { at(version) = CUDART_VERSION; });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return serve(__func__, [&] { at(version) = CUDART_VERSION; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return serve(__func__, [&] { at(count) = static_cast<int>(device_count()); });
}

cudaError_t cudaGetDevice(int* ordinal) {
  return serve(__func__, [&] { at(ordinal) = static_cast<int>(current_device()); });
}

cudaError_t cudaSetDevice(int ordinal) {
  return serve(__func__, [&] { set_current_device(ordinal); });
}

cudaError_t cudaSetValidDevices(int* ordinals, int count) {
  return serve(__func__, [&] {
    require(count == 0 || (count > 0 && ordinals != nullptr));
    prefer_devices(std::span(ordinals, count));
  });
}

cudaError_t cudaInitDevice(int ordinal, unsigned device_flags, unsigned flags) {
  return serve(__func__, [&] {
    const OnDevice on_device(checked_device(ordinal));
    if ((flags & cudaInitDeviceFlagsAreValid) != 0) set_device_flags(device_flags);
  });
}

cudaError_t cudaChooseDevice(int* ordinal, const cudaDeviceProp* wanted) {
  return serve(__func__, [&] {
    require(wanted != nullptr);
    at(ordinal) = 0;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  return serve(__func__, [&] { at(properties) = device_properties(checked_device(ordinal)); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  return serve(__func__, [&] { at(value) = device_attribute(attribute, checked_device(ordinal)); });
}

cudaError_t cudaDeviceGetPCIBusId(char* address, int room, int ordinal) {
  return serve(__func__, [&] {
    const std::string whole = pci_address_of(checked_device(ordinal));
    require(address != nullptr && room > 0);
    const size_t copied = whole.copy(address, room - 1);
    address[copied] = '\0';
    require(copied == whole.size());
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* ordinal, const char* address) {
  return serve(__func__, [&] { at(ordinal) = static_cast<int>(device_at_pci_address(address)); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return serve(__func__, [&] { set_device_flags(flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return serve(__func__, [&] { at(flags) = device_settings().flags; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return serve(__func__, [&] {
    require_safe_beside_captures();
    set_limit(limit, value);
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return serve(__func__, [&] { at(value) = limit_of(limit); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cache) {
  return serve(__func__, [&] { device_settings().cache = cache; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* cache) {
  return serve(__func__, [&] { at(cache) = device_settings().cache; });
}

// Banks are four bytes wide on these devices, whatever is asked for.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*banks*/) {
  return serve(__func__, [] {});
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return serve(__func__, [&] { at(banks) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int ordinal, int peer) {
  return serve(__func__, [&] { at(can_access) = checked_device(ordinal) != checked_device(peer) ? 1 : 0; });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int source, int target) {
  return serve(__func__, [&] {
    require(checked_device(source) != checked_device(target), cudaErrorInvalidDevice);
    at(value) = link_attribute(attribute);
  });
}

#if CUDART_VERSION >= 13000
cudaError_t cudaDeviceGetP2PAtomicCapabilities(unsigned* capabilities, const cudaAtomicOperation* operations,
                                               unsigned count, int source, int target) {
  return serve(__func__, [&] {
    require(checked_device(source) != checked_device(target), cudaErrorInvalidDevice);
    require(capabilities != nullptr && operations != nullptr);
    std::ranges::transform(std::span(operations, count), capabilities, capabilities_of);
  });
}
#endif

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return serve(__func__, [&] {
    require(flags == 0);
    enable_peer_access(checked_device(peer));
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return serve(__func__, [&] { disable_peer_access(checked_device(peer)); });
}

cudaError_t cudaDeviceSynchronize() {
  return serve(__func__, [] {
    synchronize_device();
    trim_pools_to_their_thresholds();
  });
}

cudaError_t cudaDeviceReset() {
  return serve(__func__, [] {
    synchronize_device();
    reset_peer_access();
    reset_memory();
    reset_pools();
    reset_events();
    reset_streams();
    reset_modules();
    device_settings() = {};
  });
}

// The one notification is that a process is over its memory budget, and a simulated device has no such budget.
cudaError_t cudaDeviceRegisterAsyncNotification(int ordinal, cudaAsyncCallback function, void* /*data*/,
                                                cudaAsyncCallbackHandle_t* handle) {
  return serve(__func__, [&] {
    require_device(ordinal);
    require(function != nullptr);
    notifications().insert(at(handle) = new_handle<cudaAsyncCallbackHandle_t>());
  });
}

cudaError_t cudaDeviceUnregisterAsyncNotification(int ordinal, cudaAsyncCallbackHandle_t handle) {
  return serve(__func__, [&] {
    require_device(ordinal);
    require(notifications().erase(handle) != 0);
  });
}

// There is no cache to reset, and no profiler to tell.

cudaError_t cudaCtxResetPersistingL2Cache() {
  return serve(__func__, [] {});
}

extern "C" cudaError_t cudaProfilerStart() {
  return serve(__func__, [] {});
}

extern "C" cudaError_t cudaProfilerStop() {
  return serve(__func__, [] {});
}
