// The host and a running kernel signal one another through mapped memory.
#pragma once

#include <atomic>
#include <cuda/atomic>
#include <thread>

#include "buffers.cuh"

struct Mailbox {
  int request;
  int is_requested;
  int answer;
  int is_answered;
};

inline Mailbox* new_mailbox() {
  return reinterpret_cast<Mailbox*>(shared_memory(sizeof(Mailbox)));
}

enum class Fence { none, device, system };

__device__ void fence(Fence which) {
  if (which == Fence::device) __threadfence();
  if (which == Fence::system) __threadfence_system();
}

__global__ void serve(Mailbox* box, int rounds, Fence after_poll, Fence before_signal) {
  for (int round = 1; round <= rounds; ++round) {
    while (*static_cast<volatile int*>(&box->is_requested) != round) {
    }
    fence(after_poll);
    box->answer = box->request + 1;
    fence(before_signal);
    *static_cast<volatile int*>(&box->is_answered) = round;
  }
}

CHECK(volatile_ping_pong) {
  Mailbox* const box = new_mailbox();
  const bool lacks_acquire = argument_is(0, "no-acquire");
  serve<<<1, 1>>>(box, 3, lacks_acquire ? Fence::none : Fence::system,
                  argument_is(0, "device-fence") ? Fence::device : Fence::system);
  for (int round = 1; round <= 3; ++round) {
    box->request = 10 * round;
    *static_cast<volatile int*>(&box->is_requested) = round;
    while (*static_cast<volatile int*>(&box->is_answered) != round) {
    }
    EXPECT(box->answer == 10 * round + 1 || !argument_is(0, "correct"));
  }
  OK(cudaDeviceSynchronize());
}

CHECK(atomic_ping_pong) {
  using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;
  Mailbox* const box = new_mailbox();
  serve<<<1, 1>>>(box, 1, Fence::system, Fence::system);
  box->request = 10;
  if (!argument_is(0, "no-release")) std::atomic_thread_fence(std::memory_order_release);
  Flag(box->is_requested).store(1, cuda::memory_order_relaxed);
  while (Flag(box->is_answered).load(cuda::memory_order_relaxed) != 1) {
  }
  if (!argument_is(0, "no-acquire")) std::atomic_thread_fence(std::memory_order_acquire);
  EXPECT(box->answer == 11 || !argument_is(0, "correct"));
  OK(cudaDeviceSynchronize());
}

// The flag is set long before its one poll.
CHECK(poll_that_never_repeats) {
  Mailbox* const box = new_mailbox();
  int* const other = pinned();
  box->is_requested = 1;
  serve<<<1, 1>>>(box, 1, Fence::system, Fence::system);
  other[0] = 1;
  while (*static_cast<volatile int*>(&box->is_answered) != 1) {
  }
  EXPECT(box->answer == 1);
}

__global__ void count_until_stopped(const volatile int* stop, int* rounds) {
  while (*stop == 0) {
    ++*rounds;
  }
}

CHECK(stop_busy_kernel) {
  int* const stop = pinned();
  count_until_stopped<<<1, 1>>>(stop, on_device());
  EXPECT(cudaStreamQuery(nullptr) == cudaErrorNotReady && cudaStreamQuery(nullptr) == cudaErrorNotReady);
  *static_cast<volatile int*>(stop) = 1;
  OK(cudaDeviceSynchronize());
}

CHECK(kernel_waits_for_other_thread) {
  Mailbox* const box = new_mailbox();
  serve<<<1, 1>>>(box, 1, Fence::system, Fence::system);
  std::thread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    box->request = 1;
    if (!is_faulty()) *static_cast<volatile int*>(&box->is_requested) = 1;
  });
  OK(cudaDeviceSynchronize());
  other.join();
  EXPECT(box->answer == 2);
}

CHECK(host_function_releases_kernel) {
  Mailbox* const box = new_mailbox();
  serve<<<1, 1, 0, new_stream()>>>(box, 1, Fence::system, Fence::system);
  const auto request = [](void* flag) { *static_cast<volatile int*>(flag) = 1; };
  OK(cudaLaunchHostFunc(new_stream(), request, &box->is_requested));
  while (*static_cast<volatile int*>(&box->is_answered) != 1) {
  }
  OK(cudaDeviceSynchronize());
}
