// A launch with all that it needs to run again by itself: on another simulated device, or on a GPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gridlock/detail/element.hpp"
#include "gridlock/report.hpp"

namespace gridlock::sim {

/// The bytes of a buffer that nothing has written have this value.
constexpr char kUnwrittenByte = '\xa5';

/// An allocation or a module's variable, as the launch found it.
struct CapturedBuffer {
  std::string description{};  ///< "`d_in` (512 bytes from cudaMalloc at a.cu:25)"
  std::string variable{};     ///< Its name in the PTX, if it belongs to the kernel's module.
  detail::Element element{};
  std::uint64_t base = 0;
  std::string bytes{};
  std::vector<bool> is_undefined{};  ///< For each byte.
};

struct CapturedLaunch {
  std::string kernel{};  ///< As in the PTX.
  std::optional<Location> line{};
  std::string obstacle{};  ///< Why it cannot run by itself, if it cannot. The rest is then left empty.

  std::uint32_t module = 0;  ///< In `CapturedLaunches::modules`.
  std::string code_hash{};   ///< As in KernelSurvey, like the next.
  bool approximates = false;
  Launch shape{};
  std::optional<std::uint32_t> stack_limit{};
  std::vector<std::string> arguments{};  ///< Bytes that the kernel cannot read are zero.

  /// First those that the kernel names or the arguments point into, and then those that stored pointers lead to.
  std::vector<CapturedBuffer> buffers{};
  std::uint32_t direct_buffers = 0;
};

struct CapturedLaunches {
  std::vector<std::string> modules{};  ///< Their PTX.
  std::vector<CapturedLaunch> launches{};
  std::uint64_t beyond_limit = 0;  ///< So many more came after those.
};

std::string encode_launches(const CapturedLaunches& launches);

/// No bytes stand for no launches.
CapturedLaunches decode_launches(const std::string& bytes);

/// Calls `visit` with the offset of each word of `size` bytes at `base` that is aligned as a pointer must be.
template <class Visit>
void for_each_aligned_word(std::uint64_t base, std::size_t size, const Visit& visit) {
  constexpr std::size_t kPointerBytes = sizeof(std::uint64_t);
  for (std::size_t offset = -base % kPointerBytes; offset + kPointerBytes <= size; offset += kPointerBytes) {
    visit(offset);
  }
}

}  // namespace gridlock::sim
