// What a failing run shows of where a fix could go.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/report/context.hpp"

namespace gridlock::sim {

enum class Act : std::uint8_t {
  plain_load,
  plain_store,
  load,
  store,
  atomic,
  fence,
  barrier,
  init,
  arrival,
  wait,
  group_wait,
  cp_async,
  bulk_copy,
  wgmma,
  other,
};

/// An operation of the kernel.
struct Witness {
  Act act = Act::other;
  CallStack lines{};  ///< The user's own.
  model::Scope scope = model::Scope::system;
  bool is_uniform = false;  ///< A store or an `init` that several threads make with one address and one value.
};

struct RaceEvidence {
  std::string fingerprint{};
  std::vector<Witness> sides{};
  model::Scope apart = model::Scope::block;
  bool is_in_one_warp = false;
  bool is_across_domains = false;
  RegionId region = kNullRegion;
  bool is_of_floats = false;
  bool is_in_global_memory = false;
  std::vector<Location> calls{};  ///< If the sides are in two launches: the host's lines, the later one first.
};

struct Evidence {
  std::vector<RaceEvidence> races{};
  std::vector<Witness> synchronization{};  ///< Each line that synchronizes, once.
  model::Scope widest_scope = model::Scope::device;
  bool is_of_ptx = false;
  Language language = Language::cuda;
};

/// It needs the run's events.
Evidence evidence_of(const Context& context);

}  // namespace gridlock::sim
