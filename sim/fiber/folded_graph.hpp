// The call graph with its spins folded: a poll that fails leads back to itself, whatever that did to a delay or a dead
// variable. The call that it really leads to is run on every answer that the first one ever gets, and so on from both.
// They must keep making the same calls, so nothing is taken on trust.
#pragma once

#include <boost/container/flat_map.hpp>
#include <cstdint>
#include <deque>
#include <set>
#include <vector>

#include "sim/fiber/call_graph.hpp"
#include "sim/fiber/learner.hpp"

namespace gridlock::sim {

/// Failed polls turned out to matter to some loop. It is no longer folded, and every call that `next` gave is void.
struct Unfolded {};

class FoldedGraph {
 public:
  FoldedGraph(FiberFrontEnd& front_end, CallGraph& graph) : graph_(graph), learner_(front_end, graph) {}

  /// Throws Unfolded, and what `Learner::next` does.
  CallId next(CallId from, std::uint64_t answer) {
    const auto& edges = point(from).edges;
    const auto found = edges.find(answer);
    return found != edges.end() ? found->second : add_edge(from, answer);
  }

 private:
  struct Point {
    boost::container::flat_map<std::uint64_t, CallId> edges;
    boost::container::flat_map<CallId, SiteId> stands_for;  ///< With the poll that each is owed to.
  };

  /// That `kept` stands for what follows `other` on `answer`.
  struct Claim {
    CallId kept;
    CallId other;
    std::uint64_t answer;
    SiteId poll;
  };

  Point& point(CallId call) {
    if (call >= points_.size()) points_.resize(call + 1);
    return points_[call];
  }

  CallId add_edge(CallId from, std::uint64_t answer);
  void check(const Claim& claim);
  [[noreturn]] void unfold(SiteId poll);

  CallGraph& graph_;
  Learner learner_;
  std::deque<Point> points_;
  std::vector<Claim> claims_;
  std::set<SiteId> unfolded_;
};

}  // namespace gridlock::sim
