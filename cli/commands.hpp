// The commands, and the arguments that each takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/target.hpp"
#include "gridlock/options.hpp"

namespace gridlock::cli {

enum class ExitStatus : std::uint8_t { clean, findings, bad_input, inconclusive, internal_error };

struct RunCommand {
  Target target;
  Options options;
  std::string suppression_file;
  std::string json_file;
  std::string trace_file;
  std::optional<unsigned> loop_bound;
};

struct BuildCommand {
  std::vector<std::string> sources;
  std::vector<std::string> nvcc_flags;
  Device device = Device::h100;
  std::string program;
};

struct ReplayCommand {
  std::string trace_file;
  Options options;
  std::string json_file;
};

struct DiffCommand {
  Target target;  ///< Several scenarios and litmus tests, or the sources of one program.
  bool all = false;
  Options options;
  std::optional<unsigned> runs;
  std::string record_folder;
  bool recorded = false;
  std::string recordings_folder;
  std::string json_file;
};

// On a card, unless --runs says otherwise.
constexpr unsigned kRunsOfAProgram = 5;
constexpr unsigned kRunsOfALitmusTest = 10'000'000;

struct ListCommand {
  bool parameters = false;
};

/// An ExitStatus alone: parsing has already printed the help, or what is wrong.
using Command = std::variant<ExitStatus, RunCommand, BuildCommand, ReplayCommand, DiffCommand, ListCommand>;

Command parse_arguments(int count, const char* const* words);

// These throw InputError, or sim::Unsupported.
ExitStatus execute(const RunCommand& command);
ExitStatus execute(const BuildCommand& command);
ExitStatus execute(const ReplayCommand& command);
ExitStatus execute(const DiffCommand& command);
ExitStatus execute(const ListCommand& command);

inline ExitStatus execute(ExitStatus status) {
  return status;
}

}  // namespace gridlock::cli
