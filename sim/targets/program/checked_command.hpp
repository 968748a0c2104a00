// Runs any command once, and checks every CUDA process under it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/program/descendant_channel.hpp"
#include "sim/search/target.hpp"

namespace gridlock::sim {

struct CheckedCommand {
  std::vector<std::string> words{};
  std::vector<std::string> environment{};
  int output = STDOUT_FILENO;
  bool may_launch_nothing = false;
  bool is_timed_as_a_whole = false;  ///< Otherwise the timeout is only for each CUDA process.
};

struct CommandReport {
  SearchReport report{};
  std::optional<std::string> doubt{};           ///< Why it is incomplete, even if it has findings.
  std::map<std::string, Descendant> origins{};  ///< By each finding's fingerprint: the first process that had it.
};

/// Throws InputError if the command cannot be started.
CommandReport check_command(const CheckedCommand& command, const Options& options);

}  // namespace gridlock::sim
