#include "sim/cuda/host/reach.hpp"

#include "sim/cuda/host/shared_pages.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"

namespace gridlock::sim::cuda {

// Through an alias the pages stay closed to other threads.
Reach::Reach(ByteRange bytes, Where where) : bytes_(bytes) {
  shared_pages().for_each_near(bytes, [&](const SharedBuffer& buffer) {
    if (where == Where::anywhere && buffer.alias != nullptr && buffer.pages.holds(bytes)) {
      shift_ = buffer.through_alias(bytes.first) - bytes.first;
    }
  });
  if (shift_ == 0) shared_pages().lift(bytes);
}

Reach::~Reach() {
  try {
    if (shift_ == 0) shared_pages().restore(bytes_);
  } catch (...) {
    stop_run_by_exception();
  }
}

void* Reach::start() const {
  return address_of(bytes_.first + shift_);
}

}  // namespace gridlock::sim::cuda
