// Objects of the program that last as long as the graphs that refer to them.
#pragma once

#include <driver_types.h>

#include "sim/cuda/graph/graph.hpp"

namespace gridlock::sim::cuda {

cudaUserObject_t create_user_object(void* pointer, cudaHostFn_t destroy, unsigned references);
void retain_user_object(cudaUserObject_t object, unsigned references);

/// With the last reference, its destructor is queued as a host function, behind each `last_use` that was given.
void release_user_object(cudaUserObject_t object, unsigned references, WorkId last_use = 0);

void retain_in_graph(Graph& graph, cudaUserObject_t object, unsigned references, bool is_moved);
void release_in_graph(Graph& graph, cudaUserObject_t object, unsigned references);

void share_user_objects(const Graph& source, Graph& target);
void drop_user_objects(Graph& graph, WorkId last_use);

}  // namespace gridlock::sim::cuda
