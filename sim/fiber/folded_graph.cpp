#include "sim/fiber/folded_graph.hpp"

#include "model/mbarrier.hpp"

namespace gridlock::sim {
namespace {

/// A loop that counts its tries has no end of them.
constexpr std::size_t kMostStoodFor = 1024;

/// Then the thread could really get this answer again and again.
bool changes_nothing(const Request& request, std::uint64_t answer) {
  if (const auto* mbarrier = request.as<op::Mbarrier>()) return model::is_wait(mbarrier->op);
  const auto* atomic = request.as<op::Atomic>();
  if (atomic == nullptr) return request.as<op::Load>() != nullptr;
  return model::updated_value(update_of(*atomic, request.operands), answer).value_or(answer) == answer;
}

}  // namespace

CallId FoldedGraph::add_edge(CallId from, std::uint64_t answer) {
  CallId to = learner_.next(from, answer);
  const Request& request = graph_.call(from).request;
  if (changes_nothing(request, answer) && graph_.are_alike(from, to) && !unfolded_.contains(request.site)) {
    to = from;
    claims_.push_back({.kept = from, .other = from, .answer = answer, .poll = request.site});
  }
  point(from).edges.emplace(answer, to);
  for (const auto& [other, poll] : point(from).stands_for) {
    claims_.push_back({.kept = to, .other = other, .answer = answer, .poll = poll});
  }
  while (!claims_.empty()) {
    const Claim claim = claims_.back();
    claims_.pop_back();
    check(claim);
  }
  return to;
}

void FoldedGraph::check(const Claim& claim) {
  CallId reached = CallGraph::kStart;
  try {
    reached = learner_.next(claim.other, claim.answer);
  } catch (const Interrupted&) {
    throw;
  } catch (const Diverged&) {
    throw;
  } catch (...) {
    // The kernel's own exception counts only if a real schedule leads to it.
    unfold(claim.poll);
  }
  Point& kept = point(claim.kept);
  if (reached == claim.kept || !kept.stands_for.emplace(reached, claim.poll).second) return;
  if (!graph_.are_alike(claim.kept, reached) || kept.stands_for.size() > kMostStoodFor) unfold(claim.poll);
  for (const auto& [answer, to] : kept.edges) {
    claims_.push_back({.kept = to, .other = reached, .answer = answer, .poll = claim.poll});
  }
}

void FoldedGraph::unfold(SiteId poll) {
  unfolded_.insert(poll);
  points_.clear();
  claims_.clear();
  throw Unfolded{};
}

}  // namespace gridlock::sim
