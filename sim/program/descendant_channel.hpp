// Takes one RunRequest to every CUDA process that descends from a checked program or command, and their results back.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/program/record_file.hpp"
#include "sim/search/run_result.hpp"

namespace gridlock::sim {

struct Descendant {
  pid_t id = 0;
  std::int64_t start = 0;  ///< Ids are used again, and `exec` keeps one.
  std::vector<std::string> command{};
  std::string executable{};
  std::string folder{};
  bool is_fork = false;
};

enum class ProcessStage : std::uint8_t { running, crashed, ended };

struct DescendantResult {
  Descendant process{};
  ProcessStage stage = ProcessStage::running;
  RunResult result{};
};

/// The descendant's end. Empty if no check is above this process. It finds one even if its parent has emptied the
/// environment and closed every descriptor. Throws InputError if the request is from another version of gridlock.
std::optional<RunRequest> request_for_descendant();

/// The last result that was sent whole counts. It may be called at exit, after static objects are gone.
void send_as_descendant(const RunResult& result, ProcessStage stage, bool is_fork);

/// The check's end.
class DescendantChannel {
 public:
  explicit DescendantChannel(const RunRequest& request) : file_(request) {}

  /// NAME=VALUE, for the environment of the first process.
  [[nodiscard]] std::string environment_entry() const;

  [[nodiscard]] bool has_finding() const { return file_.live().has_finding; }
  void ask_to_stop() const { file_.live().should_stop = true; }

  /// One for each process that has begun to use its device. They are sorted by their commands, since the order in which
  /// they start may vary.
  [[nodiscard]] std::vector<DescendantResult> results() const;

 private:
  RecordFile file_;
};

}  // namespace gridlock::sim
