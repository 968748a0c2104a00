// Warpgroups and their registers. PTX ISA, "Warpgroup" and "setmaxnreg".
#pragma once

#include <cstdint>

namespace gridlock::model {

constexpr unsigned kWarpsPerWarpgroup = 4;
constexpr unsigned kWarpgroupSize = 128;

constexpr bool is_valid_register_change(bool increases, std::uint64_t before, std::uint64_t after) {
  return after >= 24 && after <= 256 && after % 8 == 0 && (increases ? after >= before : after <= before);
}

}  // namespace gridlock::model
