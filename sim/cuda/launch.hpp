// Launches: refused as a GPU refuses them, or queued.
#pragma once

#include <driver_types.h>

#include "sim/cuda/task.hpp"

namespace gridlock::sim::cuda {

void launch_kernel(const void* host_function, const LaunchShape& shape, void** arguments);

/// For a graph's node on the current device. The shape's stream is not used.
Task launch_task(const void* host_function, const LaunchShape& shape, void** arguments, const HostCall& call);

/// A pointer to each argument in the one buffer that `extra` describes.
std::vector<void*> unpack_arguments(const void* host_function, void** extra);

// `<<<>>>` returns nothing, so a program that never asks for its last error cannot know that a kernel did not run.
void note_error_read();
void report_unread_refusals();

// `<<<>>>` pushes its shape and evaluates the arguments; then the kernel's stub pops the shape and launches. Only the
// push is called from the line of the launch, so that is where its line is taken.
void push_launch_shape(const LaunchShape& shape);
LaunchShape pop_launch_shape();

}  // namespace gridlock::sim::cuda
