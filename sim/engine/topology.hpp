// Which actors there are, and which scopes include them.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "model/cluster.hpp"
#include "model/ordering.hpp"
#include "sim/engine/ids.hpp"

namespace gridlock::sim {

/// What kind of thing makes an access. Asynchronous work has actors of its own, numbered after the last block, so that
/// no barrier covers it. Its accesses carry the tick of their issue, which a clock learns only from a completion.
enum class Agent : std::uint8_t {
  // Queues. Each thread has one actor of each; a warp's wgmma uses that of its lane 0.
  cp_async,
  bulk_store_read,
  bulk_store_write,
  map_read,  ///< A tensor copy's use of its map. A wait for its bulk group ends that, and so does its completion.
  wgmma,

  // Work that completes on an mbarrier. An actor serves one barrier, and one copy at a time.
  bulk_load,
  async_store,

  proxy_fence,  ///< No actor. To know it up to a tick is to know of a later proxy fence for its block's shared memory.

  thread,
};

constexpr bool uses_async_proxy(Agent agent) {
  return agent != Agent::thread && agent != Agent::cp_async && agent != Agent::async_store;
}

constexpr bool is_queue(Agent agent) {
  return agent <= Agent::wgmma;
}

/// Blocks from this number on cannot start asynchronous work: their actors would not fit an ActorId.
constexpr unsigned kMaxBlocksWithQueues = 1U << 18;

constexpr unsigned kMaxDevices = 64;

/// To scopes, the host is one more device: only system scope includes it.
constexpr unsigned kHostDevice = kMaxDevices;

struct Topology {
  /// The blocks of a launch whose clusters hold more than one.
  struct Clusters {
    unsigned first_block = 0;
    unsigned blocks = 0;
    model::ClusterShape shape{};
  };

  /// The blocks of a launch that is not on device 0, or not in memory synchronization domain 0.
  struct Domain {
    unsigned first_block = 0;
    unsigned blocks = 0;
    unsigned number = 0;
    unsigned device = 0;
  };

  /// After the last block come this many numbers for each, one for each Agent.
  static constexpr unsigned kAgentStride = 8;

  unsigned blocks_per_device = 1;
  unsigned devices = 1;
  std::vector<Clusters> clusters{};  ///< In the order of their blocks.
  std::vector<Domain> domains{};     ///< So are these.
  bool may_gain_domains = false;     ///< A later launch may bring one.
  bool spans_devices = false;        ///< Some launch is on a device other than 0.

  [[nodiscard]] unsigned blocks() const { return blocks_per_device * devices; }
  [[nodiscard]] bool is_thread(ActorId actor) const { return block_of(actor) < blocks(); }

  [[nodiscard]] Agent agent_of(ActorId actor) const {
    return is_thread(actor) ? Agent::thread : static_cast<Agent>((block_of(actor) - blocks()) % kAgentStride);
  }

  /// `owner` is a thread for a queue. Otherwise only its block means anything: it is the mbarrier's.
  [[nodiscard]] ActorId actor_for(Agent agent, ActorId owner) const {
    const unsigned block = blocks() + (block_of(owner) * kAgentStride) + static_cast<unsigned>(agent);
    return actor_of({.block = block, .thread = rank_of(owner)});
  }

  /// Undoes `actor_for`. A thread is its own.
  [[nodiscard]] ActorId owner_of(ActorId actor) const {
    if (is_thread(actor)) return actor;
    return actor_of({.block = (block_of(actor) - blocks()) / kAgentStride, .thread = rank_of(actor)});
  }

  /// Null if the block's cluster holds no other.
  [[nodiscard]] const Clusters* clusters_round(unsigned block) const {
    if (clusters.empty() || block < clusters.front().first_block) return nullptr;
    const Clusters& launch = *std::prev(std::ranges::upper_bound(clusters, block, {}, &Clusters::first_block));
    return block - launch.first_block < launch.blocks ? &launch : nullptr;
  }

  /// The block of rank 0 in this one's cluster.
  [[nodiscard]] unsigned cluster_of(unsigned block) const {
    const Clusters* launch = clusters_round(block);
    return launch != nullptr ? launch->first_block + launch->shape.member(block - launch->first_block, 0) : block;
  }

  [[nodiscard]] Domain domain_round(unsigned block) const {
    if (domains.empty() || block < domains.front().first_block) return {};
    const Domain& launch = *std::prev(std::ranges::upper_bound(domains, block, {}, &Domain::first_block));
    return block - launch.first_block < launch.blocks ? launch : Domain{};
  }

  /// See Agent::proxy_fence. Empty where a block's fences need not be told from its peers'.
  [[nodiscard]] std::optional<ActorId> proxy_fences_of(unsigned block) const {
    if (block >= kMaxBlocksWithQueues || clusters_round(block) == nullptr) return std::nullopt;
    return actor_for(Agent::proxy_fence, actor_of({.block = block}));
  }

  [[nodiscard]] model::Place place_of(ActorId actor) const {
    const unsigned block = block_of(owner_of(actor));
    const Domain domain = domain_round(block);
    return {.device = devices == 1 ? domain.device : block / blocks_per_device,
            .block = block,
            .cluster = cluster_of(block),
            .domain = domain.number};
  }

  [[nodiscard]] model::Scope common_scope(ActorId first, ActorId second) const {
    if (block_of(first) == block_of(second)) return model::Scope::block;
    return model::common_scope(place_of(first), place_of(second));
  }

  /// Wider scopes than this include the same threads.
  [[nodiscard]] model::Scope widest_scope() const {
    return spans_devices ? model::Scope::system : common_scope(0, (blocks() - 1) << kThreadBits);
  }

  /// Wider releases and acquires than this order no more.
  [[nodiscard]] model::Scope widest_synchronization() const {
    return may_gain_domains ? model::Scope::system : widest_scope();
  }
};

}  // namespace gridlock::sim
