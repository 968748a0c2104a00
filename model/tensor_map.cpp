#include "model/tensor_map.hpp"

#include <cstring>

namespace gridlock::model {
namespace {

using BrokenRule = std::optional<std::string>;

/// Calls `visit(field, index, value)` for every number in the map.
template <class Visit>
void for_each_number(TensorMap& map, Visit visit) {
  namespace field = tensor_map_field;
  const auto visit_all = [&](const TensorMapField& where, auto& values) {
    for (unsigned index = 0; index < where.count; ++index) {
      visit(where, index, values[index]);
    }
  };
  visit(field::kAddress, 0, map.address);
  visit(field::kRank, 0, map.rank);
  visit(field::kType, 0, map.type);
  visit(field::kInterleave, 0, map.interleave);
  visit(field::kSwizzle, 0, map.swizzle);
  visit(field::kFill, 0, map.fill);
  visit_all(field::kSizes, map.sizes);
  visit_all(field::kStrides, map.strides);
  visit_all(field::kBox, map.box);
  visit_all(field::kSteps, map.steps);
}

std::string must_be(const std::string& name, std::uint64_t value, const std::string& rule) {
  return name + " is " + std::to_string(value) + ", but must be " + rule;
}

BrokenRule broken_rule_of_kinds(const TensorMap& map) {
  constexpr unsigned kLeastInterleavedRank = 3;
  if (const auto type = static_cast<unsigned>(map.type); type >= kTensorTypes.size()) {
    return must_be("tensorDataType", type, "at most 12 on sm_90");
  }
  if (map.rank < 1 || map.rank > kMaxTensorRank) return must_be("tensorRank", map.rank, "from 1 to 5");
  if (map.interleave > 2) return must_be("interleave", map.interleave, "at most 2");
  if (map.interleave != 0 && map.rank < kLeastInterleavedRank) {
    return must_be("tensorRank", map.rank, "at least 3 for an interleaved layout");
  }
  if (map.swizzle > 3) return must_be("swizzle", map.swizzle, "at most 3 on sm_90");
  if (map.fill > 1) return must_be("oobFill", map.fill, "0 or 1");
  if (map.fill != 0 && map.type < TensorType::f16) return "oobFill may be NaN only for a floating-point type";
  return std::nullopt;
}

unsigned global_alignment(const TensorMap& map) {
  return map.interleave == 2 ? 32 : 16;
}

BrokenRule broken_rule_of_axis(const TensorMap& map, unsigned axis) {
  constexpr std::uint64_t kMaxSize = std::uint64_t{1} << 32;
  constexpr std::uint64_t kStrideLimit = std::uint64_t{1} << 40;
  constexpr unsigned kMaxBox = 256;
  constexpr unsigned kMaxStep = 8;
  const auto entry = [](const char* array, unsigned index) { return array + ('[' + std::to_string(index) + ']'); };
  if (map.sizes[axis] < 1 || map.sizes[axis] > kMaxSize) {
    return must_be(entry("globalDim", axis), map.sizes[axis], "from 1 to 2^32");
  }
  const std::uint64_t stride = axis == 0 ? 0 : map.strides[axis - 1];
  if (stride % global_alignment(map) != 0 || stride >= kStrideLimit) {
    return must_be(entry("globalStrides", axis - 1), stride,
                   "a multiple of " + std::to_string(global_alignment(map)) + " bytes, and less than 2^40");
  }
  if (map.box[axis] < 1 || map.box[axis] > kMaxBox) {
    return must_be(entry("boxDim", axis), map.box[axis], "from 1 to 256");
  }
  if (map.steps[axis] < 1 || map.steps[axis] > kMaxStep) {
    return must_be(entry("elementStrides", axis), map.steps[axis], "from 1 to 8");
  }
  return std::nullopt;
}

BrokenRule broken_rule_of_box(const TensorMap& map) {
  // cuda.h leaves this limit out, but the driver has it.
  constexpr std::uint64_t kMaxBoxBytes = 233'472;
  constexpr const char* kRow = "boxDim[0] times the element's size";
  if (map.row_bytes() % 16 != 0) return must_be(kRow, map.row_bytes(), "a multiple of 16 bytes");
  if (map.interleave == 0 && map.swizzle != 0 && map.row_bytes() > map.swizzle_span()) {
    return must_be(kRow, map.row_bytes(), "at most the swizzle's " + std::to_string(map.swizzle_span()) + " bytes");
  }
  if (map.box_bytes() <= kMaxBoxBytes) return std::nullopt;
  return must_be("the box's size", map.box_bytes(), "at most a multiprocessor's 233472 bytes of shared memory");
}

std::optional<ValueType> value_type_of(TensorType type) {
  switch (type) {
    case TensorType::u8:
    case TensorType::u16: return std::nullopt;
    case TensorType::u32: return ValueType::u32;
    case TensorType::s32: return ValueType::s32;
    case TensorType::u64: return ValueType::u64;
    case TensorType::s64: return ValueType::s64;
    case TensorType::f16: return ValueType::f16;
    case TensorType::bf16: return ValueType::bf16;
    case TensorType::f64: return ValueType::f64;
    default: return ValueType::f32;
  }
}

}  // namespace

std::uint64_t TensorMap::box_bytes() const {
  std::uint64_t bytes = element_bytes();
  for (unsigned axis = 0; axis < rank; ++axis) {
    bytes *= box_length(axis);
  }
  return bytes;
}

// cuda.h also asks that each stride cover the dimension below it, and that a 32-byte interleave have a 32-byte swizzle.
// The driver accepts both faults, and programs broadcast with a stride of 0.
std::optional<std::string> broken_rule(const TensorMap& map) {
  if (BrokenRule rule = broken_rule_of_kinds(map)) return rule;
  if (const unsigned alignment = global_alignment(map); map.address % alignment != 0) {
    return "globalAddress must be aligned to " + std::to_string(alignment) + " bytes, but is " +
           std::to_string(map.address % alignment) + " past that";
  }
  for (unsigned axis = 0; axis < map.rank; ++axis) {
    if (BrokenRule rule = broken_rule_of_axis(map, axis)) return rule;
  }
  return broken_rule_of_box(map);
}

std::optional<Reduction> reduction_for(TensorType type, AtomicOp op) {
  const std::optional<ValueType> value_type = value_type_of(type);
  if (!value_type || !can_reduce(op, *value_type, Space::global)) return std::nullopt;
  return Reduction{
      .op = op, .type = *value_type, .flushes_subnormals = type == TensorType::f32_ftz || type == TensorType::tf32_ftz};
}

TensorMapBytes encode_tensor_map(TensorMap map) {
  TensorMapBytes bytes{};
  for_each_number(map, [&](const TensorMapField& field, unsigned index, auto value) {
    const std::uint64_t stored = static_cast<std::uint64_t>(value) - field.bias;
    std::memcpy(&bytes[field.offset_of(index)], &stored, field.bytes);
  });
  return bytes;
}

TensorMap decode_tensor_map(const TensorMapBytes& bytes) {
  TensorMap map;
  for_each_number(map, [&]<class Number>(const TensorMapField& field, unsigned index, Number& value) {
    std::uint64_t stored = 0;
    std::memcpy(&stored, &bytes[field.offset_of(index)], field.bytes);
    value = static_cast<Number>(stored + field.bias);
  });
  return map;
}

}  // namespace gridlock::model
