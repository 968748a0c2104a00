// Each kernel puts `box` into shared memory, makes one copy, and writes the shared memory back to `box`.
#pragma once

#include <cuda.h>

constexpr unsigned kTensorBytes = 8192;
constexpr unsigned kBoxBytes = 8192;
constexpr unsigned kThreads = 32;

enum Action { load, store, add, least, most, increment, decrement, bit_and, bit_or, bit_xor };

struct Job {
  Action action;
  int at[5];
  unsigned shared_offset;
  unsigned rank;
  unsigned bytes;
  bool waits_forever;
};

__shared__ __align__(1024) uint4 staged[kBoxBytes / 16];
__shared__ unsigned long long barrier;

__device__ inline unsigned shared(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

__device__ inline void stage(const uint4* box) {
  for (unsigned index = threadIdx.x; index < kBoxBytes / 16; index += kThreads)
    staged[index] = box[index];
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(&barrier)) : "memory");
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
}

__device__ inline void unstage(uint4* box) {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  __syncthreads();
  for (unsigned index = threadIdx.x; index < kBoxBytes / 16; index += kThreads)
    box[index] = staged[index];
}

__device__ inline bool has_landed() {
  unsigned is_over;
  asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p;}"
               : "=r"(is_over)
               : "r"(shared(&barrier))
               : "memory");
  return is_over;
}

__device__ inline void await(unsigned bytes, bool forever) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(&barrier)), "r"(bytes) : "memory");
  while (forever && !has_landed()) {
  }
  for (int tries = 0; tries < 1000; ++tries) {
    if (has_landed()) return;
  }
  printf(" (the bytes differ)");
}

#define TENSOR_COPY(text)                                                                                       \
  asm volatile(text ::"r"(shared(staged) + job.shared_offset), "l"(map), "r"(shared(&barrier)), "r"(job.at[0]), \
               "r"(job.at[1]), "r"(job.at[2]), "r"(job.at[3]), "r"(job.at[4])                                   \
               : "memory")

#define OF_ANY_RANK(opcode, before, after)                                                \
  if (job.rank == 1) TENSOR_COPY(opcode ".1d" before "[%1, {%3}]" after);                 \
  if (job.rank == 2) TENSOR_COPY(opcode ".2d" before "[%1, {%3, %4}]" after);             \
  if (job.rank == 3) TENSOR_COPY(opcode ".3d" before "[%1, {%3, %4, %5}]" after);         \
  if (job.rank == 4) TENSOR_COPY(opcode ".4d" before "[%1, {%3, %4, %5, %6}]" after);     \
  if (job.rank == 5) TENSOR_COPY(opcode ".5d" before "[%1, {%3, %4, %5, %6, %7}]" after); \
  break

#define REDUCE(op) OF_ANY_RANK("cp.reduce.async.bulk.tensor", ".global.shared::cta." op ".tile.bulk_group ", ", [%0];")

__device__ inline void issue(const CUtensorMap* map, const Job& job) {
  switch (job.action) {
    case load:
      OF_ANY_RANK("cp.async.bulk.tensor", ".shared::cluster.global.mbarrier::complete_tx::bytes [%0], ", ", [%2];");
    case store: OF_ANY_RANK("cp.async.bulk.tensor", ".global.shared::cta.bulk_group ", ", [%0];");
    case add: REDUCE("add");
    case least: REDUCE("min");
    case most: REDUCE("max");
    case increment: REDUCE("inc");
    case decrement: REDUCE("dec");
    case bit_and: REDUCE("and");
    case bit_or: REDUCE("or");
    case bit_xor: REDUCE("xor");
  }
  if (job.action == load) await(job.bytes, job.waits_forever);
}

__global__ void tensor_copy(const __grid_constant__ CUtensorMap map, Job job, uint4* box) {
  stage(box);
  if (threadIdx.x == 0) issue(&map, job);
  unstage(box);
}

// clang-format off
#define BULK_REDUCTIONS(X)                                                                                   \
  X(0, "add.u32") X(1, "add.s32") X(2, "add.u64") X(3, "add.f32") X(4, "add.f64") X(5, "add.noftz.f16")      \
  X(6, "add.noftz.bf16") X(7, "min.u32") X(8, "min.s32") X(9, "min.u64") X(10, "min.s64") X(11, "min.f16")   \
  X(12, "min.bf16") X(13, "max.u32") X(14, "max.s32") X(15, "max.u64") X(16, "max.s64") X(17, "max.f16")     \
  X(18, "max.bf16") X(19, "inc.u32") X(20, "dec.u32") X(21, "and.b32") X(22, "or.b32") X(23, "xor.b32")      \
  X(24, "and.b64") X(25, "or.b64") X(26, "xor.b64")
// clang-format on

__global__ void bulk_reduce(int which, void* tensor, uint4* box) {
  stage(box);
#define REDUCE_IF(number, form)                                                                               \
  if (threadIdx.x == 0 && which == number)                                                                    \
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." form " [%0], [%1], %2;" ::"l"(tensor), \
                 "r"(shared(staged)), "n"(kBoxBytes)                                                          \
                 : "memory");
  BULK_REDUCTIONS(REDUCE_IF)
  unstage(box);
}

/// It leaves the element strides as they are.
__global__ void edit_and_load(CUtensorMap first, CUtensorMap* map, void* tensor, bool waits_forever, uint4* box) {
  __shared__ CUtensorMap edited;
  stage(box);
  if (threadIdx.x == 0) {
    edited = first;
    asm volatile(
        "tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
        "tensormap.replace.tile.rank.shared::cta.b1024.b32 [%0], 1;"
        "tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [%0], 0, 16;"
        "tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [%0], 1, 12;"
        "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 0, 21;"
        "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 1, 10;"
        "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], 0, 96;"
        "tensormap.replace.tile.elemtype.shared::cta.b1024.b32 [%0], 11;"
        "tensormap.replace.tile.swizzle_mode.shared::cta.b1024.b32 [%0], 2;"
        "tensormap.replace.tile.fill_mode.shared::cta.b1024.b32 [%0], 1;" ::"r"(shared(&edited)),
        "l"(tensor)
        : "memory");
  }
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map),
      "r"(shared(&edited))
      : "memory");
  if (threadIdx.x == 0) issue(map, {load, {8, 1}, 0, 2, 16 * 12 * 4, waits_forever});
  unstage(box);
}
