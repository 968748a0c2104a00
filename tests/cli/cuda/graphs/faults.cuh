// Each check is correct, unless an argument names its fault.
#pragma once

#include <cuda.h>

#include "parts.cuh"

static bool is_faulty() {
  return argument_is(0, "faulty");
}

static void launch_and_wait(cudaGraph_t graph, int launches = 1) {
  const cudaGraphExec_t executable = instance_of(graph);
  for (int launch = 0; launch < launches; ++launch)
    OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaDeviceSynchronize());
}

CHECK(forked_capture) {
  int* const word = new_words();
  const cudaStream_t origin = new_stream();
  const cudaStream_t side = new_stream();
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  if (argument_is(0, "forks-early")) follow(side, origin);
  append<<<1, 1, 0, origin>>>(word, 1);
  if (!argument_is(0, "forks-early")) follow(side, origin);
  append<<<1, 1, 0, side>>>(word, 2);
  if (argument_is(0, "synchronizes")) cudaStreamSynchronize(side);
  if (!argument_is(0, "unjoined") && !argument_is(0, "synchronizes")) follow(origin, side);
  if (cudaStreamEndCapture(origin, &graph) != cudaSuccess) return;
  EXPECT(read_word(word) == 0);
  launch_and_wait(graph, 2);
  EXPECT(argument_is(0, "forks-early") || read_word(word) == 1212);
}

CHECK(destroyed_handles) {
  const cudaStream_t stream = new_stream();
  cudaEvent_t event = nullptr;
  OK(cudaEventCreate(&event));
  nothing<<<1, 1, 0, stream>>>();
  if (argument_is(0, "stream")) OK(cudaStreamDestroy(stream));
  if (argument_is(0, "event")) OK(cudaEventDestroy(event));
  cudaEventRecord(event, stream);
}

CHECK(launch_beside_a_capture) {
  const cudaStream_t stream = new_stream(is_faulty() ? cudaStreamDefault : cudaStreamNonBlocking);
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  nothing<<<3, 1>>>();
  cudaStreamEndCapture(stream, &graph);
}

CHECK(timed_graph) {
  int* const word = new_words();
  const cudaEvent_t start = new_event();
  const cudaEvent_t end = new_event();
  const unsigned flags = is_faulty() ? cudaEventRecordDefault : cudaEventRecordExternal;
  launch_and_wait(captured([&](cudaStream_t stream) {
    OK(cudaEventRecordWithFlags(start, stream, flags));
    put<<<1, 1, 0, stream>>>(word, 1);
    OK(cudaEventRecordWithFlags(end, stream, flags));
  }));
  float time = 0;
  cudaEventElapsedTime(&time, start, end);
  EXPECT(is_faulty() || time > 0);
}

CHECK(destroyed_executable) {
  int* const word = new_words();
  const cudaGraph_t graph = captured([&](cudaStream_t stream) { append<<<1, 1, 0, stream>>>(word, 3); });
  const cudaGraphExec_t executable = instance_of(graph);
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaGraphExecDestroy(executable));
  if (is_faulty()) cudaGraphLaunch(executable, cudaStreamPerThread);
  EXPECT(read_word(word) == 3);
}

static __global__ void count_threads(int* word) {
  atomicAdd(word, 1);
}

CHECK(host_fault_before_a_searched_launch) {
  int* const words = new_words(3);
  OK(cudaMemcpyAsync(words + 1, words, 8, cudaMemcpyDefault));
  count_threads<<<1, 2>>>(words);
}

CHECK(graph_outlives_its_memory) {
  int* const word = new_words();
  const cudaGraph_t graph = captured([&](cudaStream_t stream) { cudaMemsetAsync(word, 0, 4, stream); });
  launch_and_wait(captured([](cudaStream_t stream) { nothing<<<1, 1, 0, stream>>>(); }));
  if (is_faulty()) OK(cudaFree(word));
  launch_and_wait(graph);
}

