// Prints the driver's answers to tensor maps, and a hash of what each of many copies leaves in memory.
// h100.txt is its output on an H100 80GB HBM3 with driver 580.178.04:
//   nvcc -std=c++17 -gencode=arch=compute_90a,code=sm_90a tiles.cu -lcuda && ./a.out
#include <cuda.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "kernels.cuh"

namespace {

struct Type {
  const char* name;
  unsigned bytes;
  bool is_float;
};

// In the order of CUtensorMapDataType.
enum { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz, kTypeCount };
constexpr Type kTypes[] = {{"u8", 1, false},     {"u16", 2, false}, {"u32", 4, false},    {"s32", 4, false},
                           {"u64", 8, false},    {"s64", 8, false}, {"f16", 2, true},     {"f32", 4, true},
                           {"f64", 8, true},     {"bf16", 2, true}, {"f32.ftz", 4, true}, {"tf32", 4, true},
                           {"tf32.ftz", 4, true}};
constexpr const char* kActions[] = {"load", "store", "add", "min", "max", "inc", "dec", "and", "or", "xor"};

unsigned char* tensor;
unsigned char* box;
bool waits_forever;

unsigned random_below(unsigned limit) {
  static unsigned long long state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 33) % limit;
}

struct Map {
  unsigned type = f32;
  unsigned rank = 2;
  unsigned offset = 0;
  cuuint64_t sizes[6] = {64, 16, 2, 2, 2, 2};
  cuuint64_t strides[5] = {256, 4096, 4096, 4096, 4096};
  cuuint32_t box[6] = {8, 8, 1, 1, 1, 1};
  cuuint32_t steps[6] = {1, 1, 1, 1, 1, 1};
  unsigned interleave = 0;
  unsigned swizzle = 0;
  unsigned promotion = 0;
  unsigned fill = 0;

