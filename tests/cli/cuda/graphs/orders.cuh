// Whether one kernel is ordered after another, for each way to queue the two.
//
// `observe_orders` is for a GPU. There the first kernel takes a while and then sets a word, the second looks at the
// word, and both use atomics. `one_order` is for gridlock: its accesses are plain, so it races unless the kernels are
// ordered.
#pragma once

#include "parts.cuh"

static __global__ void first_kernel(int* words, int is_observed) {
  if (is_observed == 0) {
    words[0] = 1;
    return;
  }
  for (int turn = 0; turn < 200; ++turn)
    __nanosleep(1'000'000);
  atomicExch(words, 1);
}

static __global__ void second_kernel(int* words, int is_observed) {
  words[1] = is_observed != 0 ? atomicAdd(words, 0) : words[0];
}

struct Pair {
  int is_observed;
  int* words = new_words(2);
  int* spare = new_words(2);
  int* pinned = new_pinned_words();
  cudaStream_t one = new_stream();
  cudaStream_t two = new_stream();
  cudaStream_t blocking = new_stream(cudaStreamDefault);
  cudaEvent_t event = new_event();

  void first(cudaStream_t stream) const { first_kernel<<<1, 1, 0, stream>>>(words, is_observed); }
  void second(cudaStream_t stream) const { second_kernel<<<1, 1, 0, stream>>>(words, is_observed); }
  cudaGraph_t first_graph() const {
    return captured([this](cudaStream_t stream) { first(stream); });
  }
  cudaGraph_t second_graph() const {
    return captured([this](cudaStream_t stream) { second(stream); });
  }
};

static void launch_both(cudaGraph_t first, cudaStream_t one, cudaGraph_t second, cudaStream_t two) {
  const cudaGraphExec_t executables[] = {instance_of(first), instance_of(second)};
  OK(cudaGraphLaunch(executables[0], one));
  OK(cudaGraphLaunch(executables[1], two));
}

static void launch_two_nodes(const Pair& p, bool has_edge) {
  const cudaGraph_t graph = new_graph();
  const cudaGraphNode_t first = add_kernel(graph, {}, first_kernel, p.words, p.is_observed);
  const cudaGraphNode_t second = add_kernel(graph, {}, second_kernel, p.words, p.is_observed);
  if (has_edge) OK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  OK(cudaGraphLaunch(instance_of(graph), p.one));
}

