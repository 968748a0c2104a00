// Prints what the runtime answers about graphs.
#pragma once

#include "capture_answers.cuh"

static void print_structure() {
  cudaGraph_t graph = new_graph();
  cudaGraph_t clone = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t node = nullptr;
  const cudaGraphNode_t a = add_empty(graph);
  const cudaGraphNode_t b = add_empty(graph, {a});
  const cudaGraphNode_t c = add_empty(graph, {a, b});
  const cudaGraphNode_t foreign = add_empty(new_graph());
  const cudaGraphNode_t twice[] = {a, a};
  cudaGraphNode_t from[4] = {a, a, a, a};
  cudaGraphNode_t to[4] = {};
  size_t count = 4;
  STATUS(cudaGraphCreate(&clone, 1));
  STATUS(cudaGraphAddEmptyNode(&node, nullptr, nullptr, 0));
  STATUS(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  STATUS(cudaGraphAddEmptyNode(&node, graph, twice, 2));
  STATUS(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
  STATUS(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
  STATUS(cudaGraphAddDependencies(graph, &a, &a, nullptr, 1));
  STATUS(cudaGraphRemoveDependencies(graph, &c, &a, nullptr, 1));
  STATUS(cudaGraphGetEdges(graph, from, to, nullptr, &count));
  VALUE(count == 3 && from[3] == nullptr);
  STATUS(cudaGraphGetNodes(graph, from, &(count = 2)));
  VALUE(count);
  STATUS(cudaGraphGetNodes(graph, from, &(count = 0)));
  VALUE(count);
  STATUS(cudaGraphGetRootNodes(graph, nullptr, &count));
  VALUE(count);
  STATUS(cudaGraphNodeGetDependentNodes(a, nullptr, nullptr, &count));
  VALUE(count);
  STATUS(cudaGraphClone(&clone, graph));
  STATUS(cudaGraphNodeFindInClone(&node, b, clone));
  VALUE(node == node_of(clone, 1));
  STATUS(cudaGraphNodeFindInClone(&node, foreign, clone));
  STATUS(cudaGraphAddDependencies(graph, &c, &a, nullptr, 1));
  cudaGraphInstantiateParams parameters{};
  STATUS(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
  VALUE(parameters.result_out);
  STATUS(cudaGraphDestroyNode(a));
  print_shape(graph);
  std::puts("");
  STATUS(cudaGraphInstantiate(&executable, graph, 64));
  STATUS(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagUpload));
  STATUS(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  unsigned long long flags = 0;
  STATUS(cudaGraphExecGetFlags(executable, &flags));
  VALUE(flags);
  STATUS(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, clone));
  cudaGraph_t child = nullptr;
  STATUS(cudaGraphChildGraphNodeGetGraph(node, &child));
  VALUE(child == clone);
  STATUS(cudaGraphLaunch(nullptr, nullptr));
  STATUS(cudaGraphExecDestroy(nullptr));
  STATUS(cudaGraphDestroy(nullptr));
}

static void print_nodes() {
  const cudaGraph_t graph = new_graph();
  int* word = new_words(16);
  int* const pinned = new_pinned_words(16);
  int value = 3;
  cudaGraphNode_t node = nullptr;
  void* arguments[] = {&word, &value};
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(put), 1, 2048, 0, arguments, nullptr};
  STATUS(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  kernel.blockDim = 1;
  kernel.kernelParams = nullptr;
  STATUS(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  const cudaGraphNode_t launch = add_kernel(graph, {}, put, word, 5);
  STATUS(cudaGraphKernelNodeGetParams(launch, &kernel));
  VALUE(kernel.func == reinterpret_cast<void*>(put) && *static_cast<int*>(kernel.kernelParams[1]) == 5);
  cudaKernelNodeAttrValue attribute{};
  attribute.priority = -2;
  STATUS(cudaGraphKernelNodeSetAttribute(launch, cudaLaunchAttributePriority, &attribute));
  STATUS(cudaGraphKernelNodeGetAttribute(launch, cudaLaunchAttributePriority, &(attribute = {})));
  VALUE(attribute.priority);
  STATUS(cudaGraphKernelNodeGetAttribute(launch, cudaLaunchAttributeCooperative, &attribute));
  VALUE(attribute.cooperative);
  STATUS(cudaGraphKernelNodeSetAttribute(launch, cudaLaunchAttributeProgrammaticStreamSerialization, &attribute));

  cudaMemsetParams fill{word + 2, 0, 0x01020304, 3, 2, 1};
  STATUS(cudaGraphMemsetNodeGetParams(launch, &fill));
  STATUS(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &(fill = {word + 2, 0, 1, 3, 2, 1})));
  STATUS(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &(fill = {word + 2, 0, 1, 4, 0, 1})));
  STATUS(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &(fill = {word + 2, 0, 1, 4, 1, 0})));
  STATUS(cudaGraphAddMemsetNode(&node, new_graph(), nullptr, 0, &(fill = {word + 2, 0, 0x101, 1, 1, 1})));
  STATUS(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &(fill = {word + 2, 0, 0x01020304, 4, 2, 1})));
  const cudaGraphNode_t memset = node;
  STATUS(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, pinned, word, 0, cudaMemcpyDefault));
  STATUS(cudaGraphAddMemcpyNode1D(&node, graph, &memset, 1, pinned, word + 3, 4, cudaMemcpyDeviceToHost));
  const cudaGraphNode_t memcpy = node;
  cudaMemcpy3DParms copy{};
  STATUS(cudaGraphMemcpyNodeGetParams(memcpy, &copy));
  VALUE(copy.dstPtr.ptr == pinned && copy.extent.width == 4 && copy.extent.height == 1 && copy.extent.depth == 1);
  VALUE(copy.kind);
  cudaHostNodeParams host{};
  STATUS(cudaGraphAddHostNode(&node, graph, nullptr, 0, &host));
  const cudaGraphNode_t empty = add_empty(graph);

  const cudaGraphExec_t executable = instance_of(graph);
  unsigned is_enabled = 0;
  cudaGraphExecUpdateResultInfo info{};
  STATUS(cudaGraphLaunch(executable, nullptr));
  VALUE(read_word(word));
  VALUE(pinned[0]);
  STATUS(cudaGraphNodeSetEnabled(executable, empty, 0));
  STATUS(cudaGraphNodeSetEnabled(executable, launch, 0));
  STATUS(cudaGraphExecUpdate(executable, graph, &info));
  STATUS(cudaGraphNodeGetEnabled(executable, launch, &is_enabled));
  VALUE(is_enabled);
  STATUS(cudaGraphExecKernelNodeSetParams(executable, memset, &kernel));
  STATUS(cudaGraphExecKernelNodeSetParams(executable, add_kernel(graph, {}, put, word, 6), &kernel));
  STATUS(cudaGraphExecMemcpyNodeSetParams1D(executable, memcpy, pinned, word, 8, cudaMemcpyDeviceToHost));
  STATUS(cudaGraphExecMemcpyNodeSetParams1D(executable, memcpy, pinned, word, 0, cudaMemcpyDeviceToHost));
  STATUS(cudaGraphExecMemcpyNodeSetParams1D(executable, memcpy, word + 8, word, 4, cudaMemcpyDeviceToDevice));
  STATUS(cudaGraphExecMemsetNodeSetParams(executable, memset, &(fill = {word + 4, 0, 7, 4, 3, 1})));
  STATUS(cudaGraphExecMemsetNodeSetParams(executable, memset, &(fill = {word + 4, 16, 7, 4, 2, 2})));
  STATUS(cudaGraphExecMemsetNodeSetParams(executable, memset, &(fill = {pinned, 0, 7, 4, 2, 1})));
}

