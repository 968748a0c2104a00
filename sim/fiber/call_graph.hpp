// What is known of a kernel's threads: each call that one has made, and the next call after each answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "sim/fiber/fiber_front_end.hpp"

namespace gridlock::sim {

using CallId = std::uint32_t;

/// Node 0 is a thread that has not started. Operations with equal stacks are one node; the calls between them are
/// trees.
class CallGraph {
 public:
  /// No edge leads to the start.
  static constexpr CallId kUnknown = 0;

  struct Call {
    LoneCall::Kind kind = LoneCall::Kind::operation;
    std::uint32_t size = 0;  ///< Of a plain access.
    Request request{};       ///< A plain store's `value` is its bytes, packed.

    /// The thread never goes on from it.
    [[nodiscard]] bool is_last() const {
      return request.as<op::Exit>() != nullptr || request.as<op::Fail>() != nullptr;
    }
  };

  struct Edge {
    CallId node = kUnknown;  ///< The other end.
    std::uint64_t answer = 0;
  };

  [[nodiscard]] const Call& call(CallId node) const { return nodes_[node].call; }

  /// How the node was first reached.
  [[nodiscard]] Edge origin(CallId node) const { return nodes_[node].origin; }

  [[nodiscard]] CallId next(CallId from, std::uint64_t answer) const {
    const Edge& first = nodes_[from].first;
    return first.answer == answer ? first.node : later_edge(from, answer);
  }

  /// Adds an edge to the call, and returns its node. `stack` is the thread's at that call.
  CallId add(CallId from, std::uint64_t answer, const LoneCall& made, std::span<const std::byte> stack);

  [[nodiscard]] bool matches(CallId node, const LoneCall& made);

  /// One word for the bytes of a plain access. Those of one size have the same word only if they are equal.
  std::uint64_t pack(std::span<const std::byte> bytes);
  void unpack(std::uint64_t word, std::span<std::byte> bytes) const;

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

 private:
  struct Node {
    Edge first{};  ///< Most nodes have no other.
    Call call{};
    Edge origin{};
  };

  using Pair = std::pair<std::uint64_t, std::uint64_t>;
  struct PairHash {
    std::size_t operator()(const Pair& pair) const;
  };

  [[nodiscard]] CallId later_edge(CallId from, std::uint64_t answer) const;
  Call packed(const LoneCall& made);

  std::deque<Node> nodes_{Node{}};
  std::unordered_map<Pair, CallId, PairHash> later_edges_;
  std::unordered_map<Pair, CallId, PairHash> by_fingerprint_;
  std::deque<std::string> long_values_;
  std::unordered_map<std::string_view, std::uint64_t> long_value_numbers_;
};

}  // namespace gridlock::sim