// A graph reads its copies' sources at each launch, and its kernels' arguments when their nodes are made.
CHECK(every_kind_of_node) {
  int* const words = new_words(2);
  int* const host = new_pinned_words(2);
  const cudaGraph_t inner = new_graph();
  const cudaGraphNode_t in_child = add_kernel(inner, {}, append, words, 1);
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t nodes[6] = {};
  cudaGraphNodeParams count{cudaGraphNodeTypeHost};
  count.host = {[](void* word) { ++*static_cast<int*>(word); }, host};
  OK(cudaGraphAddNode(&nodes[0], graph, nullptr, nullptr, 0, &count));
  OK(cudaGraphAddMemcpyNode1D(&nodes[1], graph, &nodes[0], 1, words, host, 4, cudaMemcpyDefault));
  OK(cudaGraphAddChildGraphNode(&nodes[2], graph, &nodes[1], 1, inner));
  nodes[3] = add_kernel(graph, {nodes[2]}, append, words, 2);
  OK(cudaGraphAddMemcpyNodeToSymbol(&nodes[4], graph, &nodes[3], 1, symbol, words, 4, 8, cudaMemcpyDefault));
  OK(cudaGraphAddMemcpyNodeFromSymbol(&nodes[5], graph, &nodes[4], 1, host + 1, symbol, 4, 8, cudaMemcpyDefault));
  const cudaGraphExec_t executable = instance_of(graph);
  const auto result = [&] {
    OK(cudaGraphLaunch(executable, nullptr));
    OK(cudaStreamSynchronize(nullptr));
    return host[1];
  };
  EXPECT(result() == 112);

  int digit = 7;
  cudaKernelNodeParams parameters{};
  OK(cudaGraphKernelNodeGetParams(in_child, &parameters));
  parameters.kernelParams[1] = &digit;
  OK(cudaGraphKernelNodeSetParams(in_child, &parameters));
  EXPECT(result() == 212);
  OK(cudaGraphExecChildGraphNodeSetParams(executable, nodes[2], inner));
  EXPECT(result() == 372);
  digit = 8;
  OK(cudaGraphExecKernelNodeSetParams(executable, nodes[3], &parameters));
  EXPECT(result() == 478);
  struct {
    int* word;
    int digit;
  } packed{words, 9};
  size_t packed_bytes = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &packed_bytes,
                   CU_LAUNCH_PARAM_END};
  parameters.kernelParams = nullptr;
  parameters.extra = extra;
  OK(cudaGraphExecKernelNodeSetParams(executable, nodes[3], &parameters));
  EXPECT(result() == 579);
  OK(cudaGraphNodeSetEnabled(executable, nodes[3], 0));
  EXPECT(result() == 67);
  OK(cudaGraphDebugDotPrint(graph, "/dev/stdout", 0));
}

static __global__ void put_for_dependent(int* word) {
  cudaTriggerProgrammaticLaunchCompletion();
  *word = 1;
}

static __global__ void append_as_dependent(int* word, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  *word += 1;
}

CHECK(captured_dependent_launch) {
  int* const word = new_words();
  launch_and_wait(captured([&](cudaStream_t stream) {
    cudaLaunchAttribute attribute{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{1, 1, 0, stream, &attribute, 1};
    put_for_dependent<<<1, 1, 0, stream>>>(word);
    OK(cudaLaunchKernelEx(&config, append_as_dependent, word, !is_faulty()));
  }));
}

CHECK(user_object) {
  static int destroyed = 0;
  cudaUserObject_t object = nullptr;
  const cudaGraph_t graph = captured([](cudaStream_t stream) { nothing<<<1, 1, 0, stream>>>(); });
  OK(cudaUserObjectCreate(&object, nullptr, [](void*) { ++destroyed; }, 1, cudaUserObjectNoDestructorSync));
  OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  const cudaGraphExec_t executable = instance_of(graph);
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaDeviceSynchronize());
  EXPECT(destroyed == 0);
  OK(cudaGraphExecDestroy(executable));
  OK(cudaDeviceSynchronize());
  EXPECT(destroyed == 1);
}

