// Prints what the runtime answers during a stream capture.
#pragma once

#include <pthread.h>

#include "parts.cuh"

/// The type of each node, and how many it depends on.
static void print_shape(cudaGraph_t graph) {
  size_t count = 0;
  OK(cudaGraphGetNodes(graph, nullptr, &count));
  std::printf(" [");
  for (size_t index = 0; index < count; ++index) {
    cudaGraphNodeType type{};
    size_t dependencies = 0;
    OK(cudaGraphNodeGetType(node_of(graph, index), &type));
    OK(cudaGraphNodeGetDependencies(node_of(graph, index), nullptr, nullptr, &dependencies));
    std::printf("%stype %d after %zu", index == 0 ? "" : ", ", type, dependencies);
  }
  std::printf("]");
}

template <class Call>
static void print_capture(const char* text, cudaStream_t stream, cudaStreamCaptureMode mode, Call call) {
  OK(cudaStreamBeginCapture(stream, mode));
  const cudaError_t returned = call();
  cudaStreamCaptureStatus status{};
  OK(cudaStreamIsCapturing(stream, &status));
  cudaGraph_t graph = nullptr;
  const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
  std::printf("  %s: %s, status %d, then %s", text, cudaGetErrorName(returned), status, cudaGetErrorName(ended));
  cudaGetLastError();
  if (graph != nullptr) print_shape(graph);
  std::puts("");
  OK(cudaDeviceSynchronize());
}

template <class Call>
static cudaError_t in_another_thread(Call call) {
  static cudaError_t returned;
  pthread_t thread{};
  const auto run = [](void* erased) -> void* {
    returned = (*static_cast<Call*>(erased))();
    return nullptr;
  };
  pthread_create(&thread, nullptr, run, &call);
  pthread_join(thread, nullptr);
  return returned;
}

#define CAPTURING(...) print_capture(#__VA_ARGS__, stream, mode, [&] { return __VA_ARGS__; })
#define ELSEWHERE(...) in_another_thread([&] { return __VA_ARGS__; })

static cudaError_t launch_in(cudaStream_t stream) {
  nothing<<<1, 1, 0, stream>>>();
  return cudaGetLastError();
}

