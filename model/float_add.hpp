// Floating-point addition as `atom.add` and `red.add` do it, on bit patterns.
#pragma once

#include <cstdint>

namespace gridlock::model {

[[nodiscard]] std::uint16_t add_f16(std::uint16_t left, std::uint16_t right);
[[nodiscard]] std::uint16_t add_bf16(std::uint16_t left, std::uint16_t right);
[[nodiscard]] std::uint32_t add_f32(std::uint32_t left, std::uint32_t right, bool flush_subnormals);
[[nodiscard]] std::uint64_t add_f64(std::uint64_t left, std::uint64_t right);

}  // namespace gridlock::model
