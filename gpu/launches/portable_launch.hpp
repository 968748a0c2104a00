// Makes a captured launch independent of where its buffers lay, so that each side can put them where it likes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/program/capture/captured_launch.hpp"

namespace gridlock::launch_diff {

/// Every side keeps a buffer's address modulo this, which is all that `cudaMalloc` promises.
constexpr std::uint64_t kKeptAlignment = 256;

/// The address of each of a launch's buffers.
using Placement = std::vector<std::uint64_t>;

/// Changes each aligned word that points into a buffer, or to its end, from one placement to another.
class Relocation {
 public:
  Relocation(const sim::CapturedLaunch& launch, const Placement& from, const Placement& to);

  /// `base` is where the bytes lie in the launch, and 0 for an argument.
  [[nodiscard]] std::string applied_to(std::string bytes, std::uint64_t base = 0) const;

 private:
  struct Move {
    std::uint64_t bytes = 0;
    std::uint64_t to = 0;
  };

  std::map<std::uint64_t, Move> moves_;
};

Placement placement_of(const sim::CapturedLaunch& launch);

/// The launch with its buffers at addresses that depend on nothing but their order. Two numbers in a buffer may happen
/// to look like a pointer. So if there are such words, a second form follows, which takes them all for numbers.
std::vector<sim::CapturedLaunch> portable_forms(const sim::CapturedLaunch& launch);

/// What a recording knows a portable launch by: its code, its shape, its arguments and the contents of its buffers.
std::string key_of_launch(const sim::CapturedLaunch& portable);

/// PTX that means the same, but lets ptxas fuse no `mul` with an `add`, and needs no managed memory.
std::string portable_ptx(std::string_view ptx);

}  // namespace gridlock::launch_diff