static void print_unsafe_calls(cudaStreamCaptureMode mode) {
  std::printf("in mode %d\n", mode);
  const cudaStream_t stream = new_stream();
  const cudaStream_t other = new_stream();
  const cudaEvent_t event = new_event();
  const cudaEvent_t unrecorded = new_event();
  OK(cudaEventRecord(event, other));
  int* const word = new_words(2);
  int* const spare = new_words();
  int* const pinned = new_pinned_words();
  static int pageable[1024];
  void* made = nullptr;
  void* pooled = nullptr;
  OK(cudaMallocAsync(&pooled, 4, other));
  OK(cudaDeviceSynchronize());
  float time = 0;
  size_t bytes = 0;
  cudaGraphExec_t executable = instance_of(new_graph());
  CAPTURING(cudaMalloc(&made, 4));
  CAPTURING(cudaMallocHost(&made, 4));
  CAPTURING(cudaFree(spare));
  CAPTURING(cudaFree(nullptr));
  CAPTURING(cudaFreeHost(pinned));
  CAPTURING(cudaHostRegister(pageable, sizeof pageable, 0));
  cudaHostUnregister(pageable);
  cudaGetLastError();
  OK(cudaHostRegister(pageable, sizeof pageable, 0));
  CAPTURING(cudaHostUnregister(pageable));
  cudaHostUnregister(pageable);
  cudaGetLastError();
  CAPTURING(cudaMallocAsync(&made, 4, other));
  CAPTURING(cudaFreeAsync(pooled, other));
  CAPTURING(cudaDeviceSynchronize());
  CAPTURING(cudaStreamSynchronize(other));
  CAPTURING(cudaStreamSynchronize(nullptr));
  CAPTURING(cudaStreamQuery(other));
  CAPTURING(cudaEventSynchronize(event));
  CAPTURING(cudaEventQuery(event));
  CAPTURING(cudaEventQuery(unrecorded));
  CAPTURING(cudaEventElapsedTime(&time, event, event));
  CAPTURING(cudaMemcpy(pageable, word, 4, cudaMemcpyDeviceToHost));
  CAPTURING(cudaMemcpy(word, pageable, 4, cudaMemcpyHostToDevice));
  CAPTURING(cudaMemcpyAsync(pageable, word, 4, cudaMemcpyDeviceToHost, other));
  CAPTURING(cudaMemcpyPeer(word, 0, word + 1, 0, 4));
  CAPTURING(cudaMemset(word, 0, 4));
  CAPTURING(cudaMemGetInfo(&bytes, &bytes));
  CAPTURING(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  CAPTURING(cudaGraphLaunch(executable, other));
  CAPTURING(cudaGraphInstantiate(&executable, new_graph()));
  CAPTURING(launch_in(nullptr));
  CAPTURING(ELSEWHERE(cudaMalloc(&made, 4)));
  CAPTURING(ELSEWHERE(cudaStreamSynchronize(other)));
  CAPTURING(ELSEWHERE(cudaDeviceSynchronize()));
  CAPTURING(ELSEWHERE(launch_in(stream)));
  cudaStreamCaptureMode own = cudaStreamCaptureModeRelaxed;
  OK(cudaThreadExchangeStreamCaptureMode(&own));
  CAPTURING(cudaMalloc(&made, 8));
  OK(cudaThreadExchangeStreamCaptureMode(&own));
}

static void print_legacy_calls() {
  std::puts("in a blocking stream");
  const cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  const cudaStream_t stream = new_stream(cudaStreamDefault);
  const cudaStream_t blocking = new_stream(cudaStreamDefault);
  const cudaEvent_t event = new_event();
  int* const word = new_words();
  int value = 0;
  cudaStreamCaptureStatus status{};
  unsigned flags = 0;
  CAPTURING(launch_in(nullptr));
  CAPTURING(launch_in(blocking));
  CAPTURING(launch_in(cudaStreamPerThread));
  CAPTURING(cudaMemcpy(&value, word, 4, cudaMemcpyDeviceToHost));
  CAPTURING(cudaMemset(word, 0, 4));
  CAPTURING(cudaEventRecord(event));
  CAPTURING(cudaStreamWaitEvent(nullptr, event));
  CAPTURING(cudaStreamSynchronize(nullptr));
  CAPTURING(cudaStreamQuery(nullptr));
  CAPTURING(cudaStreamIsCapturing(nullptr, &status));
  CAPTURING(cudaStreamGetFlags(nullptr, &flags));
}

static void print_captured_calls() {
  std::puts("in the capturing stream");
  const cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  const cudaStream_t stream = new_stream();
  const cudaStream_t side = new_stream();
  const cudaEvent_t event = new_event();
  const cudaEvent_t outside = new_event();
  const cudaEvent_t unrecorded = new_event();
  OK(cudaEventRecord(outside, side));
  int* const word = new_words(64);
  int* const pinned = new_pinned_words(2);
  int value = 0;
  float time = 0;
  void* made = nullptr;
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  const cudaGraph_t source = captured(launch_in);
  const cudaGraphExec_t executable = instance_of(source);
  const cudaGraphExec_t spare = instance_of(source);
  const cudaStream_t passing = new_stream();
  const cudaMemPoolProps properties = pool_on(0);
  cudaMemPool_t pool = nullptr;
  cudaGraphExecUpdateResultInfo update{};
  const auto callback = [](cudaStream_t, cudaError_t, void*) {};
  const auto function = [](void*) {};
  const auto fork = [&] { follow(side, stream); };
  const auto join = [&] { follow(stream, side); };
  const auto record = [&] { OK(cudaEventRecord(event, stream)); };
  const auto spoil = [&] { cudaStreamQuery(stream), cudaGetLastError(); };
  CAPTURING(cudaSuccess);
  CAPTURING(launch_in(stream), launch_in(stream));
  CAPTURING(nothing<<<1, 2048, 0, stream>>>(), cudaGetLastError());
  CAPTURING(cudaMemcpyAsync(word, pinned, 4, cudaMemcpyDefault, stream));
  CAPTURING(cudaMemcpyAsync(word, &value, 4, cudaMemcpyDefault, stream));
  CAPTURING(cudaMemcpyAsync(&value, word, 4, cudaMemcpyDefault, stream));
  CAPTURING(cudaMemcpyAsync(pinned, pinned + 1, 4, cudaMemcpyDefault, stream));
  CAPTURING(cudaMemcpyAsync(word, pinned, 0, cudaMemcpyDefault, stream));
  CAPTURING(cudaMemcpyPeerAsync(word, 0, word + 1, 0, 4, stream));
  CAPTURING(cudaMemcpyToSymbolAsync(symbol, pinned, 4, 0, cudaMemcpyDefault, stream));
  CAPTURING(cudaMemsetAsync(word, 0, 4, stream));
  CAPTURING(cudaMemset3DAsync({word, 16, 16, 4}, 0, {8, 2, 2}, stream));
  CAPTURING(cudaLaunchHostFunc(stream, function, nullptr));
  CAPTURING(cudaStreamAddCallback(stream, callback, nullptr, 0));
  CAPTURING(cudaMallocAsync(&made, 4, stream), cudaFreeAsync(made, stream));
  CAPTURING(cudaFreeAsync(word, stream));
  CAPTURING(cudaGraphLaunch(executable, stream));
  CAPTURING(cudaGraphUpload(executable, stream));
  CAPTURING(cudaStreamSynchronize(stream));
  CAPTURING(cudaStreamQuery(stream));
  CAPTURING(cudaStreamGetPriority(stream, &value));
  CAPTURING(cudaStreamGetId(stream, &id));
  CAPTURING(cudaStreamGetDevice(stream, &value));
  CAPTURING(cudaStreamGetFlags(stream, reinterpret_cast<unsigned*>(&value)));
  CAPTURING(cudaStreamDestroy(new_stream()));
  CAPTURING(cudaEventDestroy(new_event()));
  CAPTURING(cudaGraphDestroy(new_graph()));
  CAPTURING(cudaGraphExecUpdate(executable, source, &update));
  CAPTURING(cudaGraphExecDestroy(spare));
  CAPTURING(cudaMemPoolCreate(&pool, &properties));
  CAPTURING(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024));
  CAPTURING(cudaMemcpyAsync(nullptr, word, 4, cudaMemcpyDeviceToDevice, stream));
  CAPTURING(follow(passing, stream), launch_in(passing), follow(stream, passing), cudaStreamDestroy(passing));
  CAPTURING(cudaStreamBeginCapture(stream, mode));
  CAPTURING(cudaStreamWaitEvent(stream, outside));
  CAPTURING(cudaStreamWaitEvent(stream, unrecorded));
  CAPTURING(cudaStreamWaitEvent(stream, outside, cudaEventWaitExternal));
  CAPTURING(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  CAPTURING(record(), cudaEventQuery(event));
  CAPTURING(record(), cudaEventSynchronize(event));
  CAPTURING(record(), cudaEventElapsedTime(&time, event, event));
  CAPTURING(record(), cudaStreamWaitEvent(nullptr, event));
  CAPTURING(record(), cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  CAPTURING(record(), cudaStreamWaitEvent(side, event, cudaEventWaitExternal));
  CAPTURING(cudaStreamWaitEvent(stream, event));
  CAPTURING(launch_in(stream), record(), launch_in(stream), cudaStreamWaitEvent(stream, event), launch_in(stream));
  CAPTURING(fork(), cudaSuccess);
  CAPTURING(launch_in(stream), fork(), launch_in(stream));
  CAPTURING(fork(), launch_in(side));
  CAPTURING(fork(), launch_in(side), launch_in(stream), join(), launch_in(stream));
  CAPTURING(fork(), launch_in(side), join(), launch_in(side));
  CAPTURING(fork(), cudaStreamEndCapture(side, &graph));
  CAPTURING(fork(), cudaStreamSynchronize(side));
  CAPTURING(launch_in(stream), cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 1), launch_in(stream));
  CAPTURING(spoil(), launch_in(stream));
  CAPTURING(spoil(), cudaEventRecord(event, stream));
  CAPTURING(spoil(), cudaStreamSynchronize(stream));
  CAPTURING(spoil(), cudaMalloc(&made, 4));
  CAPTURING(record(), spoil(), cudaStreamWaitEvent(side, event));

  std::puts("outside a capture");
  STATUS(cudaEventQuery(event));
  STATUS(cudaEventSynchronize(event));
  STATUS(cudaEventElapsedTime(&time, event, event));
  STATUS(cudaStreamWaitEvent(side, event));
  STATUS(cudaEventRecord(event, side));
  STATUS(cudaEventSynchronize(event));
  STATUS(cudaEventRecordWithFlags(event, side, cudaEventRecordExternal));
  STATUS(cudaStreamWaitEvent(side, event, cudaEventWaitExternal));
  STATUS(cudaStreamEndCapture(stream, &graph));
  STATUS(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 0));
  STATUS(cudaStreamBeginCapture(nullptr, mode));
  STATUS(cudaStreamBeginCapture(stream, static_cast<cudaStreamCaptureMode>(3)));
  STATUS(cudaStreamBeginCapture(cudaStreamPerThread, mode));
  STATUS(cudaStreamEndCapture(cudaStreamPerThread, &graph));

  std::puts("two captures");
  OK(cudaStreamBeginCapture(stream, mode));
  OK(cudaStreamBeginCapture(side, mode));
  record();
  STATUS(cudaStreamWaitEvent(side, event));
  STATUS(cudaStreamEndCapture(side, &graph));
  STATUS(cudaStreamEndCapture(stream, &graph));

  for (const auto each : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed}) {
    std::printf("ended by another thread, in mode %d\n", each);
    OK(cudaStreamBeginCapture(stream, each));
    std::puts(cudaGetErrorName(ELSEWHERE(cudaStreamEndCapture(stream, &graph))));
    STATUS(cudaStreamEndCapture(stream, &graph));
  }
}

