// One thread of the host touches memory that queued work uses too.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <string>

#include "buffers.cuh"

CHECK(read_result) {
  int* const out = shared_memory();
  number<<<1, kCount>>>(out);
  const std::string neighbour(100, 'x');
  if (!is_faulty()) OK(cudaDeviceSynchronize());
  const int last = out[kCount - 1];
  EXPECT(last == kCount || is_faulty());
}

CHECK(write_input) {
  int* const in = shared_memory();
  int* const sum = on_device();
  add_up<<<1, kCount>>>(in, sum);
  EXPECT(in[3] == 0);
  if (!is_faulty()) OK(cudaDeviceSynchronize());
  in[3] = 5;
}

// The upload ends at an odd byte in the third page, and the host writes from there on, or from one byte before.
CHECK(byte_after_upload) {
  constexpr std::size_t kUploaded = 9001;
  constexpr std::size_t kWritten = 7000;
  char* const buffer = reinterpret_cast<char*>(shared_memory(kUploaded + kWritten));
  const std::vector<char> ones(kWritten, 1);
  std::FILE* const file = std::tmpfile();
  EXPECT(pwrite(fileno(file), ones.data(), kWritten, 0) == kWritten);
  OK(cudaMemcpyAsync(on_device(kUploaded), buffer, kUploaded, cudaMemcpyDefault, new_stream()));
  char* start = buffer + kUploaded - (is_faulty() ? 1 : 0);
  std::size_t count = kWritten;
  if (argument_is(2, "loop")) std::generate_n(start, count, [] { return 1; });
  if (argument_is(2, "memcpy")) std::memcpy(start, ones.data(), count);
  if (argument_is(2, "memset")) std::memset(start, 1, count);
  if (argument_is(2, "fread")) EXPECT(std::fread(start, 1, count, file) == kWritten);
  if (argument_is(2, "read")) EXPECT(read(fileno(file), start, count) == kWritten);
  if (argument_is(2, "ifstream")) std::ifstream("/proc/self/fd/" + std::to_string(fileno(file))).read(start, kWritten);
  if (argument_is(2, "rep")) asm volatile("rep stosb" : "+D"(start), "+c"(count) : "a"(1) : "memory");
  OK(cudaDeviceSynchronize());
  number<<<1, 1>>>(on_device());
  EXPECT(std::count(buffer + kUploaded, buffer + kUploaded + kWritten - 1, 1) == kWritten - 1);
}

// The loop is long enough to be no longer trapped store by store when it reaches the upload.
CHECK(loop_up_to_upload) {
  constexpr int kOwn = 700;
  int* const buffer = shared_memory((kOwn + kCount) * sizeof(int));
  int* const copy = on_device();
  OK(cudaMemcpyAsync(copy, buffer + kOwn, kBytes, cudaMemcpyDefault));
  number<<<1, 1>>>(copy);
  for (int index = 0; index < kOwn + (is_faulty() ? 1 : 0); ++index) {
    buffer[index] = 7;
  }
  OK(cudaDeviceSynchronize());
}

CHECK(save_download) {
  int* const out = pinned();
  int* const result = on_device();
  number<<<1, kCount>>>(result);
  OK(cudaMemcpyAsync(out, result, kBytes, cudaMemcpyDefault));
  if (!is_faulty()) OK(cudaStreamSynchronize(nullptr));
  EXPECT(write(fileno(std::tmpfile()), out, kBytes) == kBytes);
}

// The C library reads whole vectors, which reach into the bytes that the kernel writes.
CHECK(text_beside_result) {
  int* const memory = pinned(2 * kBytes);
  std::strcpy(reinterpret_cast<char*>(memory), "abc");
  number<<<1, kCount>>>(memory + 1);
  for (int round = 0; round < 20; ++round) {
    EXPECT(std::strlen(reinterpret_cast<char*>(memory)) == 3);
  }
  OK(cudaDeviceSynchronize());
}

CHECK(answer_into_upload) {
  int* const in = pinned();
  int* const copy = on_device();
  OK(cudaMemcpyAsync(copy, in, kBytes, cudaMemcpyDefault));
  number<<<1, 1>>>(copy);
  if (!is_faulty()) OK(cudaDeviceSynchronize());
  OK(cudaGetDevice(in));
}

CHECK(query_until_done) {
  int* const out = pinned();
  number<<<1, kCount>>>(out);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady && !is_faulty()) {
  }
  const int first = out[0];
  EXPECT(first == 1 || is_faulty());
}

CHECK(unwritten_managed) {
  int* in = nullptr;
  OK(cudaMallocManaged(&in, kBytes));
  std::fill_n(in, is_faulty() ? kCount - 1 : kCount, 0);
  int* sum = nullptr;
  OK(cudaMallocManaged(&sum, sizeof(int)));
  *sum = 0;
  add_up<<<1, kCount>>>(in, sum);
  add_up<<<1, 1>>>(in, sum);
  OK(cudaDeviceSynchronize());
}

// The buffers of both streams lie in the page of the registered bytes.
CHECK(print_beside_registered) {
  std::FILE* const file = std::tmpfile();
  std::fputs("a", file);
  int* const out = shared_memory();
  std::fputs("before, ", stdout);
  number<<<1, kCount>>>(out);
  std::puts("during");
  EXPECT(std::fflush(stdout) == 0 && std::fflush(file) == 0);
  OK(cudaDeviceSynchronize());
}

CHECK(registered_local) {
  int local[kCount] = {};
  OK(cudaHostRegister(local, sizeof local, cudaHostRegisterDefault));
}

CHECK(own_handler_of_faults) {
  int* const out = pinned(2 * kBytes);
  number<<<1, kCount>>>(out);
  std::signal(SIGSEGV, [](int) { std::exit(0); });
  out[kCount] = 1;
  std::puts("went on");
  *static_cast<volatile int*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  std::exit(70);
}