template <class First, class Second>
static void print_update(const char* text, First first, Second second) {
  cudaGraphExecUpdateResultInfo info{};
  const cudaError_t returned = cudaGraphExecUpdate(instance_of(captured(first)), captured(second), &info);
  cudaGetLastError();
  std::printf("%s: %s, result %d, names %d\n", text, cudaGetErrorName(returned), info.result,
              info.errorNode != nullptr);
}

#define UPDATE(first, second) \
  print_update(#first " to " #second, [&](cudaStream_t s) { first; }, [&](cudaStream_t s) { second; })

static void print_updates() {
  int* const word = new_words(64);
  int* const pinned = new_pinned_words(16);
  const cudaStream_t side = new_stream();
  const auto both = [&](cudaStream_t s) { follow(side, s), launch_in(s), launch_in(side), follow(s, side); };
  const auto cooperative = [](cudaStream_t s) { OK(cudaLaunchCooperativeKernel(nothing, 1, 1, nullptr, 0, s)); };
  const auto other_kernel = [&](cudaStream_t s) { put<<<2, 1, 0, s>>>(word, 1); };
  const auto copy = [](void* to, void* from, size_t bytes, cudaStream_t s) {
    OK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, s));
  };
  UPDATE(launch_in(s), other_kernel(s));
  UPDATE(launch_in(s), cooperative(s));
  UPDATE(launch_in(s), both(s));
  UPDATE((launch_in(s), launch_in(s)), both(s));
  UPDATE(both(s), (launch_in(s), launch_in(s)));
  UPDATE(launch_in(s), cudaMemsetAsync(word, 0, 4, s));
  UPDATE(cudaMemsetAsync(word, 0, 4, s), cudaMemsetAsync(word + 1, 1, 8, s));
  UPDATE(cudaMemset2DAsync(word, 16, 0, 4, 2, s), cudaMemset2DAsync(word, 16, 0, 4, 3, s));
  UPDATE(copy(word, pinned, 4, s), copy(word + 1, pinned, 8, s));
  UPDATE(copy(word, pinned, 4, s), copy(word, word + 1, 4, s));
}

