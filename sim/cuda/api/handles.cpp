// Making and destroying streams and events, and the calls on events that name no stream.
#include <cuda_runtime_api.h>

#include "sim/cuda/events.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/pools.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

using namespace gridlock::sim::cuda;

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, kLeastPriority);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return serve(__func__, [&] { at(stream) = create_stream(flags, priority); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return serve(__func__, [&] { destroy_stream(stream); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return serve(__func__, [&] {
    if (least != nullptr) *least = kLeastPriority;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return serve(__func__, [&] { *mode = exchange_capture_mode(at(mode)); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return serve(__func__, [&] { at(event) = create_event(flags); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return serve(__func__, [&] { destroy_event(event); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return serve(__func__, [&] { require(is_event_done(event), cudaErrorNotReady); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return serve(__func__, [&] {
    synchronize_event(event);
    trim_pools_to_their_thresholds();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return serve(__func__, [&] { at(milliseconds) = milliseconds_between(start, end); });
}

#if CUDART_VERSION >= 12080 && CUDART_VERSION < 13000
cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}
#endif
