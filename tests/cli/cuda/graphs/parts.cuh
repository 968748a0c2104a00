// What the checks of graphs, pools and several devices are built from.
#pragma once

#include <initializer_list>

#include "checks.cuh"
#include "status.cuh"

static __device__ int symbol[4];

static __global__ void nothing() {}

static __global__ void put(int* word, int value) {
  *word = value;
}

static __global__ void append(int* word, int digit) {
  *word = 10 * *word + digit;
}

static cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

static cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreate(&event));
  return event;
}

static int* new_words(int count = 1) {
  int* words = nullptr;
  OK(cudaMalloc(&words, count * sizeof *words));
  OK(cudaMemset(words, 0, count * sizeof *words));
  OK(cudaDeviceSynchronize());
  return words;
}

static int* new_pinned_words(int count = 1) {
  int* words = nullptr;
  OK(cudaMallocHost(&words, count * sizeof *words));
  std::memset(words, 0, count * sizeof *words);
  return words;
}

static int read_word(const int* word) {
  int value = 0;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

/// What `later` does from now on follows what `earlier` has been given so far.
static void follow(cudaStream_t later, cudaStream_t earlier) {
  const cudaEvent_t event = new_event();
  OK(cudaEventRecord(event, earlier));
  OK(cudaStreamWaitEvent(later, event));
}

static cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

template <class Body>
static cudaGraph_t captured(Body body) {
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  body(stream);
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static cudaGraphExec_t instance_of(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}

using Nodes = std::initializer_list<cudaGraphNode_t>;

static cudaGraphNode_t add_empty(cudaGraph_t graph, Nodes after = {}) {
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddEmptyNode(&node, graph, after.begin(), after.size()));
  return node;
}

static cudaGraphNode_t add_kernel(cudaGraph_t graph, Nodes after, void (*kernel)(int*, int), int* word, int value) {
  void* arguments[] = {&word, &value};
  const cudaKernelNodeParams parameters{reinterpret_cast<void*>(kernel), 1, 1, 0, arguments, nullptr};
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddKernelNode(&node, graph, after.begin(), after.size(), &parameters));
  return node;
}

static cudaMemPoolProps pool_on(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  return properties;
}

static cudaGraphNode_t add_allocation(cudaGraph_t graph, Nodes after, int** word) {
  cudaMemAllocNodeParams parameters{.poolProps = pool_on(0), .bytesize = sizeof(int)};
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddMemAllocNode(&node, graph, after.begin(), after.size(), &parameters));
  *word = static_cast<int*>(parameters.dptr);
  return node;
}

static cudaGraphNode_t node_of(cudaGraph_t graph, int index) {
  cudaGraphNode_t nodes[16] = {};
  size_t count = 16;
  OK(cudaGraphGetNodes(graph, nodes, &count));
  return nodes[index];
}
