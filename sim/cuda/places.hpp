// The memory at the ends of a copy or a fill, and what makes it unfit.
#pragma once

#include <driver_types.h>
#include <cstdint>
#include <string_view>

namespace gridlock::sim::cuda {

/// One end of a copy, or what a fill covers.
struct Place {
  const void* start = nullptr;
  std::uint64_t pitch = 0;
  std::uint64_t slice_pitch = 0;
};

inline Place place_of(const cudaPitchedPtr& memory) {
  return {.start = memory.ptr, .pitch = memory.pitch, .slice_pitch = memory.pitch * memory.ysize};
}

inline bool is_empty(cudaExtent extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

enum class Residence : std::uint8_t { pageable, page_locked, managed, device };

/// What a call does with one place.
struct PlaceUse {
  bool writes = false;
  bool is_called_device = true;  ///< By the direction of the copy.
  bool is_in_graph = false;
};

/// Fails the call, with a finding or a warning, if the place is freed, runs past its allocation, is a kernel's own or
/// is out of the device's reach. The extent must not be empty.
Residence checked_residence(Place place, cudaExtent extent, PlaceUse use);

/// A bad host pointer crashes the program, as it does with a GPU, and not the simulator in mid-copy.
void touch_both_ends(Place place, cudaExtent extent);

/// Whether some byte is in both, unless they are the very same bytes.
bool overlap(Place first, Place second, cudaExtent extent);

}  // namespace gridlock::sim::cuda
