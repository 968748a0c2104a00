// The body of a `check_cuda`, as something that the search can run.
#pragma once

#include <functional>

#include "sim/cuda/in_process/inner_runs.hpp"
#include "sim/program/program_target.hpp"

namespace gridlock::sim::cuda {

/// The search would take some of the body's exceptions for its own.
struct BodyThrew {
  std::exception_ptr exception;
};

class BodyTarget final : public ProgramTarget {
 public:
  /// `call` is that of `check_cuda`.
  BodyTarget(const std::function<bool()>& body, const Options& options, HostCall call);

  [[nodiscard]] unsigned workers() const override { return 1; }
  [[nodiscard]] bool stays_on_callers_thread() const override { return true; }

 private:
  RunResult run_body(const RunRequest& request);
  void add_false_result(const RunRequest& request, RunResult& result) const;

  const std::function<bool()>& body_;
  HostCall call_;
  InnerRuns runs_;
};

}  // namespace gridlock::sim::cuda
