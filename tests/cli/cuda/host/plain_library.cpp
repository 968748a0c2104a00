// Built without gridlock's flags, so the runtime cannot see this atomic.
#include <sched.h>

#include <atomic>

namespace {

std::atomic<bool> is_raised;

}  // namespace

extern "C" void raise_flag() {
  is_raised = true;
}

extern "C" void await_flag() {
  while (!is_raised) {
    sched_yield();
  }
}