static const struct {
  const char* name;
  void (*queue)(const Pair& p);
} orders[] = {
    {"two-streams", [](const Pair& p) { p.first(p.one), p.second(p.two); }},
    {"nodes-with-an-edge", [](const Pair& p) { launch_two_nodes(p, true); }},
    {"nodes-without-an-edge", [](const Pair& p) { launch_two_nodes(p, false); }},
    {"graphs-in-one-stream", [](const Pair& p) { launch_both(p.first_graph(), p.one, p.second_graph(), p.one); }},
    {"graphs-in-two-streams", [](const Pair& p) { launch_both(p.first_graph(), p.one, p.second_graph(), p.two); }},
    {"graphs-in-legacy-and-blocking-streams",
     [](const Pair& p) { launch_both(p.first_graph(), nullptr, p.second_graph(), p.blocking); }},
    {"one-executable-in-two-streams",
     [](const Pair& p) {
       const cudaGraphExec_t executable = instance_of(captured([](cudaStream_t s) { nothing<<<1, 1, 0, s>>>(); }));
       p.first(p.one);
       OK(cudaGraphLaunch(executable, p.one));
       OK(cudaGraphLaunch(executable, p.two));
       p.second(p.two);
     }},
    {"two-executables-of-one-graph",
     [](const Pair& p) {
       const cudaGraph_t graph = captured([](cudaStream_t s) { nothing<<<1, 1, 0, s>>>(); });
       const cudaGraphExec_t executables[] = {instance_of(graph), instance_of(graph)};
       p.first(p.one);
       OK(cudaGraphLaunch(executables[0], p.one));
       OK(cudaGraphLaunch(executables[1], p.two));
       p.second(p.two);
     }},
    {"upload-then-launch-elsewhere",
     [](const Pair& p) {
       const cudaGraphExec_t executable = instance_of(p.second_graph());
       p.first(p.one);
       OK(cudaGraphUpload(executable, p.one));
       OK(cudaGraphLaunch(executable, p.two));
     }},
    {"work-before-the-capture",
     [](const Pair& p) {
       cudaGraph_t graph = nullptr;
       p.first(p.one);
       OK(cudaStreamBeginCapture(p.one, cudaStreamCaptureModeGlobal));
       p.second(p.one);
       OK(cudaStreamEndCapture(p.one, &graph));
       OK(cudaGraphLaunch(instance_of(graph), p.two));
     }},
    {"child-graphs-with-an-edge",
     [](const Pair& p) {
       const cudaGraph_t graph = new_graph();
       cudaGraphNode_t nodes[2] = {};
       OK(cudaGraphAddChildGraphNode(&nodes[0], graph, nullptr, 0, p.first_graph()));
       OK(cudaGraphAddChildGraphNode(&nodes[1], graph, nodes, 1, p.second_graph()));
       OK(cudaGraphLaunch(instance_of(graph), p.one));
     }},
    {"through-a-disabled-node",
     [](const Pair& p) {
       const cudaGraph_t graph = captured([&](cudaStream_t s) { p.first(s), nothing<<<1, 1, 0, s>>>(), p.second(s); });
       const cudaGraphExec_t executable = instance_of(graph);
       OK(cudaGraphNodeSetEnabled(executable, node_of(graph, 1), 0));
       OK(cudaGraphLaunch(executable, p.one));
     }},
    {"record-node-then-stream-wait",
     [](const Pair& p) {
       const cudaGraph_t graph =
           captured([&](cudaStream_t s) { p.first(s), cudaEventRecordWithFlags(p.event, s, cudaEventRecordExternal); });
       OK(cudaGraphLaunch(instance_of(graph), p.one));
       OK(cudaStreamWaitEvent(p.two, p.event));
       p.second(p.two);
     }},
    {"stream-record-then-wait-node",
     [](const Pair& p) {
       const cudaGraphExec_t executable = instance_of(
           captured([&](cudaStream_t s) { cudaStreamWaitEvent(s, p.event, cudaEventWaitExternal), p.second(s); }));
       p.first(p.one);
       OK(cudaEventRecord(p.event, p.one));
       OK(cudaGraphLaunch(executable, p.two));
     }},
    {"wait-node-then-stream-record",
     [](const Pair& p) {
       const cudaGraphExec_t executable = instance_of(
           captured([&](cudaStream_t s) { cudaStreamWaitEvent(s, p.event, cudaEventWaitExternal), p.second(s); }));
       p.first(p.one);
       OK(cudaGraphLaunch(executable, p.two));
       OK(cudaEventRecord(p.event, p.one));
     }},
    {"destroyed-executable",
     [](const Pair& p) {
       const cudaGraphExec_t executable = instance_of(p.first_graph());
       OK(cudaGraphLaunch(executable, p.one));
       OK(cudaGraphExecDestroy(executable));
       p.second(p.two);
     }},
    {"free-of-a-pool-block",
     [](const Pair& p) {
       void* block = nullptr;
       OK(cudaMallocAsync(&block, 4, p.one));
       OK(cudaStreamSynchronize(p.one));
       p.first(p.one);
       OK(cudaFree(block));
       p.second(p.two);
     }},
    {"peer-copy-in-place-of-the-second-kernel",
     [](const Pair& p) { p.first(p.one), cudaMemcpyPeer(p.words + 1, 0, p.words, 0, 4); }},
    {"peer-copy-after-a-non-blocking-stream",
     [](const Pair& p) { p.first(p.one), cudaMemcpyPeer(p.spare, 0, p.spare + 1, 0, 4), p.second(nullptr); }},
    {"peer-copy-before-a-non-blocking-stream",
     [](const Pair& p) { p.first(nullptr), cudaMemcpyPeer(p.spare, 0, p.spare + 1, 0, 4), p.second(p.two); }},
    {"peer-copy-between-blocking-streams",
     [](const Pair& p) {
       p.first(p.blocking), cudaMemcpyPeer(p.spare, 0, p.spare + 1, 0, 4), p.second(cudaStreamPerThread);
     }},
    {"async-peer-copy",
     [](const Pair& p) { p.first(p.one), cudaMemcpyPeerAsync(p.spare, 0, p.spare + 1, 0, 4, p.two), p.second(p.two); }},
    {"memset-of-device-memory", [](const Pair& p) { p.first(nullptr), cudaMemset(p.spare, 0, 4), p.second(p.two); }},
    {"memset-of-pinned-memory", [](const Pair& p) { p.first(nullptr), cudaMemset(p.pinned, 0, 4), p.second(p.two); }},
    {"async-memset-of-pinned-memory",
     [](const Pair& p) { p.first(p.one), cudaMemsetAsync(p.pinned, 0, 4, p.one), p.second(p.two); }},
};

CHECK(observe_orders) {
  for (const auto& order : orders) {
    // The first try also loads the kernels, which can wait for the device.
    bool is_ordered = true;
    for (int attempt = 0; attempt < 3; ++attempt) {
      const Pair pair{.is_observed = 1};
      order.queue(pair);
      OK(cudaGetLastError());
      is_ordered &= read_word(pair.words + 1) == 1;
    }
    std::printf("%s %s\n", order.name, is_ordered ? "ordered" : "overtakes");
  }
}

CHECK(one_order) {
  for (const auto& order : orders) {
    if (!argument_is(0, order.name)) continue;
    order.queue(Pair{.is_observed = 0});
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    return;
  }
  EXPECT(!"a known order");
}
