// One set of the command's options, and the report of all that was checked under them.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/baseline_update.hpp"
#include "cli/commands.hpp"
#include "sim/program/embedded_check.hpp"
#include "sim/program/launch_filter.hpp"
#include "sim/targets/tensors/tensor_device.hpp"

namespace gridlock::python {

/// Those of `gridlock run` that apply to Python.
std::vector<cli::OptionSyntax> offered_options();

class Session {
 public:
  /// `words` are options, as typed. `name` says in reports what is checked. Throws InputError.
  Session(const std::vector<std::string>& words, std::string name, Device default_device, bool draws);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Options options_for_driver() const;
  [[nodiscard]] std::uint64_t launches() const { return launches_; }
  [[nodiscard]] bool has_checked_a_launch() const { return launches_ != 0 && !filter_.has_admitted_none(); }
  [[nodiscard]] bool writes_files() const;

  /// `is_interrupted` is asked ten times a second, on the caller's thread.
  void watch_for_interruption(std::function<bool()> is_interrupted);

  // These return the report of that work, if it is not clean. They throw InputError.
  std::optional<Report> launch(sim::tensors::TensorDevice& device, const sim::tensors::KernelLaunch& launch);
  std::optional<Report> operate(sim::tensors::TensorDevice& device, sim::tensors::Call call,
                                std::optional<sim::tensors::StreamId> stream,
                                const std::vector<sim::tensors::Operand>& operands);
  std::optional<Report> add_stretch(std::optional<sim::Stretch> stretch);

  /// Something could not be checked, so the whole is inconclusive.
  void add_doubt(std::string reason);

  /// For launches that another session has checked, within this one.
  void count_launches(std::uint64_t count) { launches_ += count; }

  /// Writes the files that the options name, and returns the report of everything. Unless `ran_everything`, an updated
  /// baseline keeps the entries that were not met.
  Report finish(bool ran_everything);

  [[nodiscard]] std::string text_of(const Report& report) const;

  /// Without its findings, which were shown where they happened.
  [[nodiscard]] std::string summary_of(const Report& total) const;

 private:
  sim::SearchReport search(sim::Target& target, Options& options);
  std::optional<Report> add(sim::SearchReport part);

  cli::RunCommand command_;
  Options options_;
  sim::LaunchFilter filter_;
  std::optional<cli::BaselineUpdate> update_;
  Report total_;
  std::uint64_t launches_ = 0;
  bool may_have_other_results_ = false;
  std::atomic<bool> is_interrupted_ = false;
  std::string note_on_baseline_;
};

}  // namespace gridlock::python
