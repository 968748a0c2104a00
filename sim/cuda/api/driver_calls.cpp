// The few functions of the driver API that a program of the runtime API needs: for tensor maps, and CUTLASS's fills.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <vector>

#include "model/tensor_map.hpp"
#include "sim/cuda/copies.hpp"
#include "sim/cuda/driver/driver_covers.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

using namespace gridlock::sim::cuda;

namespace {

using gridlock::model::TensorMap;
using gridlock::model::TensorMapBytes;
using gridlock::model::TensorType;

/// The two APIs use the same error numbers, but the driver's leave the runtime's last error alone.
template <class Body>
CUresult serve_driver(DriverWord function, const Body& body) {
  return static_cast<CUresult>(serve_call(function, body));
}

void require_rule(bool holds, const std::string& rule) {
  if (!holds) report_invalid_tensor_map(rule);
  require(holds);
}

void require_tensor_maps() {
  require(device().limits().compute_capability >= 90, cudaErrorNotSupported);
}

/// A program may pass any number for an enumeration, which C++ does not let it be read as.
template <class Enumeration>
std::uint32_t number_of(const Enumeration& passed) {
  std::uint32_t number = 0;
  std::memcpy(&number, &passed, sizeof number);
  return number;
}

TensorType tensor_type_of(std::uint32_t type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64: return TensorType::f64;
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16: return TensorType::bf16;
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ: return TensorType::f32_ftz;
    default: return static_cast<TensorType>(std::min(type, 255U));
  }
}

template <class Given, class Array>
void copy_entries(const char* name, const Given* given, std::size_t count, Array& entries) {
  require_rule(given != nullptr || count == 0, fmt::format("{} must not be null", name));
  const OnProgramsBehalf programs_pointer;
  std::copy_n(given, std::min(count, entries.size()), entries.begin());
}

void write_map(CUtensorMap* target, const TensorMap& map) {
  const std::optional<std::string> rule = broken_rule(map);
  require_rule(!rule, rule.value_or(""));
  const TensorMapBytes bytes = encode_tensor_map(map);
  const OnProgramsBehalf programs_pointer;
  std::memcpy(static_cast<void*>(target), bytes.data(), bytes.size());
}

TensorMap read_map(const void* source) {
  TensorMapBytes bytes{};
  const OnProgramsBehalf programs_pointer;
  std::memcpy(bytes.data(), source, bytes.size());
  return gridlock::model::decode_tensor_map(bytes);
}

/// An asynchronous copy takes pageable bytes at its call, so it is ordered as a fill would be.
template <class Element>
CUresult fill_elements(DriverWord function, CUdeviceptr target, Element value, std::size_t count, CUstream stream) {
  return serve_driver(function, [&] {
    require(target % sizeof value == 0 && count <= std::numeric_limits<std::uint32_t>::max() / sizeof value);
    const std::vector<Element> values(count, value);
    copy(address_of(target), values.data(), count * sizeof value, cudaMemcpyHostToDevice,
         {.stream = stream, .is_async = true});
  });
}

struct DriverError {
  const char* name;
  const char* text;
};

