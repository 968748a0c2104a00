// The order in which the program's threads call the runtime is the schedule's choice, and not the operating system's.
#pragma once

#include <chrono>

#include "sim/cuda/host/threads.hpp"

namespace gridlock::sim::cuda {

/// Whether no other thread is about to enter the runtime: each waits, sleeps, or has computed for `grace` since its
/// last call.
bool others_have_settled(std::chrono::microseconds grace);

/// Lets the others run until they have settled.
void let_others_settle();

/// Returns when this thread's call is to be served.
void await_turn();

/// Whether another thread may yet do anything, as opposed to being blocked.
bool others_may_act(bool even_if_stalled);

/// How long the threads that are outside the runtime have computed, in all.
std::chrono::nanoseconds cpu_time_of_others();

}  // namespace gridlock::sim::cuda
