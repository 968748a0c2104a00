#include "sim/cuda/graph/update.hpp"

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "sim/cuda/graph/executable.hpp"
#include "sim/cuda/graph/user_objects.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

cudaGraphExecUpdateResult judge_launch(const Task& old_task, const Task& new_task) {
  if (!old_task.is<task::Launch>() || !new_task.is<task::Launch>()) return cudaGraphExecUpdateSuccess;
  const auto& before = std::get<work::Kernel>(old_task.steps.front());
  const auto& after = std::get<work::Kernel>(new_task.steps.front());
  if (before.device != after.device) return cudaGraphExecUpdateErrorUnsupportedFunctionChange;
  return before.launch.cooperative == after.launch.cooperative ? cudaGraphExecUpdateSuccess
                                                               : cudaGraphExecUpdateErrorAttributesChanged;
}

bool may_become(const cudaMemsetParams& before, const cudaMemsetParams& after) {
  const bool has_same_rows =
      before.width == after.width && before.pitch == after.pitch && before.elementSize == after.elementSize;
  return before.height == after.height && (before.height == 1 || has_same_rows);
}

bool is_linear(const cudaMemcpy3DParms& copy) {
  return copy.extent.height == 1 && copy.extent.depth == 1;
}

bool may_become(const cudaMemcpy3DParms& before, const cudaMemcpy3DParms& after) {
  const bool has_same_extent = before.extent.width == after.extent.width &&
                               before.extent.height == after.extent.height && before.extent.depth == after.extent.depth;
  return before.kind == after.kind && (has_same_extent || (is_linear(before) && is_linear(after)));
}

template <class Parameters>
bool has_forbidden_change(const Task& old_task, const Task& new_task) {
  return old_task.is<Parameters>() &&
         !may_become(std::get<Parameters>(old_task.parameters), std::get<Parameters>(new_task.parameters));
}

// CUDA Runtime API, cudaGraphExecUpdate.
cudaGraphExecUpdateResult judge_change(const Task& old_task, const Task& new_task) {
  if (type_of(old_task) != type_of(new_task)) return cudaGraphExecUpdateErrorNodeTypeChanged;
  if (has_forbidden_change<cudaMemsetParams>(old_task, new_task) ||
      has_forbidden_change<cudaMemcpy3DParms>(old_task, new_task)) {
    return cudaGraphExecUpdateErrorParametersChanged;
  }
  return judge_launch(old_task, new_task);
}

/// Pairs the nodes of an executable with those of a new graph: leaves in their order, then dependencies in theirs.
class Pairing {
 public:
  /// Returns whether the update is possible.
  bool pair_graphs(cudaGraph_t own, cudaGraph_t given);
  void apply(WorkId last_launch) const;
  [[nodiscard]] const cudaGraphExecUpdateResultInfo& info() const { return info_; }

 private:
  bool pair_nodes(cudaGraphNode_t own, cudaGraphNode_t given);
  bool compare(cudaGraphNode_t own, cudaGraphNode_t given);
  bool reject(cudaGraphExecUpdateResult result, cudaGraphNode_t node = nullptr, cudaGraphNode_t from = nullptr) {
    info_ = {.result = result, .errorNode = node, .errorFromNode = from};
    return false;
  }

  std::map<cudaGraphNode_t, cudaGraphNode_t> given_for_;
  std::set<cudaGraphNode_t> taken_;
  std::vector<cudaGraphNode_t> uncompared_;
  std::vector<std::pair<cudaGraph_t, cudaGraph_t>> graphs_;
  cudaGraphExecUpdateResultInfo info_{};
};