static void print_memory_nodes() {
  cudaGraph_t graph = new_graph();
  cudaGraph_t clone = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t node = nullptr;
  int* word = nullptr;
  const cudaGraphNode_t allocation = add_allocation(graph, {}, &word);
  const cudaGraphNode_t use = add_kernel(graph, {allocation}, put, word, 9);
  STATUS(cudaGraphClone(&clone, graph));
  STATUS(cudaGraphDestroyNode(use));
  STATUS(cudaGraphRemoveDependencies(graph, &allocation, &use, nullptr, 1));
  STATUS(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
  STATUS(cudaGraphAddMemFreeNode(&node, graph, &use, 1, new_words()));
  STATUS(cudaGraphInstantiate(&executable, graph));
  cudaGraphExec_t second = nullptr;
  STATUS(cudaGraphInstantiate(&second, graph));
  STATUS(cudaGraphLaunch(executable, nullptr));
  VALUE(read_word(word));
  STATUS(cudaGraphLaunch(executable, nullptr));
  STATUS(cudaFreeAsync(word, nullptr));
  STATUS(cudaGraphLaunch(executable, nullptr));
  STATUS(cudaDeviceSynchronize());
  STATUS(cudaFree(word));
  STATUS(cudaGraphExecDestroy(executable));
  STATUS(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  STATUS(cudaGraphLaunch(executable, nullptr));
  STATUS(cudaGraphLaunch(executable, nullptr));
  const cudaGraph_t freeing = new_graph();
  STATUS(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, word));
  STATUS(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, word));
  STATUS(cudaGraphAddMemFreeNode(&node, graph, &use, 1, word));
  STATUS(cudaGraphLaunch(instance_of(freeing), nullptr));
  STATUS(cudaDeviceSynchronize());
  unsigned long long bytes = 0;
  STATUS(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &bytes));
  VALUE(bytes);
  STATUS(cudaDeviceGraphMemTrim(0));
  STATUS(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &bytes));
  VALUE(bytes);

  graph = new_graph();
  node = add_allocation(graph, {}, &word);
  const cudaGraphNode_t made = node;
  STATUS(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, word));
  STATUS(cudaGraphAddMemFreeNode(&node, graph, &made, 1, word));
  STATUS(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, word));
}

static void print_programmatic_edge() {
  const cudaGraph_t graph = captured([](cudaStream_t stream) {
    cudaLaunchAttribute attribute{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{1, 1, 0, stream, &attribute, 1};
    OK(launch_in(stream));
    OK(cudaLaunchKernelEx(&config, nothing));
  });
  cudaGraphNode_t from = nullptr;
  cudaGraphNode_t to = nullptr;
  cudaGraphEdgeData edge{};
  size_t count = 1;
  STATUS(cudaGraphGetEdges(graph, &from, &to, nullptr, &count));
  STATUS(cudaGraphGetEdges(graph, &from, &to, &edge, &count));
  VALUE(edge.type);
  VALUE(edge.from_port);
  const cudaGraphNode_t empty = add_empty(graph);
  STATUS(cudaGraphAddDependencies(graph, &to, &empty, &edge, 1));
}

static void print_user_objects() {
  const cudaGraph_t graph = new_graph();
  const auto destroy = [](void*) {};
  cudaUserObject_t object = nullptr;
  STATUS(cudaUserObjectCreate(&object, nullptr, destroy, 1, 0));
  STATUS(cudaUserObjectCreate(&object, nullptr, destroy, 0, cudaUserObjectNoDestructorSync));
  STATUS(cudaUserObjectCreate(&object, nullptr, destroy, 2, cudaUserObjectNoDestructorSync));
  STATUS(cudaUserObjectRetain(object, 0));
  STATUS(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  STATUS(cudaGraphReleaseUserObject(graph, object, 1));
}

CHECK(graph_answers) {
  print_structure();
  print_nodes();
  print_updates();
  print_memory_nodes();
  print_programmatic_edge();
  print_user_objects();
}
