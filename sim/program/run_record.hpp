// Gathers the RunResult of one run of a program, epoch by epoch, and puts what went wrong into words.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/device/kernel_heap.hpp"
#include "sim/program/launch_filter.hpp"
#include "sim/program/program_legend.hpp"
#include "sim/program/scheduling.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/search/run_result.hpp"

namespace gridlock::sim {

class RunRecord {
 public:
  RunRecord(const RunRequest& request, DeviceContext& device, const Scheduling& scheduling, const KernelHeap& heap)
      : legend(device),
        filter(request.options),
        request_(request),
        device_(device),
        scheduling_(scheduling),
        heap_(heap) {}

  /// Adds the current epoch, which is over, and returns what came of it alone.
  RunResult add_epoch();

  /// Why the run cannot go on. `unsupported` says what gridlock lacks, if that is why.
  void add_ending(std::optional<std::string> unsupported);

  /// What searching a launch in place has given.
  void add_search(RunResult search);
  [[nodiscard]] SearchedInPlace& in_place() {
    return so_far_.in_place ? *so_far_.in_place : so_far_.in_place.emplace();
  }

  /// For a snapshot: the result is to be of the current epoch alone.
  void forget_earlier_epochs();

  [[nodiscard]] bool has_finding() const { return so_far_.fails(); }
  [[nodiscard]] bool has_searched_finding() const { return so_far_.in_place && !so_far_.in_place->explained.empty(); }
  [[nodiscard]] std::set<std::string> known_keys() const;

  void add_unwritten_bytes(const Bytes& source, std::span<std::byte> copy, const HostCall& call);

  // What the host's own calls do wrong, as in VirtualDevice.
  void add_finding(Finding finding);
  void add_warning(Finding warning);
  void add_unchecked(std::string what) { add_assumptions(so_far_.unchecked, {std::move(what)}); }
  void withdraw_warning(std::string_view code, const std::vector<Location>& locations);
  [[nodiscard]] std::size_t news_mark() const;

  [[nodiscard]] ProofProgress& proof() { return so_far_.proof; }

  /// With the current epoch, as far as it has run.
  [[nodiscard]] RunResult result() const;

  const ProgramLegend legend;
  LaunchFilter filter;

 private:
  [[nodiscard]] RunResult result_of_epoch(std::size_t& events_drawn) const;
  void add_failures(const Context& context, RunResult& epoch) const;
  void leave_out_consequences(RunResult& epoch) const;
  [[nodiscard]] RunCost cost() const;
  void add_failed_malloc(Finding& finding) const;
  void add_unstarted_work(Finding& hang) const;
  [[nodiscard]] Cover whole_cover() const;
  [[nodiscard]] std::vector<std::string> assumptions(const RunResult& result) const;

  const RunRequest& request_;
  DeviceContext& device_;
  const Scheduling& scheduling_;
  const KernelHeap& heap_;
  RunResult so_far_{.proof = {.is_deterministic = true}};  ///< Of the epochs before this one.
  RunCost cost_before_epoch_;
  RunCost cost_forgotten_;
  std::uint64_t work_of_earlier_epochs_ = 0;
  std::size_t events_drawn_ = 0;
  bool has_warned_of_unwritten_bytes_ = false;
};

}  // namespace gridlock::sim
