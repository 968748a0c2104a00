// C = A * B^T in half precision, as a warp-specialised Hopper kernel.
//
// A block computes 128 rows of C, 64 columns at a time. Its first warpgroup loads slices of A and B into a ring of
// stages, and the other two multiply 64 rows each. Both blocks of a cluster need the same slice of B, so each loads
// half of it for the two.
#include <cuda_fp16.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "hopper.cuh"
#include "removable.cuh"

constexpr int kTile = 64;  // Rows, columns and depth. A row of halves is then the 128 bytes that the swizzle spans.
constexpr int kStages = 3;
constexpr int kCluster = 2;
constexpr int kConsumers = 2;
constexpr int kWarpgroup = 128;
constexpr int kThreads = (1 + kConsumers) * kWarpgroup;
constexpr int kBlockRows = kConsumers * kTile;
constexpr int kShareOfB = kTile / kCluster;

struct Stage {
  half a[kBlockRows][kTile];
  half b[kTile][kTile];
};

struct Shared {
  Stage stages[kStages];
  half c[kConsumers][kTile][kTile];
  uint64_t full[kStages];   // The stage's bytes have landed.
  uint64_t empty[kStages];  // Every consumer warp of the cluster has finished with the stage.
};

struct Problem {
  CUtensorMap a, b, c;
  int tiles;   // Across C.
  int slices;  // Along the shared dimension.
};

/// On a card, a wait that would never end stops the kernel after some seconds.
__device__ void wait(uint64_t& barrier, int round) {
  for (int tries = 0; !try_wait(barrier, round & 1); ++tries) {
    if (kBoundsWaits && tries == 1 << 22) __trap();
  }
}

__device__ void produce(Shared& shared, const Problem& problem) {
  const int share = rank_in_cluster() * kShareOfB;
  for (int turn = 0; turn < problem.tiles * problem.slices; ++turn) {
    const int index = turn % kStages;
    const int depth = turn % problem.slices * kTile;
    const int column = turn / problem.slices * kTile;
    Stage& stage = shared.stages[index];
    if (turn >= kStages && keeps("stage-empty")) wait(shared.empty[index], turn / kStages - 1);
    arrive_and_expect(shared.full[index], sizeof stage);
    load_box(stage.a, problem.a, depth, blockIdx.x * kBlockRows, shared.full[index]);
    multicast_box(stage.b[share], problem.b, depth, column + share, shared.full[index], (1 << kCluster) - 1);
  }
}

/// Both producers write to the stage, so one lane of the warp tells each.
__device__ void release(Shared& shared, int turn) {
  const int lane = threadIdx.x % 32;
  if (lane < kCluster) arrive_in_block(shared.empty[turn % kStages], lane);
}

/// One slice is multiplied while the next is awaited, so a stage is released one turn late.
__device__ void multiply_tile(Shared& shared, int consumer, int first_turn, int end_turn, Accumulator& sum) {
  for (int turn = first_turn; turn < end_turn; ++turn) {
    const Stage& stage = shared.stages[turn % kStages];
    if (keeps("stage-full")) wait(shared.full[turn % kStages], turn / kStages);
    pin(sum);
    if (keeps("wgmma-fence")) fence_multiplies();
#pragma unroll
    for (int depth = 0; depth < kTile; depth += 16) {
      start_multiply(sum, describe(&stage.a[consumer * kTile][depth]), describe(&stage.b[0][depth]));
    }
    commit_multiplies();
    if (keeps("previous-multiply")) wait_for_multiplies<1>();
    if (turn != first_turn) release(shared, turn - 1);
  }
  if (keeps("last-multiply")) wait_for_multiplies<0>();
  pin(sum);
  release(shared, end_turn - 1);
}

/// The tile goes through shared memory, swizzled as its tensor map expects. The leader issues and awaits the copies.
__device__ void store_tile(Shared& shared, const Problem& problem, int consumer, int tile, bool is_leader,
                           const Accumulator& sum) {
  if (is_leader && keeps("previous-store")) wait_until_stores_have_read();
  if (keeps("buffer-free")) sync_warpgroup(1 + consumer);
  const int lane = threadIdx.x % 32;
  const int row = threadIdx.x % kWarpgroup / 32 * 16 + lane % 16;
#pragma unroll
  for (int part = 0; part < kTile / 16; ++part) {
    const int chunk = (2 * part + lane / 16) ^ (row % 8);
    store_matrices(&shared.c[consumer][row][8 * chunk], &sum.values[8 * part]);
  }
  if (keeps("proxy-fence")) fence_async_proxy();
  if (keeps("buffer-written")) sync_warpgroup(1 + consumer);
  if (is_leader) store_box(problem.c, tile * kTile, blockIdx.x * kBlockRows + consumer * kTile, shared.c[consumer]);
}

