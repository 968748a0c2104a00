// Finds where one thread's step follows from another's.
#pragma once

#include <vector>

#include "sim/picture/tracks.hpp"

namespace gridlock::sim {

struct Arrow {
  EventIndex from = 0;
  EventIndex to = 0;
  bool orders = false;  ///< It is an edge of happens-before. Otherwise only a value goes along it.
};

/// Those that end at one of `shown`, but for barriers. A release that an atomic only passes on has none.
std::vector<Arrow> arrows_to(const Context& context, const std::vector<TrackEvent>& shown);

}  // namespace gridlock::sim
