// The link to the file that Tables.cmake writes from the toolkit's headers.
#pragma once

#include <span>

namespace gridlock::sim::cuda {

/// The enumerator of `CUresult` with this value, or null.
const char* name_of_driver_error(unsigned code);

/// A version of CUDA that added a function of the driver, or changed its arguments.
struct Revision {
  const char* function;
  int version;
};

std::span<const Revision> driver_revisions();

}  // namespace gridlock::sim::cuda
