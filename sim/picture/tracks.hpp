// Folds threads that did the same into one track, and picks the events that stand for them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/report/context.hpp"

namespace gridlock::sim {

/// Into `History::events`.
using EventIndex = std::size_t;

struct Track {
  std::vector<unsigned> blocks;
  std::vector<unsigned> ranks;  ///< In each of those.

  [[nodiscard]] std::size_t threads() const { return blocks.size() * ranks.size(); }
  [[nodiscard]] ActorId first() const { return actor_of({.block = blocks.front(), .thread = ranks.front()}); }
};

/// A track takes a step when the last of its threads does.
struct TrackEvent {
  EventIndex event = 0;
  std::size_t track = 0;
  bool is_idle_poll = false;
};

class Folding {
 public:
  /// Each of `featured` gets a track to itself.
  Folding(const Run& run, const std::set<ActorId>& featured);

  [[nodiscard]] const std::vector<Track>& tracks() const { return tracks_; }
  [[nodiscard]] const std::vector<TrackEvent>& events() const { return shown_; }
  [[nodiscard]] std::optional<std::size_t> track_of(ActorId thread) const;

  /// Those that took a step, but for which there is no room.
  [[nodiscard]] std::size_t threads_left_out() const { return threads_.size() - track_of_.size(); }

  /// The event that is shown for this one, or else itself.
  [[nodiscard]] EventIndex stand_in(EventIndex event) const;

 private:
  using Place = std::pair<std::size_t, std::size_t>;  ///< A track, and the number of a step in it.

  void find_idle_polls();
  void find_likenesses(const std::set<ActorId>& featured);
  void make_tracks(const std::set<ActorId>& featured);
  void pick_idle_poll(EventIndex index, Place place);
  void pick_events();

  const Run& run_;
  std::vector<bool> is_idle_;
  std::map<ActorId, std::uint64_t> threads_;  ///< And a hash that like ones share.
  std::vector<Track> tracks_;
  std::unordered_map<ActorId, std::size_t> track_of_;
  std::vector<TrackEvent> shown_;
  std::unordered_map<EventIndex, Place> places_;  ///< Of the events that others can follow.
  std::map<Place, EventIndex> shown_at_;
  std::map<Place, std::uint64_t> last_polled_;
};

/// "warps 1-3", "warp 0, lanes 1-31".
std::string warps_and_lanes(const std::vector<unsigned>& ranks);

}  // namespace gridlock::sim
