// A failing schedule, saved with all that it takes to run it again. docs/formats.md describes the file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gpu/compare/recording.hpp"
#include "gridlock/options.hpp"

namespace gridlock::cli {

struct Trace {
  std::string target;
  std::vector<std::string> assignments;  ///< Every parameter, so that a changed default changes nothing.
  gpu::ProgramIdentity program;
  Options options;  ///< The schedule, the seed, and what describes the machine.
  std::vector<std::string> finding_codes;
};

// Both throw InputError.
void save_trace(const std::filesystem::path& path, const Trace& trace);
Trace load_trace(const std::filesystem::path& path);

}  // namespace gridlock::cli
