// The driver's start, its errors, and its questions about devices.
#include <algorithm>
#include <string_view>

#include "sim/cuda/driver/contexts.hpp"
#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/driver/tables.hpp"

using namespace gridlock::sim::cuda;

// Programs that load the driver by hand may ask for either revision.
#undef cuDeviceGetUuid

namespace {

template <class Use>
cudaError_t with_properties(CUdevice device, const Use& use) {
  cudaDeviceProp properties{};
  if (const cudaError_t error = cudaGetDeviceProperties(&properties, device)) return error;
  return prepare([&] { use(properties); });
}

const char* text_of_driver_error(unsigned code) {
  switch (code) {
    case CUDA_ERROR_INVALID_CONTEXT: return "invalid device context";
    case CUDA_ERROR_CONTEXT_IS_DESTROYED: return "context is destroyed";
    case CUDA_ERROR_FILE_NOT_FOUND: return "file not found";
    case CUDA_ERROR_NOT_FOUND: return "named symbol not found";
    case CUDA_ERROR_NOT_SUPPORTED: return "operation not supported";
    default: break;
  }
  const char* const name = name_of_driver_error(code);
  if (name == nullptr) return nullptr;
  const auto same = static_cast<cudaError_t>(code);
  return std::string_view(cudaGetErrorString(same)) != cudaGetErrorName(same) ? cudaGetErrorString(same) : name;
}

CUresult give_text(const char* text, const char** answer) {
  if (answer == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *answer = text;
  return text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned flags) {
  return serve_driver(__func__, Needs::nothing, [&] {
    require(flags == 0);
    initialise_driver();
  });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return give_text(name_of_driver_error(number_of(error)), name);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  return give_text(text_of_driver_error(number_of(error)), text);
}

CUresult cuDriverGetVersion(int* version) {
  return forward(__func__, Needs::nothing, [&] { return cudaDriverGetVersion(version); });
}

CUresult cuDeviceGetCount(int* count) {
  return forward(__func__, Needs::initialisation, [&] { return cudaGetDeviceCount(count); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return serve_driver(__func__, Needs::initialisation,
                      [&] { at(device) = static_cast<CUdevice>(primary_context(ordinal).device); });
}

CUresult cuDeviceGetName(char* name, int bytes, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] {
    return with_properties(device, [&](const cudaDeviceProp& properties) {
      require(name != nullptr && bytes > 0);
      name[std::string_view(properties.name).copy(name, bytes - 1)] = '\0';
    });
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] {
    return with_properties(device, [&](const cudaDeviceProp& properties) { at(uuid) = properties.uuid; });
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return cuDeviceGetUuid_v2(uuid, device);
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] {
    return with_properties(device, [&](const cudaDeviceProp& properties) { at(bytes) = properties.totalGlobalMem; });
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] {
    return with_properties(device, [&](const cudaDeviceProp& properties) {
      at(major) = properties.major;
      at(minor) = properties.minor;
    });
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] {
    const cudaError_t error = cudaDeviceGetAttribute(value, counterpart<cudaDeviceAttr>(attribute), device);
    // The runtime has no names for these. No program can tell whether memory is really compressed.
    const bool is_drivers_own = attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ||
                                attribute == CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED;
    if (error == cudaSuccess && is_drivers_own) *value = 1;
    return error;
  });
}

CUresult cuDeviceGetPCIBusId(char* text, int bytes, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] { return cudaDeviceGetPCIBusId(text, bytes, device); });
}

CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* text) {
  return forward(__func__, Needs::initialisation, [&] { return cudaDeviceGetByPCIBusId(device, text); });
}

CUresult cuDeviceCanAccessPeer(int* can_access, CUdevice device, CUdevice peer) {
  return forward(__func__, Needs::initialisation, [&] { return cudaDeviceCanAccessPeer(can_access, device, peer); });
}

CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice source, CUdevice target) {
  return forward(__func__, Needs::initialisation, [&] {
    return cudaDeviceGetP2PAttribute(value, counterpart<cudaDeviceP2PAttr>(attribute), source, target);
  });
}

// There is no profiler to tell.

CUresult cuProfilerStart() {
  return serve_driver(__func__, Needs::context, [&] {});
}

CUresult cuProfilerStop() {
  return serve_driver(__func__, Needs::context, [&] {});
}

}  // extern "C"
