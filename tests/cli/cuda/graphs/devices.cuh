// Checks for two devices. Each is correct, unless an argument names its fault.
#pragma once

#include "faults.cuh"

static int* new_words_on(int device) {
  OK(cudaSetDevice(device));
  return new_words();
}

CHECK(peer_access) {
  int* const word = new_words_on(1);
  OK(cudaSetDevice(0));
  if (!argument_is(0, "never") && !argument_is(0, "late")) OK(cudaDeviceEnablePeerAccess(1, 0));
  if (argument_is(0, "disabled")) OK(cudaDeviceDisablePeerAccess(1));
  put<<<1, 1>>>(word, 3);
  if (argument_is(0, "late")) OK(cudaDeviceEnablePeerAccess(1, 0));
  OK(cudaDeviceSynchronize());
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, word));
  EXPECT(attributes.device == 1);
}

CHECK(access_to_a_pool) {
  cudaMemPool_t pool = nullptr;
  int* word = nullptr;
  OK(cudaDeviceGetDefaultMemPool(&pool, 1));
  OK(cudaDeviceEnablePeerAccess(1, 0));
  OK(cudaMallocFromPoolAsync(&word, sizeof *word, pool, nullptr));
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  if (!is_faulty()) OK(cudaMemPoolSetAccess(pool, &access, 1));
  put<<<1, 1>>>(word, 3);
}

// Device 0 writes a word of its own, which then goes to device 1. The argument says what comes between.
CHECK(between_devices) {
  int* const target = new_words_on(1);
  const cudaStream_t second = new_stream();
  int* const source = new_words_on(0);
  const cudaEvent_t event = new_event();
  put<<<1, 1>>>(source, 4);
  OK(cudaEventRecord(event));
  if (argument_is(0, "own-sync")) OK(cudaDeviceSynchronize());
  OK(cudaSetDevice(1));
  if (argument_is(0, "other-sync")) OK(cudaDeviceSynchronize());
  if (argument_is(0, "event")) OK(cudaStreamWaitEvent(second, event));
  if (argument_is(0, "serialized")) {
    OK(cudaMemcpyPeer(target, 1, source, 0, 4));
  } else {
    OK(cudaMemcpyPeerAsync(target, 1, source, 0, 4, argument_is(0, "legacy") ? nullptr : second));
  }
  if (!argument_is(0, "legacy")) append<<<1, 1, 0, second>>>(target, 2);
  const int value = read_word(target);
  EXPECT(value == 42 || argument_is(0, "legacy") || argument_is(0, "other-sync"));
}

CHECK(stream_of_another_device) {
  const cudaStream_t stream = new_stream();
  nothing<<<1, 1>>>();
  OK(cudaSetDevice(argument_is(0, "launch") ? 1 : 0));
  nothing<<<1, 1, 0, stream>>>();
  OK(cudaSetDevice(argument_is(0, "record") ? 1 : 0));
  cudaEventRecord(new_event(), stream);
}

static __device__ int tickets = 100;

static __global__ void take_ticket(int* ticket) {
  *ticket = ++tickets;
}

CHECK(devices_are_apart) {
  size_t before = 0;
  size_t after = 0;
  size_t total = 0;
  int* const kept = new_words_on(0);
  const cudaStream_t stream = new_stream();
  OK(cudaMemGetInfo(&before, &total));
  take_ticket<<<1, 1, 0, stream>>>(kept);
  for (int turn = 0; turn < 2; ++turn) {
    int* const word = new_words_on(1);
    take_ticket<<<1, 1>>>(word);
    EXPECT(read_word(word) == 101);
    OK(cudaDeviceReset());
  }
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  OK(cudaSetDevice(0));
  OK(cudaMemGetInfo(&after, &total));
  OK(cudaDeviceGetLimit(&total, cudaLimitStackSize));
  take_ticket<<<1, 1, 0, stream>>>(kept);
  EXPECT(read_word(kept) == 102 && after == before && total == 1024);
}
