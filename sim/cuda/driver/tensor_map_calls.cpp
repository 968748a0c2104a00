// Encoding tensor maps.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "model/tensor_map.hpp"
#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"

using namespace gridlock::sim::cuda;

namespace {

using gridlock::model::TensorMap;
using gridlock::model::TensorMapBytes;
using gridlock::model::TensorType;

void require_rule(bool holds, const std::string& rule) {
  if (!holds) report_invalid_tensor_map(rule);
  require(holds);
}

void require_tensor_maps() {
  require(device().limits().compute_capability >= 90, cudaErrorNotSupported);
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

}  // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* target, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return serve_driver(__func__, Needs::nothing, [&] {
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
  return serve_driver(__func__, Needs::nothing, [&] {
    require_tensor_maps();
    require_rule(target != nullptr, "tensorMap must not be null");
    require_rule(address != nullptr, "globalAddress must not be null");
    TensorMap map = read_map(target);
    map.address = pointer_of(address);
    write_map(target, map);
  });
}

}  // extern "C"
