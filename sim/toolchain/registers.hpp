// The registers that a kernel really takes, which decide how many of its blocks fit at once.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gridlock::sim {

/// What `ptxas -v` says of `kernel`, by its name in the PTX, for a compute capability such as 90. Answers are cached on
/// disk. Empty without ptxas, or if it fails. It fits `HostServices::count_registers`, and any thread may call it.
std::optional<unsigned> count_registers(std::string_view ptx, const std::string& kernel, unsigned compute_capability);

}  // namespace gridlock::sim
