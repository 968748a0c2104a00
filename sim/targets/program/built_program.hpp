// Runs a program that is linked against gridlock's runtime: one process for each schedule.
#pragma once

#include <unistd.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/os/process.hpp"
#include "sim/search/run_result.hpp"

namespace gridlock::sim {

class Descendants;
class RunChannel;

class BuiltProgram {
 public:
  struct Settings {
    std::vector<std::string> command{};
    std::vector<std::string> environment{};

    // Where the first run's output goes. That of the others is only kept.
    std::optional<int> output = STDOUT_FILENO;
    std::optional<int> errors = STDERR_FILENO;

    bool may_exit_with_any_status = false;
    bool may_start_processes = false;  ///< They are then checked too, and no two runs may overlap.

    /// Sees every run that had no finding, on the thread that ran it. With it, every schedule is a whole run.
    std::function<void(const RunRequest&, const ProcessResult&)> observe{};
  };

  explicit BuiltProgram(Settings settings) : settings_(std::move(settings)) {}

  /// A ProgramRun.
  RunResult run(const RunRequest& request);

  /// Every run gets the same from it.
  InputSpool& input() { return input_; }

  /// What the first run read and printed. With it, another process can make the later runs as this one would.
  std::string briefing();
  void follow(const std::string& briefing);

 private:
  struct FirstRun {
    std::uint64_t index = 0;
    std::string output;
    std::string errors;
  };

  Process process_for(const RunRequest& request, const RunChannel& channel, Descendants* descendants);
  void judge_ending(const RunRequest& request, const ProcessResult& process, bool has_result, RunResult& result) const;

  Settings settings_;
  InputSpool input_;
  std::optional<FirstRun> first_;
};

}  // namespace gridlock::sim
