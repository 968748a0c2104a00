#include "sim/cuda/graph/user_objects.hpp"

#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/handles.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

struct UserObject {
  void* pointer = nullptr;
  cudaHostFn_t destroy = nullptr;
  std::uint64_t references = 0;
  std::vector<WorkId> uses{};
};

std::map<cudaUserObject_t, UserObject>& user_objects() {
  static std::map<cudaUserObject_t, UserObject> objects;
  return objects;
}

const RunTable kUserObjectTable = inherited_table(user_objects);

void require_count(unsigned references) {
  require(references != 0 && references <= std::numeric_limits<int>::max());
}

UserObject& user_object_at(cudaUserObject_t object) {
  const auto found = user_objects().find(object);
  require(found != user_objects().end());
  return found->second;
}

}  // namespace

cudaUserObject_t create_user_object(void* pointer, cudaHostFn_t destroy, unsigned references) {
  require(destroy != nullptr);
  require_count(references);
  auto* const object = new_handle<cudaUserObject_t>();
  user_objects()[object] = {.pointer = pointer, .destroy = destroy, .references = references};
  return object;
}

void retain_user_object(cudaUserObject_t object, unsigned references) {
  require_count(references);
  user_object_at(object).references += references;
}

void release_user_object(cudaUserObject_t object, unsigned references, WorkId last_use) {
  UserObject& released = user_object_at(object);
  require(references != 0 && references <= released.references);
  released.uses.push_back(last_use);
  released.references -= references;
  if (released.references != 0) return;
  device().enqueue(host_function([destroy = released.destroy, pointer = released.pointer] { destroy(pointer); }),
                   std::move(released.uses), this_call());
  user_objects().erase(object);
}

void retain_in_graph(Graph& graph, cudaUserObject_t object, unsigned references, bool is_moved) {
  retain_user_object(object, references);
  if (is_moved) release_user_object(object, references);
  graph.objects[object] += references;
}

void release_in_graph(Graph& graph, cudaUserObject_t object, unsigned references) {
  const auto found = graph.objects.find(object);
  require(found != graph.objects.end() && references <= found->second);
  release_user_object(object, references);
  found->second -= references;
  if (found->second == 0) graph.objects.erase(found);
}

void share_user_objects(const Graph& source, Graph& target) {
  for (const auto& [object, references] : source.objects) {
    retain_in_graph(target, object, references, /*is_moved=*/false);
  }
}

void drop_user_objects(Graph& graph, WorkId last_use) {
  for (const auto& [object, references] : std::exchange(graph.objects, {})) {
    release_user_object(object, references, last_use);
  }
}

}  // namespace gridlock::sim::cuda
