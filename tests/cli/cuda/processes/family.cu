// A program that starts others. `family WAY KIND` has a child do the work of that kind; `family self KIND` does it
// itself.
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void rotate(int* words, bool has_barrier) {
  words[threadIdx.x] = threadIdx.x;
  if (has_barrier) __syncthreads();
  words[2 + threadIdx.x] = words[1 - threadIdx.x];
}

// With the second stream first, `look` sees the flag set, and the program's own check fails.
__global__ void look(int* words) {
  words[1] = atomicAdd(words, 0);
}

__global__ void raise_flag(int* words) {
  atomicExch(words, 1);
}

static int depend_on_the_order_of_streams(int* words) {
  cudaStream_t streams[2];
  cudaMemset(words, 0, sizeof(int));
  cudaStreamCreate(&streams[0]);
  cudaStreamCreate(&streams[1]);
  look<<<1, 1, 0, streams[0]>>>(words);
  raise_flag<<<1, 1, 0, streams[1]>>>(words);
  int seen = 0;
  cudaMemcpy(&seen, words + 1, sizeof seen, cudaMemcpyDeviceToHost);
  return seen;
}

static int call_by_name(const char* library, const char* function) {
  void* const handle = dlopen(library, RTLD_NOW);
  return handle == nullptr ? 9 : reinterpret_cast<int (*)(void*)>(dlsym(handle, function))(nullptr);
}

static int work(const std::string& kind, char** more) {
  if (kind == "late") usleep(200'000);
  int* words = nullptr;
  if (cudaMalloc(&words, 4 * sizeof(int)) != cudaSuccess) return 8;
  if (kind == "order") return depend_on_the_order_of_streams(words);
  rotate<<<1, 2>>>(words, kind != "race" && kind != "late");
  cudaDeviceSynchronize();
  if (kind == "killed") raise(SIGKILL);
  if (kind == "crash") std::abort();
  if (kind == "stay") pause();
  if (kind == "call") return call_by_name(more[0], more[1]);
  std::puts("done");
  return kind == "fail" ? 7 : 0;
}

int main(int /*count*/, char** arguments) {
  const std::string way = arguments[1];
  const std::string kind = arguments[2];
  if (way == "self") return work(kind, arguments + 3);
  char self[] = "self";
  char* words[] = {arguments[0], self, arguments[2], nullptr};
  char* nothing[] = {nullptr};
  pid_t child = 0;
  const std::string command = std::string(arguments[0]) + " self " + kind;
  if (way == "system") return std::system(command.c_str()) == 0 ? 0 : 1;
  if (way == "exec") execv(words[0], words);
  if (way == "fork" && fork() == 0) _exit(work(kind, nullptr));
  if (way == "bare" && fork() == 0) {
    closefrom(3);
    execve(words[0], words, nothing);
  }
  if (way == "bare-spawn") posix_spawn(&child, words[0], nullptr, nullptr, words, nothing);
  if (way == "bare-list" && vfork() == 0) _exit(execle(words[0], words[0], self, words[2], nullptr, nothing));
  if (way == "bare-system" && clearenv() == 0 && std::system(command.c_str()) != 0) return 1;
  if (way == "spawn" || way == "abandon") posix_spawn(&child, words[0], nullptr, nullptr, words, environ);
  if (way != "abandon") wait(nullptr);
  return work("correct", nullptr);
}