  CUresult encode(CUtensorMap* encoded) const {
    return cuTensorMapEncodeTiled(encoded, CUtensorMapDataType(type), rank, tensor + offset, sizes, strides, box, steps,
                                  CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
                                  CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
  }
};

void print_answer(const char* change, const Map& map) {
  CUtensorMap encoded;
  std::printf("encode %s: %d\n", change, map.encode(&encoded));
}

void print_answers() {
#define ANSWER(...)                \
  {                                \
    Map m;                         \
    __VA_ARGS__;                   \
    print_answer(#__VA_ARGS__, m); \
  }
#include "answers.inc"
  CUtensorMap maps[2];
  const auto at = [&](int offset) { return reinterpret_cast<CUtensorMap*>(reinterpret_cast<char*>(maps) + offset); };
  std::printf("encode at 64: %d\n", Map().encode(at(64)));
  std::printf("encode at 32: %d\n", Map().encode(at(32)));
  std::printf("encode at null: %d\n", Map().encode(nullptr));
  Map().encode(maps);
  std::printf("replace by +16: %d\n", cuTensorMapReplaceAddress(maps, tensor + 16));
  std::printf("replace by +8: %d\n", cuTensorMapReplaceAddress(maps, tensor + 8));
  std::printf("replace by null: %d\n", cuTensorMapReplaceAddress(maps, nullptr));
}

/// Random bits, among which are zeros, subnormals, infinities, NaNs and ties of every width.
void fill(unsigned char* device, unsigned bytes) {
  constexpr unsigned kOdd[] = {0,          0x80000000, 0x00008000, 0x00012345, 0x80400001, 0x7f800000,
                               0xff800000, 0x7fc00001, 0xff800001, 0x7c00fc00, 0x7e01fd00, 0x7f81ffc1,
                               0x3f801000, 0x3f803000, 0x7f7fffff, 0x007fffff, 0x7ff00000, 0x00000003};
  static unsigned words[kTensorBytes / 4];
  for (unsigned index = 0; index < bytes / 4; ++index) {
    const unsigned high = random_below(1 << 16);
    const unsigned bits = high << 16 | random_below(1 << 16);
    words[index] = random_below(2) == 0 ? kOdd[bits % (sizeof kOdd / 4)] : bits;
  }
  cudaMemcpy(device, words, bytes, cudaMemcpyHostToDevice);
}

void fill_both() {
  fill(tensor, kTensorBytes);
  fill(box, kBoxBytes);
}

void print_hash(bool of_box) {
  static unsigned char bytes[kTensorBytes];
  const unsigned count = of_box ? kBoxBytes : kTensorBytes;
  const cudaError_t error = cudaMemcpy(bytes, of_box ? box : tensor, count, cudaMemcpyDeviceToHost);
  unsigned hash = 2166136261;
  for (unsigned index = 0; index < count; ++index)
    hash = (hash ^ bytes[index]) * 16777619;
  std::printf(": %08x%s\n", hash, error == cudaSuccess ? "" : cudaGetErrorName(error));
}

template <class Number>
void print_list(const char* name, const Number* numbers, unsigned count) {
  for (unsigned index = 0; index < count; ++index)
    std::printf("%s%lld", index == 0 ? name : ",", (long long)numbers[index]);
}

void copy_tile(const Map& map, Job job) {
  job.rank = map.rank;
  job.waits_forever = waits_forever;
  job.bytes = kTypes[map.type].bytes;
  for (unsigned axis = 0; axis < map.rank; ++axis)
    job.bytes *= (map.box[axis] + map.steps[axis] - 1) / map.steps[axis];
  std::printf("%s %s", kActions[job.action], kTypes[map.type].name);
  print_list(" size=", map.sizes, map.rank);
  print_list(" stride=", map.strides, map.rank - 1);
  print_list(" box=", map.box, map.rank);
  print_list(" step=", map.steps, map.rank);
  print_list(" at=", job.at, map.rank);
  std::printf(" swizzle=%u fill=%u shared=%u", map.swizzle, map.fill, job.shared_offset);
  CUtensorMap encoded;
  if (map.encode(&encoded) != CUDA_SUCCESS) return void(std::puts(": refused"));
  fill_both();
  tensor_copy<<<1, kThreads>>>(encoded, job, reinterpret_cast<uint4*>(box));
  print_hash(job.action == load);
}

/// Boxes of every shape, which often reach over the tensor's edges.
void copy_random_tile(Action action, unsigned type, unsigned rank) {
  for (;;) {
    Map map{type, rank};
    Job job{action};
    const unsigned per_chunk = 16 / kTypes[type].bytes;
    map.swizzle = random_below(4);
    map.fill = kTypes[type].is_float ? random_below(2) : 0;
    const unsigned span = map.swizzle == 0 ? 1 + random_below(9) : 1 << map.swizzle;
    const unsigned chunks = random_below(3) == 0 ? 1 + random_below(span) : span;
    map.box[0] = chunks * per_chunk;
    map.sizes[0] = 1 + random_below(10 * per_chunk);
    job.at[0] = per_chunk * (random_below(map.sizes[0] / per_chunk + 2) - (action == load ? 1 : 0));
    job.shared_offset = 128 * random_below(8);
    unsigned long long tensor_bytes = (map.sizes[0] / per_chunk + 1 + random_below(2)) * 16;
    unsigned box_bytes = span * 16;
    for (unsigned axis = 1; axis < rank; ++axis) {
      map.strides[axis - 1] = tensor_bytes;
      map.sizes[axis] = 1 + random_below(32 >> (rank - 2));
      map.box[axis] = 1 + random_below(24 / (2 * rank - 3));
      map.steps[axis] = random_below(3) == 0 ? 1 + random_below(4) : 1;
      job.at[axis] = random_below(map.sizes[axis] + 1) / 2 - (action == load ? random_below(2) : 0);
      tensor_bytes *= map.sizes[axis];
      box_bytes *= map.box[axis];
    }
    if (tensor_bytes <= kTensorBytes && box_bytes <= kBoxBytes / 2) return copy_tile(map, job);
  }
}

/// A full box, so that every odd value meets every other.
void copy_large_tile(Action action, unsigned type) {
  Map map{type};
  map.box[0] = map.sizes[0] = 256 / kTypes[type].bytes;
  map.box[1] = 16;
  copy_tile(map, {action});
}

void copy_tiles() {
  for (unsigned index = 0; index < 2 * 5 * kTypeCount; ++index) {
    copy_random_tile(index % 2 == 0 ? load : store, index % kTypeCount, 1 + index % 5);
  }
  for (unsigned type = 0; type < kTypeCount; ++type) {
    copy_large_tile(load, type);
    copy_large_tile(store, type);
    Map map{type};
    map.box[0] = 32;
    map.sizes[0] = 19;
    map.fill = kTypes[type].is_float;
    copy_tile(map, {load, {-16, -1}});
  }
  const auto reduce = [](std::initializer_list<Action> actions, std::initializer_list<unsigned> types) {
    for (const Action action : actions) {
      for (const unsigned type : types) {
        copy_large_tile(action, type);
        copy_random_tile(action, type, 1 + random_below(5));
      }
    }
  };
  reduce({add}, {u32, s32, u64, f16, bf16, f32, f32_ftz});
  reduce({least, most}, {u32, s32, u64, s64, f16, bf16});
  reduce({increment, decrement}, {u32});
  reduce({bit_and, bit_or, bit_xor}, {u32, u64});
}

void reduce_in_bulk() {
#define PRINT_REDUCTION(name, form)                                          \
  std::printf("bulk " form);                                                 \
  fill_both();                                                               \
  bulk_reduce<<<1, kThreads>>>(name, tensor, reinterpret_cast<uint4*>(box)); \
  print_hash(false);
  BULK_REDUCTIONS(PRINT_REDUCTION)
}

void copy_through_edited_map(bool starts_from_zeroes) {
  Map map{f16};
  map.swizzle = 1;
  CUtensorMap encoded{};
  if (!starts_from_zeroes) map.encode(&encoded);
  CUtensorMap* on_device;
  cudaMalloc(&on_device, sizeof encoded);
  std::printf("map edited from %s", starts_from_zeroes ? "zeroes" : "another");
  fill_both();
  edit_and_load<<<1, kThreads>>>(encoded, on_device, tensor + 32, waits_forever, reinterpret_cast<uint4*>(box));
  print_hash(true);
  cudaFree(on_device);
}

}  // namespace

int main(int count, char** words) {
  // The simulator may hold a copy back for as long as any bounded wait lasts.
  waits_forever = count > 1 && std::strcmp(words[1], "--wait-forever") == 0;
  cudaMalloc(&tensor, kTensorBytes);
  cudaMalloc(&box, kBoxBytes);
  print_answers();
  copy_tiles();
  reduce_in_bulk();
  copy_through_edited_map(true);
  copy_through_edited_map(false);
}
