// The commands, and the arguments that each takes.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/syntax.hpp"
#include "cli/target.hpp"
#include "gridlock/options.hpp"

namespace gridlock::cli {

enum class ExitStatus : std::uint8_t { clean, findings, bad_input, inconclusive, internal_error };

/// How a report is printed, and the files that it also goes to.
struct Outputs {
  bool is_short = false;
  bool is_verbose = false;  ///< Also print the assumptions.
  std::string json_file{};
  std::string html_file{};
  std::string sarif_file{};
};

struct RunCommand {
  Target target;
  std::optional<Device> device;
  Options options;
  std::string suppression_file;
  Outputs outputs;
  std::string trace_file;
  std::optional<unsigned> loop_bound;
  std::string baseline_file;
  bool updates_baseline = false;
};

struct ExecCommand {
  RunCommand run;  ///< The command is in the target's `arguments`.
  bool has_timeout = false;
};

/// A build's call of nvcc or of a linker under `exec`.
struct ToolCommand {
  bool is_nvcc = false;
  std::string file;
  std::vector<std::string> words;
};

struct BuildCommand {
  std::vector<std::string> sources;
  std::vector<std::string> nvcc_flags;
  std::optional<Device> device;
  std::string program;
};

struct ReplayCommand {
  std::string trace_file;
  Options options;
  Outputs outputs;
};

struct Recordings {
  std::string record_to;
  bool uses_shipped = false;
  std::string read_from;
};

struct DiffCommand {
  Target target;  ///< Several scenarios and litmus tests, or the sources of one program.
  bool all = false;
  Options options;
  std::optional<unsigned> runs;
  Recordings recordings;
  Outputs outputs;
};

// On a GPU, unless --runs says otherwise.
constexpr unsigned kRunsOfAProgram = 5;
constexpr unsigned kRunsOfALitmusTest = 10'000'000;

struct FuzzCommand {
  std::vector<std::string> files;
  std::optional<std::uint64_t> programs;
  std::uint64_t seed = 1;
  unsigned jobs = 0;
  std::optional<unsigned> schedules;
  std::optional<unsigned> runs;
  std::optional<std::chrono::duration<double>> timeout;
  std::uint64_t most_disagreements = 10;
  bool shrinks = true;
  bool without_gpu = false;
  bool lists_instructions = false;
  Recordings recordings;
  std::string reproducers_folder = ".";
  std::string save_folder;
  std::string checkpoint_file;
  std::string json_file;
};

constexpr std::uint64_t kProgramsToFuzz = 1000;

/// So that a checkpoint stays within the limit on files.
constexpr std::uint64_t kMostProgramsToFuzz = 10'000'000;

struct ListCommand {
  bool parameters = false;
};

struct ExplainCommand {
  std::string code;
  std::string save_folder;
};

struct LearnCommand {
  std::string lesson;
  std::vector<std::string> own_lessons;
  std::string work_folder;
  std::string export_folder;
  bool only_lists = false;
};

struct ManualCommand {
  Syntax syntax;
};

struct CompleteCommand {
  Syntax syntax;
  std::vector<std::string> words;  ///< Those after `gridlock`, up to the one that is being typed.
};

/// Another process has started this one, to compare its launches with a GPU.
struct ServeComparisonsCommand {};

/// An ExitStatus alone: parsing has already printed the help, or what is wrong.
using Command = std::variant<ExitStatus, RunCommand, ExecCommand, ToolCommand, BuildCommand, ReplayCommand, DiffCommand,
                             FuzzCommand, ListCommand, ExplainCommand, LearnCommand, ManualCommand, CompleteCommand,
                             ServeComparisonsCommand>;

Command parse_arguments(int count, const char* const* words);

// These throw InputError, or sim::Unsupported.
ExitStatus execute(const RunCommand& command);
ExitStatus execute(const ExecCommand& command);
ExitStatus execute(const ToolCommand& command);
ExitStatus execute(const BuildCommand& command);
ExitStatus execute(const ReplayCommand& command);
ExitStatus execute(const DiffCommand& command);
ExitStatus execute(const FuzzCommand& command);
ExitStatus execute(const ListCommand& command);
ExitStatus execute(const ExplainCommand& command);
ExitStatus execute(const LearnCommand& command);
ExitStatus execute(const ManualCommand& command);
ExitStatus execute(const CompleteCommand& command);
ExitStatus execute(const ServeComparisonsCommand& command);

inline ExitStatus execute(ExitStatus status) {
  return status;
}

}  // namespace gridlock::cli
