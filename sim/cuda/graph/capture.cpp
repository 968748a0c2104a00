#include "sim/cuda/graph/capture.hpp"

#include <cuda_runtime_api.h>
#include <algorithm>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/handles.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

namespace gridlock::sim::cuda {
namespace {

/// One stream's part in a capture.
struct Branch {
  unsigned device = 0;
  bool is_blocking = false;
  std::vector<Dependency> dependencies{};  ///< Of its next node.

  // The same, as the program was last told.
  std::vector<cudaGraphNode_t> told_nodes{};
  std::vector<cudaGraphEdgeData> told_edges{};
};

struct Capture {
  std::uint64_t id = 0;
  cudaGraph_t graph = nullptr;
  bool owns_graph = true;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id thread{};
  HostCall begun_by{};
  std::uint64_t origin = 0;
  std::map<std::uint64_t, Branch> branches{};  ///< By the ids of their streams.
  std::set<cudaGraphNode_t> loose_ends{};      ///< The captured nodes that nothing depends on yet.
  bool is_invalidated = false;
};

constexpr CaptureMisuse kNotCapturable{.reason = "its stream is capturing, and this call cannot be part of a graph",
                                       .fix =
                                           "make the call before or after the capture, or use a form that can be "
                                           "captured, such as cudaMemcpyAsync or cudaLaunchHostFunc"};
constexpr CaptureMisuse kImplicit{
    .reason = "it uses the legacy default stream, which would have to wait for captured work",
    .fix =
        "give the call the capturing stream; work that is meant to run now needs the capture's streams to be "
        "cudaStreamNonBlocking"};
constexpr CaptureMisuse kWaitsForDevice{.reason = "it waits for a device on which a stream is capturing",
                                        .fix = "wait before the capture begins, or after the graph is launched"};
constexpr CaptureMisuse kUnsafe{
    .reason = "it takes effect at once, and would not be repeated when the graph is launched",
    .fix =
        "make the call before or after the capture; if the graph does not rely on it, cudaStreamCaptureModeRelaxed "
        "allows it"};
constexpr CaptureMisuse kWaitsForCapturedEvent{
    .reason = "its event was recorded in the capture, whose work does not run yet",
    .fix = "order captured streams with cudaStreamWaitEvent, and wait after the graph is launched"};
constexpr CaptureMisuse kIsolation{
    .reason = "a capturing stream waits for an event that was recorded outside the capture",
    .fix =
        "make the stream wait before the capture, or pass cudaEventWaitExternal; a stream takes part in a capture only "
        "once it has waited for one of its events"};
constexpr CaptureMisuse kMerge{
    .reason = "its stream and its event belong to different captures",
    .fix = "begin one capture, and let the other stream take part by waiting for one of its events"};
constexpr CaptureMisuse kUnmatched{
    .reason = "the capture was begun in another stream",
    .fix = "join this stream to the one that began the capture, and end the capture there"};
constexpr CaptureMisuse kWrongThread{
    .reason = "the capture was begun by another thread",
    .fix = "end it in the thread that began it, or begin it with cudaStreamCaptureModeRelaxed"};

thread_local cudaStreamCaptureMode mode_of_this_thread = cudaStreamCaptureModeGlobal;

std::map<std::uint64_t, Capture>& captures() {
  static std::map<std::uint64_t, Capture> the_captures;
  return the_captures;
}

const RunTable kCaptureTable = inherited_table(captures);
const RunTable kCaptureModeTable = inherited_table([]() -> auto& { return mode_of_this_thread; });

Capture* find_capture(cudaStream_t stream) {
  const std::uint64_t id = settings_of(stream).id;
  for (auto& [number, capture] : captures()) {
    if (capture.branches.contains(id)) return &capture;
  }
  return nullptr;
}

Capture& capture_of(cudaStream_t stream) {
  Capture* const capture = find_capture(stream);
  if (capture == nullptr) fail(cudaErrorIllegalState);
  return *capture;
}

Capture& valid_capture_of(cudaStream_t stream) {
  Capture& capture = capture_of(stream);
  require(!capture.is_invalidated, cudaErrorStreamCaptureInvalidated);
  return capture;
}

/// The stream takes part from now on, if it did not.
Branch& branch_of(Capture& capture, cudaStream_t stream) {
  const StreamSettings& settings = settings_of(stream);
  return capture.branches
      .try_emplace(settings.id, Branch{.device = settings.device, .is_blocking = settings.is_blocking()})
      .first->second;
}

void invalidate(Capture& capture, const CaptureMisuse& misuse, cudaError_t error, const HostCall* call = nullptr) {
  if (!std::exchange(capture.is_invalidated, true))
    report_invalidated_capture(call != nullptr ? *call : this_call(), misuse, cudaGetErrorName(error),
                               capture.begun_by);
}

template <class Forbids>
void forbid_if(const Forbids& forbids, const CaptureMisuse& misuse, cudaError_t error, const HostCall* call = nullptr) {
  bool is_forbidden = false;
  for (auto& [id, capture] : captures()) {
    if (!forbids(capture)) continue;
    invalidate(capture, misuse, error, call);
    is_forbidden = true;
  }
  require(!is_forbidden, error);
}

/// Whether work in the device's legacy stream would follow work of the capture.
bool holds_legacy_stream(const Capture& capture, unsigned ordinal) {
  return std::ranges::any_of(
      capture.branches, [&](const auto& each) { return each.second.is_blocking && each.second.device == ordinal; });
}

void add_dependencies(Branch& branch, const std::vector<Dependency>& dependencies) {
  for (const Dependency& dependency : dependencies) {
    if (std::ranges::count(branch.dependencies, dependency.from, &Dependency::from) == 0)
      branch.dependencies.push_back(dependency);
  }
}

void require_nodes_of(cudaGraph_t graph, const std::vector<Dependency>& dependencies) {
  for (const Dependency& dependency : dependencies) {
    require(node_at(dependency.from).graph == graph);
  }
}

void forget_loose_ends(Capture& capture, const std::vector<Dependency>& dependencies) {
  for (const Dependency& dependency : dependencies) {
    capture.loose_ends.erase(dependency.from);
  }
}

/// A dependent launch may overlap the kernels before it.
void make_programmatic(std::vector<Dependency>& dependencies) {
  for (Dependency& dependency : dependencies) {
    if (!node_at(dependency.from).task.is<task::Launch>()) continue;
    dependency.data.from_port = cudaGraphKernelNodePortProgrammatic;
    dependency.data.type = cudaGraphDependencyTypeProgrammatic;
  }
}

void discard(const Capture& capture) {
  if (capture.owns_graph) destroy_graph(capture.graph);
  captures().erase(std::uint64_t{capture.id});
}

cudaError_t error_at_end(Capture& capture) {
  if (capture.mode != cudaStreamCaptureModeRelaxed && capture.thread != std::this_thread::get_id()) {
    invalidate(capture, kWrongThread, cudaErrorStreamCaptureWrongThread);
    return cudaErrorStreamCaptureWrongThread;
  }
  if (capture.is_invalidated) return cudaErrorStreamCaptureInvalidated;
  forget_loose_ends(capture, capture.branches.at(capture.origin).dependencies);
  if (capture.loose_ends.empty()) return cudaSuccess;
  report_unjoined_capture(node_at(*capture.loose_ends.begin()).task.call, capture.begun_by);
  return cudaErrorStreamCaptureUnjoined;
}

}  // namespace

void begin_capture(cudaStream_t stream, cudaStreamCaptureMode mode, cudaGraph_t graph,
                   std::vector<Dependency> dependencies) {
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  if (settings_of(stream).is_legacy) {
    report_capture_of_legacy_stream();
    fail(cudaErrorStreamCaptureUnsupported);
  }
  require(!is_capturing(stream) && !is_being_captured(graph), cudaErrorIllegalState);
  if (graph != nullptr) graph_at(graph);
  require_nodes_of(graph, dependencies);
  const std::uint64_t id = next_handle_number();
  Capture& capture = captures()[id] = {.id = id,
                                       .graph = graph != nullptr ? graph : create_graph(),
                                       .owns_graph = graph == nullptr,
                                       .mode = mode,
                                       .thread = std::this_thread::get_id(),
                                       .begun_by = this_call(),
                                       .origin = settings_of(stream).id};
  branch_of(capture, stream).dependencies = std::move(dependencies);
}

cudaGraph_t end_capture(cudaStream_t stream) {
  Capture& capture = capture_of(stream);
  if (capture.origin != settings_of(stream).id) {
    invalidate(capture, kUnmatched, cudaErrorStreamCaptureUnmatched);
    fail(cudaErrorStreamCaptureUnmatched);
  }
  const cudaError_t error = error_at_end(capture);
  auto* const graph = capture.graph;
  capture.owns_graph &= error != cudaSuccess;
  discard(capture);
  require(error == cudaSuccess, error);
  return graph;
}

void leave_capture(cudaStream_t stream) {
  Capture* const capture = find_capture(stream);
  if (capture == nullptr) return;
  if (capture->origin == settings_of(stream).id) return discard(*capture);
  capture->branches.erase(settings_of(stream).id);
}

cudaStreamCaptureMode exchange_capture_mode(cudaStreamCaptureMode mode) {
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  return std::exchange(mode_of_this_thread, mode);
}

bool is_capturing(cudaStream_t stream) {
  return find_capture(stream) != nullptr;
}

bool is_being_captured(cudaGraph_t graph) {
  return std::ranges::any_of(captures(), [&](const auto& each) { return each.second.graph == graph; });
}

CaptureInfo capture_info_of(cudaStream_t stream) {
  const StreamSettings& settings = settings_of(stream);
  const auto holds_it = [&](const auto& each) { return holds_legacy_stream(each.second, settings.device); };
  require(!settings.is_legacy || std::ranges::none_of(captures(), holds_it), cudaErrorStreamCaptureImplicit);
  Capture* const capture = find_capture(stream);
  if (capture == nullptr) return {};
  if (capture->is_invalidated) return {.status = cudaStreamCaptureStatusInvalidated};
  Branch& branch = branch_of(*capture, stream);
  branch.told_nodes.clear();
  branch.told_edges.clear();
  for (const Dependency& dependency : branch.dependencies) {
    branch.told_nodes.push_back(dependency.from);
    branch.told_edges.push_back(dependency.data);
  }
  return {.status = cudaStreamCaptureStatusActive,
          .id = capture->id,
          .graph = capture->graph,
          .nodes = branch.told_nodes,
          .edges = branch.told_edges.data()};
}

void capture_task(cudaStream_t stream, Task task) {
  Capture& capture = valid_capture_of(stream);
  Branch& branch = branch_of(capture, stream);
  std::vector<Dependency> dependencies = branch.dependencies;
  const auto* const launch = std::get_if<task::Launch>(&task.parameters);
  if (launch != nullptr && launch->shape.is_dependent) make_programmatic(dependencies);
  auto* const node = add_node(capture.graph, std::move(dependencies), std::move(task));
  forget_loose_ends(capture, branch.dependencies);
  capture.loose_ends.insert(node);
  branch.dependencies = {{.from = node}};
}

void update_capture_dependencies(cudaStream_t stream, const std::vector<Dependency>& dependencies, bool replaces) {
  Capture& capture = valid_capture_of(stream);
  Branch& branch = branch_of(capture, stream);
  require_nodes_of(capture.graph, dependencies);
  // CUDA Runtime API: nodes that are removed in this way need not be joined.
  if (replaces) forget_loose_ends(capture, std::exchange(branch.dependencies, {}));
  add_dependencies(branch, dependencies);
}

CapturePoint capture_point_of(cudaStream_t stream) {
  Capture& capture = valid_capture_of(stream);
  return {.capture = capture.id, .dependencies = branch_of(capture, stream).dependencies, .call = this_call()};
}

bool is_under_way(const CapturePoint& point) {
  const auto found = captures().find(point.capture);
  return found != captures().end() && !found->second.is_invalidated;
}

void join_capture(cudaStream_t stream, const CapturePoint& point) {
  Capture& capture = captures().at(point.capture);
  if (settings_of(stream).is_legacy) {
    invalidate(capture, kImplicit, cudaErrorStreamCaptureImplicit);
    fail(cudaErrorStreamCaptureImplicit);
  }
  if (Capture* const own = find_capture(stream); own != nullptr && own != &capture) {
    invalidate(*own, kMerge, cudaErrorStreamCaptureMerge);
    capture.is_invalidated = true;
    fail(cudaErrorStreamCaptureMerge);
  }
  add_dependencies(branch_of(capture, stream), point.dependencies);
}

void invalidate_capture_of(cudaStream_t stream) {
  if (Capture* const capture = find_capture(stream)) capture->is_invalidated = true;
}

void require_outside_capture(cudaStream_t stream) {
  require_no_implicit_capture(stream);
  const Capture* const own = find_capture(stream);
  forbid_if([&](const Capture& capture) { return &capture == own; }, kNotCapturable, cudaErrorStreamCaptureUnsupported);
}

void require_no_implicit_capture(cudaStream_t stream, const HostCall* call) {
  const StreamSettings& settings = settings_of(stream);
  if (!settings.is_legacy) return;
  forbid_if([&](const Capture& capture) { return holds_legacy_stream(capture, settings.device); }, kImplicit,
            cudaErrorStreamCaptureImplicit, call);
}

void require_device_outside_capture() {
  const auto is_on_device = [](const Capture& capture) {
    return std::ranges::any_of(capture.branches,
                               [](const auto& each) { return each.second.device == current_device(); });
  };
  forbid_if(is_on_device, kWaitsForDevice, cudaErrorStreamCaptureUnsupported);
}

// CUDA Runtime API, cudaThreadExchangeStreamCaptureMode.
void require_safe_beside_captures() {
  if (mode_of_this_thread == cudaStreamCaptureModeRelaxed) return;
  const auto forbids = [](const Capture& capture) {
    if (capture.thread == std::this_thread::get_id()) return capture.mode != cudaStreamCaptureModeRelaxed;
    return capture.mode == cudaStreamCaptureModeGlobal && mode_of_this_thread == cudaStreamCaptureModeGlobal;
  };
  forbid_if(forbids, kUnsafe, cudaErrorStreamCaptureUnsupported);
}

void forbid_wait_for(const CapturePoint& point) {
  if (!is_under_way(point)) return;
  invalidate(captures().at(point.capture), kWaitsForCapturedEvent, cudaErrorCapturedEvent);
  fail(cudaErrorCapturedEvent);
}

void forbid_wait_for_uncaptured_work(cudaStream_t stream) {
  invalidate(capture_of(stream), kIsolation, cudaErrorStreamCaptureIsolation);
  fail(cudaErrorStreamCaptureIsolation);
}

}  // namespace gridlock::sim::cuda
