// A GPU for a host that cannot be run twice, such as a Python test. Each piece of work runs as soon as it is queued:
// a launch is searched by itself, and what it touched is then compared with the work that it does not follow.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sim/targets/tensors/launch_target.hpp"
#include "sim/targets/tensors/storages.hpp"

namespace gridlock::sim::tensors {

/// A view that one of torch's operators reads or writes.
struct Operand {
  std::shared_ptr<Storage> storage{};
  Layout layout{};
  bool is_write = false;
};

class TensorDevice {
 public:
  /// `search`, or something that repeats it. The target reads `options`.
  using Searcher = std::function<SearchReport(Target& target, Options& options)>;

  /// The storages get the results of schedule 0, unless the report is not clean. Throws InputError for a launch that
  /// a GPU would refuse.
  SearchReport launch(const KernelLaunch& launch, Options& options, const Searcher& searcher);

  /// For a launch that the options leave out of the check. The report is not clean only if it cannot finish.
  SearchReport compute(const KernelLaunch& launch, Options options);

  /// For an operator that torch runs on the CPU. With no stream, it is the host's own access. Returns a report only if
  /// there is something to say.
  std::optional<SearchReport> operate(Call call, std::optional<StreamId> stream, const std::vector<Operand>& operands,
                                      const Options& options);

  void wait_on_host_for_all();

  /// The work of all launches so far, as a time that is the same in every run. It says nothing of a GPU's speed.
  [[nodiscard]] double milliseconds() const;

  StreamOrder order;
  Storages storages{order};

 private:
  struct PastLaunch {
    KernelLaunch launch{};
    std::vector<Buffer> buffers{};
    Position position{};
  };

  SearchReport check_and_keep(const KernelLaunch& launch, Options& options, const Searcher& searcher);
  void check_with_those_before(const KernelLaunch& launch, std::vector<Buffer> buffers, Options& options,
                               const Searcher& searcher, SearchReport& report);
  void check_with_operator_before(KernelLaunch launch, std::span<const Buffer> buffers, Options options,
                                  RunResult& races);
  void keep_effects(const PastLaunch& done, LaunchEffects effects, const Options& options, RunResult& races);
  void remember(PastLaunch done);

  /// The newest launches of each stream, which a dependent launch may overlap.
  std::map<StreamId, std::vector<PastLaunch>> newest_;
  std::uint64_t work_ = 0;
};

}  // namespace gridlock::sim::tensors