bool Pairing::pair_graphs(cudaGraph_t own, cudaGraph_t given) {
  const std::vector<cudaGraphNode_t> own_leaves = leaves_of(own);
  const std::vector<cudaGraphNode_t> given_leaves = leaves_of(given);
  if (graph_at(own).nodes.size() != graph_at(given).nodes.size() || given_leaves.size() < own_leaves.size()) {
    return reject(cudaGraphExecUpdateErrorTopologyChanged);
  }
  if (given_leaves.size() > own_leaves.size())
    return reject(cudaGraphExecUpdateErrorTopologyChanged, given_leaves.back());
  graphs_.emplace_back(own, given);
  for (std::size_t index = 0; index < own_leaves.size(); ++index) {
    pair_nodes(own_leaves[index], given_leaves[index]);
  }
  while (!uncompared_.empty()) {
    auto* const node = uncompared_.back();
    uncompared_.pop_back();
    if (!compare(node, given_for_.at(node))) return false;
  }
  return true;
}

/// Returns false if either is already paired with another.
bool Pairing::pair_nodes(cudaGraphNode_t own, cudaGraphNode_t given) {
  const auto [pair, is_new] = given_for_.try_emplace(own, given);
  if (!is_new) return pair->second == given;
  uncompared_.push_back(own);
  return taken_.insert(given).second;
}

bool Pairing::compare(cudaGraphNode_t own, cudaGraphNode_t given) {
  const GraphNode& before = node_at(own);
  const GraphNode& after = node_at(given);
  if (before.dependencies.size() != after.dependencies.size())
    return reject(cudaGraphExecUpdateErrorTopologyChanged, given);
  for (std::size_t index = 0; index < before.dependencies.size(); ++index) {
    const Dependency& old_edge = before.dependencies[index];
    const Dependency& new_edge = after.dependencies[index];
    if (old_edge.data.type != new_edge.data.type || !pair_nodes(old_edge.from, new_edge.from)) {
      return reject(cudaGraphExecUpdateErrorTopologyChanged, given, new_edge.from);
    }
  }
  if (const auto result = judge_change(before.task, after.task); result != cudaGraphExecUpdateSuccess)
    return reject(result, given);
  return !before.task.is<task::Child>() || pair_graphs(std::get<task::Child>(before.task.parameters).graph,
                                                       std::get<task::Child>(after.task.parameters).graph);
}

void Pairing::apply(WorkId last_launch) const {
  for (const auto& [own, given] : given_for_) {
    if (!node_at(own).task.is<task::Child>()) node_at(own).task = node_at(given).task;
  }
  for (const auto& [own, given] : graphs_) {
    drop_user_objects(graph_at(own), last_launch);
    share_user_objects(graph_at(given), graph_at(own));
  }
}

}  // namespace

void update_executable(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo& info) {
  info = {.result = cudaGraphExecUpdateError, .errorNode = nullptr, .errorFromNode = nullptr};
  const Executable& updated = executable_at(executable);
  Pairing pairing;
  const bool is_possible = pairing.pair_graphs(updated.graph, graph);
  info = pairing.info();
  require(is_possible, cudaErrorGraphExecUpdateFailure);
  pairing.apply(updated.last_launch);
}

void update_node(cudaGraphExec_t executable, cudaGraphNode_t node, Task task) {
  GraphNode& updated = node_in(executable, node);
  require(judge_change(updated.task, task) == cudaGraphExecUpdateSuccess);
  if (const auto* child = std::get_if<task::Child>(&task.parameters)) {
    Pairing pairing;
    const bool is_possible = pairing.pair_graphs(std::get<task::Child>(updated.task.parameters).graph, child->graph);
    if (is_possible) pairing.apply(executable_at(executable).last_launch);
    destroy_graph(child->graph);
    return require(is_possible);
  }
  if (const auto* copy = std::get_if<cudaMemcpy3DParms>(&task.parameters)) require(is_linear(*copy));
  updated.task = std::move(task);
}

bool& is_node_enabled(cudaGraphExec_t executable, cudaGraphNode_t node) {
  GraphNode& own = node_in(executable, node);
  const cudaGraphNodeType type = type_of(own.task);
  require(type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy || type == cudaGraphNodeTypeMemset);
  return own.is_enabled;
}

}  // namespace gridlock::sim::cuda
