// How `exec` has a build's calls of nvcc and of the linker come to gridlock.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gridlock/vocabulary.hpp"

namespace gridlock::cli {

/// NAME=VALUE entries, for use with those of `sim::environment_for`.
std::vector<std::string> environment_for_tools(std::optional<Device> device);

}  // namespace gridlock::cli
