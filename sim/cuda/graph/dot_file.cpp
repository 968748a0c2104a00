#include "sim/cuda/graph/dot_file.hpp"

#include <fmt/core.h>
#include <fstream>
#include <iomanip>

#include "sim/cuda/graph/graph.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

std::string label_of(const Task& task) {
  std::string label = task.call.function;
  if (task.is<task::Launch>()) label += " " + device().facts(std::get<work::Kernel>(task.steps.front()).kernel).name;
  const std::vector<Location> lines = task.call.locate ? task.call.locate() : std::vector<Location>{};
  return lines.empty() ? label : fmt::format("{} at {}:{}", label, lines.front().file, lines.front().line);
}

std::string dot_name_of(cudaGraphNode_t node) {
  return fmt::format("node_{}", reinterpret_cast<std::uintptr_t>(node));
}

void write_nodes(std::ostream& out, cudaGraph_t graph) {
  out << "subgraph cluster_" << reinterpret_cast<std::uintptr_t>(graph) << " {\n";
  for (auto* const handle : graph_at(graph).nodes) {
    const GraphNode& node = node_at(handle);
    out << dot_name_of(handle) << " [label=" << std::quoted(label_of(node.task)) << "];\n";
    for (const Dependency& dependency : node.dependencies) {
      out << dot_name_of(dependency.from) << " -> " << dot_name_of(handle) << ";\n";
    }
    if (const auto* child = std::get_if<task::Child>(&node.task.parameters)) write_nodes(out, child->graph);
  }
  out << "}\n";
}

}  // namespace

void write_dot_file(cudaGraph_t graph, const char* path) {
  graph_at(graph);
  require(path != nullptr);
  std::ofstream out(path);
  out << "digraph dot {\n";
  write_nodes(out, graph);
  out << "}\n" << std::flush;
  require(out.good(), cudaErrorOperatingSystem);
}

}  // namespace gridlock::sim::cuda