static void print_capture_into_graph() {
  std::puts("into a graph");
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph = new_graph();
  cudaGraph_t seen = nullptr;
  const cudaGraphNode_t first = add_empty(graph);
  add_empty(graph);
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* last = nullptr;
  size_t count = 0;
  STATUS(cudaStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1, cudaStreamCaptureModeGlobal));
  STATUS(launch_in(stream));
  STATUS(cudaStreamGetCaptureInfo(stream, &status, nullptr, &seen, &last, nullptr, &count));
  VALUE(seen == graph && count == 1 && last[0] == node_of(graph, 2));
  cudaGraphNode_t added = add_empty(graph, {last[0]});
  STATUS(cudaStreamUpdateCaptureDependencies(stream, &added, nullptr, 1, cudaStreamSetCaptureDependencies));
  STATUS(launch_in(stream));
  STATUS(cudaGraphDestroy(graph));
  STATUS(cudaStreamEndCapture(stream, &seen));
  VALUE(seen == graph);
  print_shape(graph);
  std::puts("");
}

CHECK(capture_answers) {
  OK(launch_in(nullptr));
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed})
    print_unsafe_calls(mode);
  print_legacy_calls();
  print_captured_calls();
  print_capture_into_graph();
  for (int code = cudaErrorStreamCaptureUnsupported; code <= cudaErrorGraphExecUpdateFailure; ++code)
    if (code != cudaErrorTimeout) std::puts(cudaGetErrorString(static_cast<cudaError_t>(code)));
  for (const auto code : {cudaErrorPeerAccessAlreadyEnabled, cudaErrorLossyQuery, cudaErrorNotSupported})
    std::puts(cudaGetErrorString(code));
}
