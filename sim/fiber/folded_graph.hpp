// The call graph, less the differences that come of a delay or a dead variable. One call is kept, on a guess, to stand
// for others. Each of those is then run on every answer that the kept one ever gets, and so on from both. They must
// keep making the same calls, so nothing is taken on trust.
#pragma once

#include <boost/container/flat_map.hpp>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "sim/fiber/call_graph.hpp"
#include "sim/fiber/learner.hpp"

namespace gridlock::sim {

/// The guesses have changed, so every call that `next` gave is void.
struct Refolded : EndsSearch {};

/// Failed polls are folded from the start. Other calls are merged only after this many steps, if ever.
std::optional<std::uint64_t> usual_steps_before_merging();

class FoldedGraph {
 public:
  FoldedGraph(FiberFrontEnd& front_end, CallGraph& graph, std::optional<std::uint64_t> steps_before_merging)
      : graph_(graph), learner_(front_end, graph), steps_before_merging_(steps_before_merging) {}

  /// Throws Refolded, and what `Learner::next` does.
  CallId next(CallId from, std::uint64_t answer);

 private:
  using CallPair = std::pair<CallId, CallId>;

  struct Guess {
    CallPair calls;               ///< The one that is kept, and the other.
    bool is_failed_poll = false;  ///< Then it is a guess about every poll at that site.
  };

  struct Point {
    CallGraph::Edges edges;
    boost::container::flat_map<CallId, Guess> stands_for;
  };

  /// That `kept` stands for what follows `other` on `answer`.
  struct Claim {
    CallId kept;
    CallId other;
    std::uint64_t answer;
    Guess guess;
  };

  Point& point(CallId call);
  CallId add_edge(CallId from, std::uint64_t answer);
  CallId call_to_keep_for(CallId call);
  bool seem_to_converge(CallPair calls);
  std::optional<CallId> try_next(CallId from, std::uint64_t answer);
  void check(const Claim& claim);
  [[noreturn]] void withdraw(const Guess& guess);
  [[noreturn]] void refold();

  CallGraph& graph_;
  Learner learner_;
  std::optional<std::uint64_t> steps_before_merging_;
  std::uint64_t steps_ = 0;
  unsigned wrong_merges_left_ = 0;  ///< While it is 0, only failed polls are folded.
  std::set<SiteId> polls_that_matter_;
  std::set<CallPair> told_apart_;

  // These hold until it is refolded.
  std::deque<Point> points_;
  std::map<CallGraph::Hash, std::vector<CallId>> kept_by_likeness_;
  std::vector<Claim> claims_;
};

}  // namespace gridlock::sim
