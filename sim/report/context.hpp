// A run, with what it takes to put its threads, memory and operations into words.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "gridlock/report.hpp"
#include "sim/check/run.hpp"
#include "sim/report/legend.hpp"
#include "sim/report/phrases.hpp"
#include "sim/report/symptom.hpp"
#include "sim/report/timeline.hpp"

namespace gridlock::sim {

struct Context {
  const Legend& legend;
  const Run& run;

  mutable std::map<RegionId, bool> regions_of_mbarriers{};

  /// The events behind the notes that `station` has made, by their line and text.
  mutable std::map<std::pair<Location, std::string>, std::pair<unsigned, const Event*>> stations{};

  [[nodiscard]] const Topology& topology() const { return run.state.machine.topology; }
  [[nodiscard]] Timeline timeline() const { return Timeline(run); }
  [[nodiscard]] unsigned grid_index(ActorId actor) const { return run.state.grid_of(block_of(actor)); }
  [[nodiscard]] const Grid& grid(ActorId actor) const { return run.state.grids[grid_index(actor)]; }

  /// Null if it has exited, or its block has not started.
  [[nodiscard]] const Thread* live_thread(ActorId actor) const;

  /// The innermost line of the user's own project.
  [[nodiscard]] Location location(SiteId site) const { return own_lines(legend.stack(site)).front(); }

  /// `file:line`, without the directories.
  [[nodiscard]] std::string line(SiteId site) const;

  /// The same, but for a helper's line it adds the caller's, since that is what a fix would move.
  [[nodiscard]] std::string call(SiteId site) const;
  [[nodiscard]] Location call_location(SiteId site) const;

  /// As `call`, but the caller is in the function that also holds `other`.
  [[nodiscard]] std::string call_beside(SiteId site, SiteId other) const;

  [[nodiscard]] Note note(SiteId site, std::string text, std::string remark = {}) const;

  /// A note with the number by which links name it. `event` may be null.
  [[nodiscard]] Note station(unsigned number, const Event* event, SiteId site, std::string_view text) const;

  /// Adds its fingerprint, and the kernels and launches of these actors.
  void identify(Finding& finding, const Symptom& symptom, std::initializer_list<ActorId> actors) const;

  /// Adds the rest of each note's call stack to the finding's locations, and words it for the kernel's language.
  [[nodiscard]] Finding with_chains(Finding finding) const;

  /// "block 0, thread 5", with the indices too if the block has several dimensions.
  [[nodiscard]] std::string thread(ActorId actor) const;

  [[nodiscard]] std::string warp(ActorId member) const;
  [[nodiscard]] std::string block(unsigned number) const;

  /// "block 0, threads 1-31", or a count and a few examples. `actors` is sorted and not empty.
  [[nodiscard]] std::string threads(std::span<const ActorId> actors) const;

  [[nodiscard]] Variable variable(RegionId region) const { return legend.variable(region); }

  /// PTX gives an array no type, but its use may show one.
  [[nodiscard]] bool holds_only_mbarriers(RegionId region) const;

  /// "`data[3]`".
  [[nodiscard]] std::string element(Address address) const;

  /// With its block, unless that is the viewer's.
  [[nodiscard]] std::string element(Spot spot, ActorId viewer) const;

  [[nodiscard]] std::string value(Address address, std::uint64_t size, std::uint64_t bits) const;

  /// What a thread's request asks for, such as "atomicInc on `counter[0]`".
  [[nodiscard]] std::string operation(ActorId thread, const Request& request) const;

  /// That, and how it turned out.
  [[nodiscard]] std::string event(const Event& event) const;
};

/// Lists the distinct locations of a finding's notes.
Finding with_locations(Finding finding);

}  // namespace gridlock::sim