/// It knows the errors that the functions here return.
CUresult describe_driver_error(CUresult error, const char* DriverError::* part, const char** answer) {
  static const std::map<std::uint32_t, DriverError> errors{
      {CUDA_SUCCESS, {"CUDA_SUCCESS", "no error"}},
      {CUDA_ERROR_INVALID_VALUE, {"CUDA_ERROR_INVALID_VALUE", "invalid argument"}},
      {CUDA_ERROR_NOT_INITIALIZED, {"CUDA_ERROR_NOT_INITIALIZED", "initialization error"}},
      {CUDA_ERROR_INVALID_HANDLE, {"CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"}},
      {CUDA_ERROR_NOT_PERMITTED, {"CUDA_ERROR_NOT_PERMITTED", "operation not permitted"}},
      {CUDA_ERROR_NOT_SUPPORTED, {"CUDA_ERROR_NOT_SUPPORTED", "operation not supported"}}};
  if (answer == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto found = errors.find(number_of(error));
  *answer = found != errors.end() ? found->second.*part : nullptr;
  return *answer != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

cudaError_t find_entry_point(HostWord function, const char* symbol, void** entry, unsigned version,
                             cudaDriverEntryPointQueryResult* status) {
  struct EntryPoint {
    void* address;
    unsigned first_version;
  };
  static const std::map<std::string_view, EntryPoint> entry_points{
      {"cuInit", {reinterpret_cast<void*>(&cuInit), 2000}},
      {"cuGetErrorName", {reinterpret_cast<void*>(&cuGetErrorName), 6000}},
      {"cuGetErrorString", {reinterpret_cast<void*>(&cuGetErrorString), 6000}},
      {"cuTensorMapEncodeTiled", {reinterpret_cast<void*>(&cuTensorMapEncodeTiled), 12000}},
      {"cuTensorMapReplaceAddress", {reinterpret_cast<void*>(&cuTensorMapReplaceAddress), 12000}}};
  return serve(function, [&] {
    require(symbol != nullptr);
    const auto found = entry_points.find(symbol);
    if (found == entry_points.end()) device().refuse(fmt::format("the driver's {}", symbol));
    const bool exists = version >= found->second.first_version;
    at(entry) = exists ? found->second.address : nullptr;
    if (status != nullptr) *status = exists ? cudaDriverEntryPointSuccess : cudaDriverEntryPointVersionNotSufficent;
  });
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned flags) {
  return serve_driver(__func__, [&] { require(flags == 0); });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return describe_driver_error(error, &DriverError::name, name);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  return describe_driver_error(error, &DriverError::text, text);
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t count, CUstream stream) {
  return fill_elements(__func__, target, value, count, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr target, unsigned short value, size_t count, CUstream stream) {
  return fill_elements(__func__, target, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned value, size_t count, CUstream stream) {
  return fill_elements(__func__, target, value, count, stream);
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* target, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return serve_driver(__func__, [&] {
    require_tensor_maps();
    require_rule(target != nullptr, "tensorMap must not be null");
    require_rule(number_of(promotion) <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B, "l2Promotion must be at most 3");
    TensorMap map{.address = pointer_of(address),
                  .type = tensor_type_of(number_of(type)),
                  .rank = rank,
                  .interleave = number_of(interleave),
                  .swizzle = number_of(swizzle),
                  .fill = number_of(fill)};
    copy_entries("globalDim", sizes, rank, map.sizes);
    copy_entries("globalStrides", strides, std::max(rank, 1U) - 1, map.strides);
    copy_entries("boxDim", box, rank, map.box);
    copy_entries("elementStrides", steps, rank, map.steps);
    write_map(target, map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* target, void* address) {
  return serve_driver(__func__, [&] {
    require_tensor_maps();
    require_rule(target != nullptr, "tensorMap must not be null");
    require_rule(address != nullptr, "globalAddress must not be null");
    TensorMap map = read_map(target);
    map.address = pointer_of(address);
    write_map(target, map);
  });
}

// None of the entry points takes a stream, so the flags and the per-thread forms make no difference.
cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** entry, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(__func__, symbol, entry, CUDART_VERSION, status);
}

cudaError_t cudaGetDriverEntryPoint_ptsz(const char* symbol, void** entry, unsigned long long /*flags*/,
                                         cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(__func__, symbol, entry, CUDART_VERSION, status);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** entry, unsigned version,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(__func__, symbol, entry, version, status);
}

cudaError_t cudaGetDriverEntryPointByVersion_ptsz(const char* symbol, void** entry, unsigned version,
                                                  unsigned long long /*flags*/,
                                                  cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(__func__, symbol, entry, version, status);
}

}  // extern "C"
