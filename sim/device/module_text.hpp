// A module as the program hands it over, and what ptxas says of its kernels.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace gridlock::sim {

struct ModuleText {
  std::string_view ptx{};       ///< It may hold several units, as `ptx::join_units` makes it.
  std::string ptxas_options{};  ///< As nvcc stored them, such as "-O1 -maxrregcount=64".
  unsigned device = 0;          ///< Where its variables lie.

  /// An earlier module of the same text, whose managed variables this one shares.
  std::optional<std::uint32_t> twin{};

  bool operator==(const ModuleText&) const = default;
};

/// What ptxas gives a kernel, which PTX alone does not say.
struct KernelResources {
  unsigned registers = 0;
  std::map<std::string, std::uint32_t, std::less<>> frame_bytes{};  ///< Of each function, by its name in the PTX.
};

}  // namespace gridlock::sim
