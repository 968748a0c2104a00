// What the host does wrong, and the ways in which a program ends.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cassert>

#include "ordering.cuh"

template <class Word>
static __global__ void clear(Word* word) {
  *word = 0;
}

static __global__ void greet() {
  printf("hello\n");
}

CHECK(copy_after_free) {
  int* const word = new_word();
  OK(cudaFree(word));
  int value = 0;
  EXPECT(cudaMemcpy(&value, word, 4, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
}

CHECK(fill_after_queued_free) {
  int* const word = new_word();
  OK(cudaFreeAsync(word, nullptr));
  cudaMemsetAsync(word, 0, 4);
}

CHECK(fill_past_end) {
  EXPECT(cudaMemset(new_word(), 0, 5) == cudaErrorInvalidValue);
}

CHECK(copy_past_symbol) {
  const int value = 0;
  EXPECT(cudaMemcpyToSymbol(stored_value, &value, 4, 400) == cudaErrorInvalidValue);
}

CHECK(free_twice) {
  int* const word = new_word();
  OK(cudaFree(word));
  EXPECT(cudaFree(word) == cudaErrorInvalidValue);
}

CHECK(free_of_stack) {
  int value = 0;
  EXPECT(cudaFree(&value) == cudaErrorInvalidValue);
}

CHECK(wrong_free) {
  EXPECT(cudaFreeHost(new_word()) == cudaErrorInvalidValue);
}

CHECK(host_dereference) {
  volatile int* const word = new_word();
  *word = 3;
}

CHECK(grid_too_large) {
  EXPECT(cudaLaunchCooperativeKernel(greet, 265, 1024, nullptr) == cudaErrorCooperativeLaunchTooLarge);
}

CHECK(grid_by_occupancy) {
  int blocks = 0;
  int multiprocessors = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, greet, 1, 0));
  OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  OK(cudaLaunchCooperativeKernel(greet, blocks * multiprocessors, 1, nullptr));
}

CHECK(block_too_large) {
  int* const word = new_word();
  clear<<<1, 1025>>>(word);
  EXPECT(cudaPeekAtLastError() == cudaErrorInvalidValue && cudaGetLastError() == cudaErrorInvalidValue);
  clear<<<1, 1>>>(word);
  OK(cudaGetLastError());
}

CHECK(copy_backwards) {
  int* const word = new_word();
  int value = 0;
  store<<<1, 1>>>(word);
  EXPECT(cudaMemcpy(&value, word, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
}

CHECK(bad_host_pointer) {
  cudaMemcpy(reinterpret_cast<void*>(16), new_word(), 4, cudaMemcpyDeviceToHost);
}

CHECK(texture) {
  std::printf("before");
  cudaDestroyTextureObject(0);
  std::printf("after");
}

CHECK(ending) {
  static struct LastUser {
    int* word = nullptr;
    ~LastUser() {
      cudaFree(word);
      greet<<<1, 1>>>();
    }
  } last_user;
  last_user.word = new_word();
  greet<<<1, 1>>>();
  if (argument_is(0, "status")) std::exit(7);
  if (argument_is(0, "_exit")) _exit(0);
  if (argument_is(0, "fork") && fork() == 0) std::exit(cudaSetDevice(0));
  int status = 0;
  if (wait(&status) > 0) EXPECT(WEXITSTATUS(status) == cudaErrorInitializationError);
}

CHECK(finding_then_death) {
  free_twice();
  if (argument_is(0, "_exit")) _exit(0);
  assert(false);
}
