// Runs another program, with no shell between. Nothing in its process group outlives the call, or this process.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/os/input_spool.hpp"

namespace gridlock::sim {

struct Process {
  struct Inherited {
    int ours = -1;
    int theirs = -1;
  };

  std::vector<std::string> command{};      ///< A first word with no slash is looked for in PATH.
  std::vector<std::string> environment{};  ///< NAME=VALUE, on top of ours.
  std::chrono::duration<double> time_limit{};
  InputSpool* input = nullptr;  ///< Without one, standard input is empty.

  // Our descriptors that get a copy of what it prints, as it comes.
  std::optional<int> echo_output{};
  std::optional<int> echo_errors{};

  std::optional<Inherited> inherited{};
  std::function<bool()> should_stop{};  ///< Asked often. True ends it as out of time.

  /// Asked often once it has ended. While this is true, and there is time, the rest of its process group lives on.
  std::function<bool()> waits_for_others{};
};

struct Printed {
  static constexpr std::size_t kMostBytes = std::size_t{16} << 20;

  std::string text{};
  bool is_cut = false;  ///< It passed the limit, and `text` is only its end.
};

struct ProcessResult {
  enum class Ending : std::uint8_t { exited, signalled, out_of_time };

  Ending ending = Ending::exited;
  int code = 0;  ///< The exit status, or the signal.
  Printed output{};
  Printed errors{};

  [[nodiscard]] bool succeeded() const { return ending == Ending::exited && code == 0; }
};

/// Any thread may call it. Throws InputError if the program cannot be started.
ProcessResult run_process(const Process& process);

/// "exited with status 3", "was killed by SIGSEGV".
std::string describe_ending(const ProcessResult& result);

}  // namespace gridlock::sim
