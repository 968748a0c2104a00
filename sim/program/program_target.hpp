// A host program with PTX kernels, in this process or in a child. Each run starts it anew.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "sim/search/search.hpp"

namespace gridlock::sim {

constexpr unsigned kMostGpus = 16;

/// Runs one schedule. Its first call comes alone; later ones may come from several threads at once.
using ProgramRun = std::function<RunResult(const RunRequest&)>;

struct HostProgram {
  ProgramRun execute{};

  // As in Target.
  std::function<std::string()> briefing = [] { return std::string(); };
  std::function<void(const std::string& briefing)> follow = [](const std::string& /*briefing*/) {};

  bool may_use_files = false;
  bool may_launch_nothing = false;  ///< Otherwise such a run is inconclusive.
};

/// How many runs may go side by side, if each is as large as this process or its largest child so far.
unsigned jobs_for_runs(unsigned asked);

class ProgramTarget : public Target {
 public:
  ProgramTarget(HostProgram program, const Options& options) : program_(std::move(program)), options_(options) {}

  [[nodiscard]] const Options& options() const override { return options_; }
  [[nodiscard]] Budget budget() const override;
  [[nodiscard]] unsigned workers() const override { return runs_one_at_a_time() ? 1 : jobs_for_runs(options_.jobs); }
  [[nodiscard]] bool runs_one_at_a_time() const override { return program_.may_use_files; }
  RunResult run(const RunRequest& request) override;
  Proof prove(const ProofRequest& request) override;
  std::string briefing() override { return program_.briefing(); }
  void follow(const std::string& briefing) override { program_.follow(briefing); }

 private:
  HostProgram program_;
  const Options& options_;
};

// `search` and `replay` of a ProgramTarget.
SearchReport search_program(const ProgramRun& execute, const Options& options);
SearchReport replay_program(const ProgramRun& execute, const Options& options, SchedulePlace place);

}  // namespace gridlock::sim
