// Several threads of the host, and host functions.
#pragma once

#include <dlfcn.h>
#include <omp.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <condition_variable>
#include <functional>
#include <future>
#include <latch>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "buffers.cuh"

/// One way for a thread to tell another that it is done. The second argument names it.
struct Handover {
  std::function<void()> give;
  std::function<void()> take;
};

inline Handover named_handover() {
  static std::mutex lock;
  static std::condition_variable changed;
  static bool is_done = false;
  static std::atomic<bool> flag;
  static std::atomic_flag bit;
  static std::promise<void> promise;
  static std::latch latch(1);
  static sem_t semaphore;
  static int ends[2];
  const auto spin_on = [](std::memory_order order) {
    while (!flag.load(order)) {
      std::this_thread::yield();
    }
  };
  if (argument_is(1, "condition")) {
    return {[] { (std::scoped_lock(lock), is_done = true), changed.notify_one(); },
            [] {
              std::unique_lock held(lock);
              changed.wait(held, [] { return is_done; });
            }};
  }
  if (argument_is(1, "atomic")) return {[] { flag = true; }, [=] { spin_on(std::memory_order_acquire); }};
  if (argument_is(1, "relaxed")) {
    return {[] { flag.store(true, std::memory_order_relaxed); }, [=] { spin_on(std::memory_order_relaxed); }};
  }
  if (argument_is(1, "fences")) {
    return {[] { std::atomic_thread_fence(std::memory_order_release), flag.store(true, std::memory_order_relaxed); },
            [=] { spin_on(std::memory_order_relaxed), std::atomic_thread_fence(std::memory_order_acquire); }};
  }
  if (argument_is(1, "atomic_flag")) return {[] { bit.test_and_set(), bit.notify_all(); }, [] { bit.wait(false); }};
  if (argument_is(1, "future")) return {[] { promise.set_value(); }, [] { promise.get_future().wait(); }};
  if (argument_is(1, "latch")) return {[] { latch.count_down(); }, [] { latch.wait(); }};
  if (argument_is(1, "semaphore")) {
    sem_init(&semaphore, 0, 0);
    return {[] { sem_post(&semaphore); }, [] { sem_wait(&semaphore); }};
  }
  if (argument_is(1, "pipe")) {
    EXPECT(pipe(ends) == 0);
    return {[] { EXPECT(write(ends[1], "x", 1) == 1); }, [] { EXPECT(read(ends[0], &is_done, 1) == 1); }};
  }
  const auto await_relaxed = [=] { spin_on(std::memory_order_relaxed); };
  const auto raise_relaxed = [] { flag.store(true, std::memory_order_relaxed); };
  if (argument_is(1, "readers")) {
    static std::shared_mutex shared;
    return {[=] { std::shared_lock{shared}.unlock(), raise_relaxed(); },
            [=] { await_relaxed(), std::shared_lock{shared}.unlock(); }};
  }
  if (argument_is(1, "file")) {
    static const int file = fileno(std::tmpfile());
    return {[=] {
              EXPECT(write(file, "x", 1) == 1);
              raise_relaxed();
            },
            [=] {
              await_relaxed();
              EXPECT(pread(file, &is_done, 1, 0) == 1);
            }};
  }
  if (argument_is(1, "unseen")) {
    void* const library = dlopen("libgridlock_plain_library.so", RTLD_NOW);
    return {reinterpret_cast<void (*)()>(dlsym(library, "raise_flag")),
            reinterpret_cast<void (*)()>(dlsym(library, "await_flag"))};
  }
  return {[] {}, [] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }};
}

CHECK(hand_over_result) {
  int* const out = pinned();
  const Handover handover = named_handover();
  int last = 0;
  std::thread reader([&] {
    handover.take();
    last = out[kCount - 1];
  });
  number<<<1, kCount>>>(out);
  OK(cudaDeviceSynchronize());
  handover.give();
  reader.join();
  EXPECT(last == kCount || is_faulty());
}

