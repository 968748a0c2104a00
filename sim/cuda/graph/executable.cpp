#include "sim/cuda/graph/executable.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/events.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/handles.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

namespace gridlock::sim::cuda {
namespace {

std::map<cudaGraphExec_t, Executable>& executables() {
  static std::map<cudaGraphExec_t, Executable> the_executables;
  return the_executables;
}

const RunTable kExecutableTable = inherited_table(executables);

bool has_cycle(cudaGraph_t graph) {
  return !in_order(graph) || std::ranges::any_of(graph_at(graph).nodes, [](cudaGraphNode_t node) {
    const auto* const child = std::get_if<task::Child>(&node_at(node).task.parameters);
    return child != nullptr && has_cycle(child->graph);
  });
}

/// Fails the call unless the launch can allocate and free as its nodes say. Returns what must be freed first.
std::vector<Pointer> check_memory_nodes(const Executable& executable) {
  std::vector<Pointer> unfreed;
  std::set<Pointer> own;
  const std::vector<cudaGraphNode_t> nodes = all_nodes_of(executable.graph);
  for (auto* const node : nodes) {
    const Task& task = node_at(node).task;
    if (!task.is<task::Allocate>()) continue;
    const Pointer base = pointer_of(std::get<task::Allocate>(task.parameters).parameters.dptr);
    own.insert(base);
    if (grants().at(base).freed_by) continue;
    unfreed.push_back(base);
    if ((executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0) continue;
    report_invalid_graph("the memory that the graph allocated at its last launch has not been freed",
                         "free it between the launches, or instantiate with cudaGraphInstantiateFlagAutoFreeOnLaunch",
                         &task.call);
    fail(cudaErrorInvalidValue);
  }
  for (auto* const node : nodes) {
    const auto* const free = std::get_if<task::Free>(&node_at(node).task.parameters);
    if (free != nullptr && !own.contains(pointer_of(free->address)))
      grant_to_free(pointer_of(free->address), /*is_pinned=*/false);
  }
  return unfreed;
}

/// The one kernel that a node may start before the end of, or 0.
WorkId overlapped_by(const GraphNode& node, const std::map<cudaGraphNode_t, WorkId>& ends) {
  if (std::ranges::count_if(node.dependencies, &Dependency::is_programmatic) > 1) {
    device().refuse("a graph's node with several programmatic dependencies");
  }
  const auto found = std::ranges::find_if(node.dependencies, &Dependency::is_programmatic);
  return found != node.dependencies.end() ? ends.at(found->from) : 0;
}

/// What the runtime itself keeps of a node that is queued.
void note_queued(const Task& task, WorkId end) {
  if (const auto* record = std::get_if<task::Record>(&task.parameters)) record_event_at(*record, end);
  if (const auto* allocate = std::get_if<task::Allocate>(&task.parameters))
    mark_live(grants().at(pointer_of(allocate->parameters.dptr)));
  if (const auto* free = std::get_if<task::Free>(&task.parameters))
    mark_freed(grants().at(pointer_of(free->address)), task.call);
}

std::vector<WorkId> queue_graph(cudaGraph_t graph, const std::vector<WorkId>& start);

WorkId queue_node(const GraphNode& node, std::vector<WorkId> after, WorkId may_overlap) {
  const Task& task = node.task;
  if (const auto* child = std::get_if<task::Child>(&task.parameters)) after = queue_graph(child->graph, after);
  if (const auto* wait = std::get_if<task::Wait>(&task.parameters)) after.push_back(marker_of(*wait));
  if (task.steps.empty() || !node.is_enabled) return device().enqueue(work::Marker{}, std::move(after), task.call);
  HostCall call = task.call;
  call.made_graph_node = true;
  for (Work step : task.steps) {
    if (auto* kernel = std::get_if<work::Kernel>(&step)) {
      kernel->may_overlap = may_overlap;
      // It need not be on the device of the stream.
      after.push_back(barrier_of(kernel->device));
    }
    after = {device().enqueue(std::move(step), after, call)};
  }
  return after.front();
}

/// Returns the work that ends it.
std::vector<WorkId> queue_graph(cudaGraph_t graph, const std::vector<WorkId>& start) {
  std::map<cudaGraphNode_t, WorkId> ends;
  std::vector<WorkId> all = start;
  for (auto* const handle : in_order(graph).value_or(std::vector<cudaGraphNode_t>{})) {
    const GraphNode& node = node_at(handle);
    std::vector<WorkId> after = node.dependencies.empty() ? start : std::vector<WorkId>{};
    for (const Dependency& dependency : node.dependencies) {
      after.push_back(ends.at(dependency.from));
    }
    all.push_back(ends[handle] = queue_node(node, std::move(after), overlapped_by(node, ends)));
    note_queued(node.task, all.back());
  }
  // Not only the leaves, since a dependent launch can end before the kernel that it overlaps.
  return all;
}

}  // namespace

Executable& executable_at(cudaGraphExec_t executable) {
  require(executable != nullptr);
  const auto found = executables().find(executable);
  if (found != executables().end()) return found->second;
  report_invalid_graph(
      "the executable graph was destroyed, or never instantiated",
      "check the result of cudaGraphInstantiate, and destroy the executable graph only after its last launch");
  fail(cudaErrorInvalidValue);
}

cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags, cudaGraphInstantiateResult& result) {
  result = cudaGraphInstantiateError;
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) device().refuse("cudaGraphInstantiateFlagDeviceLaunch");
  require((flags &
           ~std::uint64_t{cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUseNodePriority}) == 0);
  require_safe_beside_captures();
  if (has_cycle(graph)) {
    result = cudaGraphInstantiateInvalidStructure;
    report_invalid_graph("the graph's edges form a cycle",
                         "remove one edge of the cycle; to repeat work, launch the graph again");
    fail(cudaErrorInvalidValue);
  }
  const auto is_of_graph = [&](const auto& each) { return each.second.source == graph; };
  require(!has_memory_nodes(graph) || std::ranges::none_of(executables(), is_of_graph), cudaErrorNotSupported);
  auto* const handle = new_handle<cudaGraphExec_t>();
  Executable& executable = executables()[handle] = {.graph = clone_graph(graph), .source = graph, .flags = flags};
  for (auto* const node : all_nodes_of(executable.graph)) {
    executable.clone_of[node_at(node).original] = node;
  }
  result = cudaGraphInstantiateSuccess;
  return handle;
}

void destroy_executable(cudaGraphExec_t executable) {
  const Executable& destroyed = executable_at(executable);
  destroy_graph(destroyed.graph, destroyed.last_launch);
  executables().erase(executable);
}

GraphNode& node_in(cudaGraphExec_t executable, cudaGraphNode_t node) {
  const Executable& owner = executable_at(executable);
  node_at(node);
  require(owner.clone_of.contains(node));
  return node_at(owner.clone_of.at(node));
}

void launch_graph(cudaGraphExec_t executable, cudaStream_t stream) {
  Executable& launched = executable_at(executable);
  require_outside_capture(stream);
  const std::vector<Pointer> unfreed = check_memory_nodes(launched);
  queue_marker(stream, {launched.last_launch});
  for (const Pointer base : unfreed) {
    const HostCall call = this_call();
    queue(stream, work::Free{base}, call);
    mark_freed(grants().at(base), call);
  }
  launched.last_launch = queue_marker(stream, queue_graph(launched.graph, {last_in(stream)}));
}

void upload_graph(cudaGraphExec_t executable, cudaStream_t stream) {
  Executable& uploaded = executable_at(executable);
  uploaded.last_launch = queue_marker(stream, {uploaded.last_launch});
}

}  // namespace gridlock::sim::cuda
