// What becomes of a build's own calls of nvcc and of the linker under `gridlock exec`. The first word is the tool's
// name.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gridlock/vocabulary.hpp"

namespace gridlock::sim {

/// It makes PTX for one architecture, in place of all the code that the build asks for, and adds what the checks need.
std::vector<std::string> nvcc_call_for_simulator(const std::vector<std::string>& words, std::optional<Device> device);

/// gridlock's runtime takes the place of each library that has a stand-in. A call with none of them stays as it is.
std::vector<std::string> linker_call_for_simulator(const std::vector<std::string>& words,
                                                   const std::filesystem::path& stand_ins);

}  // namespace gridlock::sim