CHECK(memory_nodes) {
  int* const result = new_words();
  int* word = nullptr;
  const cudaGraph_t graph = new_graph();
  const cudaGraphNode_t allocation = add_allocation(graph, {}, &word);
  const cudaGraphNode_t use = add_kernel(graph, {allocation}, put, word, 6);
  cudaGraphNode_t copy = nullptr;
  cudaGraphNode_t free = nullptr;
  OK(cudaGraphAddMemcpyNode1D(&copy, graph, &use, 1, result, word, 4, cudaMemcpyDefault));
  if (!argument_is(0, "never-frees"))
    OK(cudaGraphAddMemFreeNode(&free, graph, argument_is(0, "frees-early") ? &use : &copy, 1, word));
  if (argument_is(0, "uses-after")) add_kernel(graph, {free}, put, word, 7);
  const cudaGraphExec_t executable = instance_of(graph);
  if (argument_is(0, "uses-before")) put<<<1, 1>>>(word, 5);
  for (int launch = 0; launch < 3; ++launch)
    cudaGraphLaunch(executable, nullptr);
  EXPECT(read_word(result) == 6 || argument_is(0, "frees-early"));
}

CHECK(block_of_a_pool) {
  const cudaStream_t owner = new_stream();
  const cudaStream_t worker = new_stream();
  // The second turn's block may be the first's on a GPU, which orders nothing more and races with nothing.
  for (int turn = 0; turn < 2; ++turn) {
    int* word = nullptr;
    OK(cudaMallocAsync(&word, sizeof *word, owner));
    if (!argument_is(0, "uses-early")) follow(worker, owner);
    put<<<1, 1, 0, worker>>>(word, 1);
    if (!argument_is(0, "frees-early")) follow(owner, worker);
    OK(cudaFreeAsync(word, owner));
  }
}

CHECK(copy_within_an_array) {
  int* const words = new_words(16);
  nothing<<<1, 1>>>();
  OK(cudaMemcpy(words, words, 64, cudaMemcpyDefault));
  OK(cudaMemcpy(words + (is_faulty() ? 7 : 8), words, 32, cudaMemcpyDefault));
  // From one column to the next, or else also to the next row.
  OK(cudaMemcpy2D(words + (argument_is(0, "rows") ? 4 : 1), 16, words, 16, 4, 3, cudaMemcpyDefault));
}

CHECK(batch_of_copies) {
  int* const words = new_words(4);
  put<<<1, 1>>>(words, 4);
  void* targets[] = {words + 1, words + 2};
  const void* sources[] = {words, is_faulty() ? words + 1 : words};
  const size_t sizes[] = {4, 4};
  cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
  size_t first = 0;
  OK(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, cudaStreamPerThread));
  EXPECT(read_word(words + 1) == 4);
}

CHECK(memset_of_managed_memory) {
  int* word = nullptr;
  OK(cudaMallocManaged(&word, sizeof *word));
  OK(cudaMemset(word, 0, sizeof *word));
  put<<<1, 1, 0, new_stream(is_faulty() ? cudaStreamNonBlocking : cudaStreamDefault)>>>(word, 1);
}

CHECK(hints_for_managed_memory) {
  char* pages = nullptr;
  OK(cudaMallocManaged(&pages, 8192));
  nothing<<<1, 1>>>();
  const auto asked = [&](cudaMemRangeAttribute attribute, size_t bytes) {
    int value = 9;
    OK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, pages, bytes));
    return value;
  };
  OK(cudaMemAdvise(pages, 4096, cudaMemAdviseSetReadMostly, {}));
  EXPECT(asked(cudaMemRangeAttributeReadMostly, 4096) == 1 && asked(cudaMemRangeAttributeReadMostly, 4097) == 0);
  EXPECT(asked(cudaMemRangeAttributeAccessedBy, 8192) == cudaInvalidDeviceId);
  OK(cudaMemAdvise(pages, 8192, cudaMemAdviseSetAccessedBy, {cudaMemLocationTypeDevice, 0}));
  EXPECT(asked(cudaMemRangeAttributeAccessedBy, 8192) == 0);
  OK(cudaMemPrefetchAsync(pages, 8192, {cudaMemLocationTypeHost, 0}, 0));
  EXPECT(asked(cudaMemRangeAttributeLastPrefetchLocation, 8192) == cudaCpuDeviceId);
}
