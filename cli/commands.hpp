// The commands, and the arguments that each takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gridlock/options.hpp"

namespace gridlock::cli {

enum class ExitStatus : std::uint8_t { clean, findings, bad_input, inconclusive, internal_error };

struct RunCommand {
  std::string target;
  std::vector<std::string> assignments;
  Options options;
  std::string json_file;
  std::string trace_file;
};

struct ReplayCommand {
  std::string trace_file;
  Options options;
  std::string json_file;
};

struct DiffCommand {
  std::vector<std::string> targets;
  bool all = false;
  std::vector<std::string> assignments;
  Options options;
  unsigned runs = 0;
  std::string record_folder;
  bool recorded = false;
  std::string recordings_folder;
  std::string json_file;
};

struct ListCommand {
  bool parameters = false;
};

/// An ExitStatus alone: parsing has already printed the help, or what is wrong.
using Command = std::variant<ExitStatus, RunCommand, ReplayCommand, DiffCommand, ListCommand>;

Command parse_arguments(int count, const char* const* words);

// These throw InputError.
ExitStatus execute(const RunCommand& command);
ExitStatus execute(const ReplayCommand& command);
ExitStatus execute(const DiffCommand& command);
ExitStatus execute(const ListCommand& command);

inline ExitStatus execute(ExitStatus status) {
  return status;
}

}  // namespace gridlock::cli
