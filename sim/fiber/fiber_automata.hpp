// Learns a C++ kernel's threads as an automaton, by running one at a time wherever its next call is not yet known.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/exhaust/thread_automata.hpp"
#include "sim/fiber/call_graph.hpp"
#include "sim/fiber/fiber_front_end.hpp"

namespace gridlock::sim {

/// Thrown by `advance` when a thread that got the same answers as before made another call.
struct Diverged {
  Location expected;
};

/// `advance` also throws what `FiberFrontEnd::resume` does. The front end must run nothing else meanwhile.
class FiberAutomata final : public ThreadAutomata {
 public:
  explicit FiberAutomata(FiberFrontEnd& front_end) : front_end_(front_end) {}

  Advance advance(Engine& engine, Slot slot, ActorId thread, LocalState from, std::uint64_t result) override;
  [[nodiscard]] std::optional<Variable> shared_variable(RegionId region) const override;

 private:
  std::optional<std::uint64_t> access(Engine& engine, Slot slot, const CallGraph::Call& call);
  CallId learn(CallId from, std::uint64_t answer);
  void replay_to(CallId target);
  void repeat(CallId from, std::uint64_t answer, CallId expected);
  void answer_call(CallId at, std::uint64_t answer);

  FiberFrontEnd& front_end_;
  CallGraph graph_;
  CallId fiber_at_ = CallGraph::kUnknown;
  LoneCall fiber_call_;
  std::vector<CallId> path_;
  std::vector<std::byte> bytes_;
};

}  // namespace gridlock::sim
