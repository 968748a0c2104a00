#include "sim/program/capture/captured_launch.hpp"

#include "sim/search/run_fields.hpp"

namespace gridlock {

GRIDLOCK_SERIALIZE(Dim3, x, y, z)
GRIDLOCK_SERIALIZE(Launch, grid, block, shared_bytes, cooperative, devices, registers, cluster)

namespace detail {

GRIDLOCK_SERIALIZE(Element, size, kind)

}  // namespace detail

namespace sim {

GRIDLOCK_SERIALIZE(CapturedBuffer, description, variable, element, base, bytes, is_undefined)
GRIDLOCK_SERIALIZE(CapturedLaunch, kernel, line, obstacle, module, code_hash, approximates, shape, stack_limit,
                   arguments, buffers, direct_buffers)
GRIDLOCK_SERIALIZE(CapturedLaunches, modules, launches, beyond_limit)

std::string encode_launches(const CapturedLaunches& launches) {
  return encoded(launches);
}

CapturedLaunches decode_launches(const std::string& bytes) {
  return bytes.empty() ? CapturedLaunches{} : decoded<CapturedLaunches>(bytes);
}

}  // namespace sim
}  // namespace gridlock
