// A graph in the language of Graphviz.
#pragma once

#include <driver_types.h>

namespace gridlock::sim::cuda {

/// Each node shows the call that made it, and that call's line.
void write_dot_file(cudaGraph_t graph, const char* path);

}  // namespace gridlock::sim::cuda