__device__ void consume(Shared& shared, const Problem& problem, int consumer, bool is_leader) {
  for (int tile = 0; tile < problem.tiles; ++tile) {
    Accumulator sum{};
    multiply_tile(shared, consumer, tile * problem.slices, (tile + 1) * problem.slices, sum);
    store_tile(shared, problem, consumer, tile, is_leader, sum);
  }
  if (is_leader && keeps("last-store")) wait_until_stores_have_read();
}

__global__ void __cluster_dims__(kCluster) __launch_bounds__(kThreads, 1)
    gemm(const __grid_constant__ Problem problem) {
  extern __shared__ __align__(1024) unsigned char bytes[];
  Shared& shared = *reinterpret_cast<Shared*>(bytes);
  if (threadIdx.x == 0) {
    for (int index = 0; index < kStages; ++index) {
      init(shared.full[index], 1);
      init(shared.empty[index], kCluster * kConsumers * kWarpgroup / 32);
    }
    if (keeps("init-fence")) fence_inits();
  }
  if (keeps("cluster-started")) meet_cluster();

  const int warpgroup = threadIdx.x / kWarpgroup;
  const bool is_leader = threadIdx.x % kWarpgroup < 32 && is_elected();
  if (warpgroup == 0) {
    give_up_registers<40>();
    if (is_leader) produce(shared, problem);
  } else {
    take_registers<232>();
    consume(shared, problem, warpgroup - 1, is_leader);
  }
  // The other block may still have to arrive on this one's barriers.
  if (keeps("cluster-finished")) sync_cluster();
}

void require(bool succeeded, const char* what) {
  if (succeeded) return;
  std::fprintf(stderr, "%s failed: %s\n", what, cudaGetErrorString(cudaGetLastError()));
  std::exit(1);
}

/// A row-major matrix of small integers, whose products are exact in half precision.
struct Matrix {
  Matrix(int rows, int columns, unsigned seed) : rows(rows), columns(columns), values(rows * columns) {
    for (half& value : values) {
      seed = seed * 1664525 + 1013904223;
      value = static_cast<float>((seed >> 16) % 5) - 2;
    }
    require(cudaMalloc(&on_device, bytes()) == cudaSuccess, "cudaMalloc");
    require(cudaMemcpy(on_device, values.data(), bytes(), cudaMemcpyHostToDevice) == cudaSuccess, "cudaMemcpy");
  }

  size_t bytes() const { return values.size() * sizeof(half); }

  CUtensorMap map(unsigned box_rows) const {
    void* encode = nullptr;
    require(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault) == 0,
            "cudaGetDriverEntryPointByVersion");
    const cuuint64_t size[] = {cuuint64_t(columns), cuuint64_t(rows)};
    const cuuint64_t pitch[] = {columns * sizeof(half)};
    const cuuint32_t box[] = {kTile, box_rows};
    const cuuint32_t steps[] = {1, 1};
    CUtensorMap map;
    const CUresult result = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
        &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, on_device, size, pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
        CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    require(result == CUDA_SUCCESS, "cuTensorMapEncodeTiled");
    return map;
  }

  int rows, columns;
  std::vector<half> values;
  half* on_device = nullptr;
};

/// The first values of each tile, and a hash of all.
void print(const Matrix& c) {
  for (int row = 0; row < c.rows; row += kTile) {
    for (int column = 0; column < c.columns; column += kTile) {
      std::printf("C[%3d][%3d...] =", row, column);
      for (int next = 0; next < 8; ++next)
        std::printf(" %4.0f", float(c.values[row * c.columns + column + next]));
      std::printf("\n");
    }
  }
  uint32_t hash = 0;
  for (const half value : c.values)
    hash = hash * 31 + __half_raw(value).x;
  std::printf("hash of %d x %d values: %08x\n", c.rows, c.columns, hash);
}

int main(int count, char** arguments) {
  constexpr int kRows = 256, kColumns = 128, kDepth = 256;
  if (count > 1) leave_out(arguments[1]);
  const Matrix a(kRows, kDepth, 1), b(kColumns, kDepth, 2);
  Matrix c(kRows, kColumns, 3);
  const Problem problem{a.map(kBlockRows), b.map(kShareOfB), c.map(kTile), kColumns / kTile, kDepth / kTile};
  cudaFuncSetAttribute(gemm, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared));
  gemm<<<kRows / kBlockRows, kThreads, sizeof(Shared)>>>(problem);
  require(cudaGetLastError() == cudaSuccess, "the launch");
  require(cudaMemcpy(c.values.data(), c.on_device, c.bytes(), cudaMemcpyDeviceToHost) == cudaSuccess, "the kernel");
  print(c);
}
