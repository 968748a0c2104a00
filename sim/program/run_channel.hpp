// Takes a RunRequest to a child process, and its RunResult back, on a descriptor of their own.
#pragma once

#include <optional>
#include <string>

#include "sim/program/record_file.hpp"
#include "sim/search/run_result.hpp"

namespace gridlock::sim {

/// The child's end. Empty if `gridlock run` did not start this process. Call it once, before `main`: it hides the
/// request from the program's own children, and makes standard output line-buffered, so that a crash loses none of it.
/// Throws InputError if the request is from another version of gridlock.
std::optional<RunRequest> request_from_environment();

/// The last result that was sent whole counts. It does nothing without a request, or in a fork of the program.
/// It may be called at exit, after static objects are gone.
void send_result(const RunResult& result);

/// For each launch, so that the parent misses a result that does not come.
void note_launch();

/// The parent's end.
class RunChannel {
 public:
  /// The number under which the child must inherit `descriptor()`.
  static constexpr int kChildDescriptor = 198;

  explicit RunChannel(const RunRequest& request) : file_(request) {}

  [[nodiscard]] int descriptor() const { return file_.descriptor(); }

  /// NAME=VALUE, for the child's environment.
  static std::string environment_entry();

  /// How far the child's search has come.
  [[nodiscard]] Coverage coverage() const;

  [[nodiscard]] bool has_launched() const { return file_.live().has_launched; }

  /// The child's run ends as at its timeout, if it is in the simulator.
  void ask_to_stop() const { file_.live().should_stop = true; }

  /// Once the child has ended. Empty if it sent none.
  [[nodiscard]] std::optional<RunResult> result() const;

 private:
  RecordFile file_;
};

}  // namespace gridlock::sim