// So long that only its first access to most pages is checked.
CHECK(hand_over_input) {
  constexpr int kLong = 1 << 16;
  int* const in = pinned(kLong * sizeof(int));
  int* const copy = on_device(kLong * sizeof(int));
  const Handover handover = named_handover();
  std::atomic<bool> may_end;
  std::thread writer([&] {
    for (int index = 0; index < kLong; ++index) {
      in[index] = index;
    }
    handover.give();
    while (!may_end.load(std::memory_order_relaxed)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
  handover.take();
  OK(cudaMemcpy(copy, in + (kLong / 2), kLong / 2 * sizeof(int), cudaMemcpyDefault));
  number<<<1, 1>>>(copy);
  may_end = true;
  writer.join();
}

// One thread's wait orders nothing for the other's launch.
CHECK(launch_after_others_wait) {
  int* const out = on_device();
  const Handover handover = named_handover();
  std::thread second([&] {
    handover.take();
    number<<<1, kCount / 2, 0, new_stream()>>>(out + 1);
  });
  number<<<1, kCount / 2, 0, new_stream()>>>(out);
  OK(cudaDeviceSynchronize());
  handover.give();
  second.join();
}

CHECK(wait_for_host_function) {
  static Handover handover = named_handover();
  int* const out = pinned();
  number<<<1, kCount>>>(out);
  OK(cudaLaunchHostFunc(nullptr, [](void*) { handover.give(); }, nullptr));
  handover.take();
  const int last = out[kCount - 1];
  EXPECT(last == kCount || is_faulty());
  OK(cudaDeviceSynchronize());
}

CHECK(read_what_host_function_writes) {
  int* const out = pinned();
  number<<<1, 1>>>(on_device());
  OK(cudaLaunchHostFunc(nullptr, [](void* word) { *static_cast<int*>(word) = 1; }, out));
  if (!is_faulty()) OK(cudaDeviceSynchronize());
  std::printf("%d\n", *out);
}

CHECK(host_function_waits_for_host) {
  static Handover handover = named_handover();
  int* const in = pinned();
  const cudaStream_t stream = new_stream();
  OK(cudaLaunchHostFunc(stream, [](void*) { handover.take(); }, nullptr));
  add_up<<<1, kCount, 0, stream>>>(in, pinned());
  EXPECT(cudaStreamQuery(stream) == cudaErrorNotReady && cudaStreamQuery(stream) == cudaErrorNotReady);
  in[0] = 1;
  handover.give();
  OK(cudaStreamSynchronize(stream));
}

CHECK(openmp_fills_input) {
  int* const in = pinned();
  int* const sum = pinned();
  for (int round = 1; round <= 2; ++round) {
#pragma omp parallel num_threads(3)
    {
#pragma omp for nowait
      for (int index = 0; index < kCount; ++index) {
        in[index] = round;
      }
      if (!is_faulty()) {
#pragma omp barrier
      }
#pragma omp master
      add_up<<<1, kCount>>>(in, sum);
    }
    OK(cudaDeviceSynchronize());
  }
  EXPECT(*sum == 3 * kCount || is_faulty());
}

CHECK(idle_pool) {
  static std::mutex lock;
  std::thread([] {
    std::unique_lock held(lock);
    (new std::condition_variable)->wait(held, [] { return false; });
  }).detach();
  int* const out = argument_is(1, "pinned") ? pinned() : on_device();
  for (int round = 0; round < 100; ++round) {
    number<<<1, kCount>>>(out);
    OK(cudaDeviceSynchronize());
  }
}

CHECK(late_reader) {
  int* const out = pinned();
  int* const other = on_device();
  std::atomic<bool> may_read;
  int first = 0;
  std::thread reader([&] {
    while (!may_read.load(std::memory_order_relaxed)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    first = out[0];
  });
  number<<<1, kCount>>>(out);
  for (int round = 0; round < 100; ++round) {
    number<<<1, 1>>>(other);
    OK(cudaDeviceSynchronize());
  }
  may_read.store(true, std::memory_order_relaxed);
  reader.join();
}

CHECK(result_in_static) {
  const auto last = [] {
    static const int* const result = [] {
      int* const out = pinned();
      number<<<1, kCount>>>(out);
      OK(cudaDeviceSynchronize());
      return out;
    }();
    EXPECT(result[kCount - 1] == kCount);
  };
  const std::jthread at_once(last);
  const std::jthread later([&] { std::this_thread::sleep_for(std::chrono::milliseconds(20)), last(); });
}

// As OpenBLAS does with its pool.
CHECK(fork_handler_joins_thread) {
  static sem_t stop;
  sem_init(&stop, 0, 0);
  static std::thread& worker = *new std::thread([] { sem_wait(&stop); });
  const auto join_worker = [] {
    sem_post(&stop);
    if (worker.joinable()) worker.join();
  };
  pthread_atfork(join_worker, nullptr, nullptr);
  add_up<<<1, kCount>>>(on_device(), on_device());
  OK(cudaDeviceSynchronize());
  EXPECT(!worker.joinable());
}

__global__ void stamp(int* word, int value) {
  *word = value;
}

__global__ void expect_stamp(const int* word, int value) {
  assert(*word == value);
}

// It fails only if all the second thread's calls come first, which taking turns never gives.
CHECK(order_of_calls) {
  int* const word = on_device();
  std::thread second([&] {
    OK(cudaSetDevice(0));
    OK(cudaSetDevice(0));
    OK(cudaSetDevice(0));
    stamp<<<1, 1>>>(word, 1);
  });
  expect_stamp<<<1, 1>>>(word, 0);
  second.join();
  OK(cudaDeviceSynchronize());
}
