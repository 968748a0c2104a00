// For `gridlock diff`: it prints nothing, so only its buffers can differ. Any change here makes its recording in
// tests/data/launches stale.
#include <cassert>

struct Node {
  char tag;  // Padding follows.
  Node* next;
  int value;
};

__constant__ int weights[4] = {1, 10, 100, 1000};
__device__ unsigned wrapped;

__global__ void link_nodes(Node* nodes, Node* last) {
  nodes[threadIdx.x] = {'n', threadIdx.x + 1 < blockDim.x ? &nodes[threadIdx.x + 1] : last, weights[threadIdx.x % 4]};
  if (threadIdx.x == 0) *last = {'l', nullptr, 7};
}

// Only a stored pointer leads to the last node.
__global__ void walk(Node first, int* sum) {
  *sum = first.tag;
  for (const Node* node = first.next; node != nullptr; node = node->next) {
    assert(node->value > 0);
    *sum += node->value;
  }
}

__global__ void count(unsigned limit) {
  atomicInc(&wrapped, limit);
}

// ptxas would fuse these, and leave the product's rounding error in place of 0.
__global__ void square_and_subtract(float* values, float x, float square) {
  asm("{.reg .f32 p; mul.f32 p, %1, %1; sub.f32 %0, p, %2;}" : "=f"(values[0]) : "f"(x), "f"(square));
}

__global__ void approximate(float* values) {
  values[threadIdx.x] = __expf(0.37f * threadIdx.x);
}

__global__ void take_tickets(unsigned* next, unsigned* tickets) {
  tickets[blockIdx.x] = atomicAdd(next, 1);
}

__global__ void add_halves(unsigned* pair) {
  pair[2] = pair[0] / 3 + pair[1];
}

__global__ void use_heap(int* result) {
  int* const own = static_cast<int*>(malloc(sizeof(int)));
  *result = own != nullptr;
  free(own);
}

template <class T>
T* allocated(std::size_t count) {
  T* pointer = nullptr;
  cudaMalloc(&pointer, count * sizeof(T));
  return pointer;
}

int main() {
  Node* const nodes = allocated<Node>(4);
  int* const sum = allocated<int>(1);
  link_nodes<<<1, 4>>>(nodes, allocated<Node>(1));
  Node first;
  first.tag = 1;
  first.next = nodes;
  walk<<<1, 1>>>(first, sum);
  count<<<1, 8>>>(4);

  float* const values = allocated<float>(512);
  square_and_subtract<<<1, 1>>>(values, 1.1f, 1.1f * 1.1f);
  approximate<<<1, 16>>>(allocated<float>(16));

  unsigned* const words = allocated<unsigned>(64);
  cudaMemset(words, 0, 64 * sizeof(unsigned));
  take_tickets<<<64, 1>>>(words, allocated<unsigned>(64));

  // Two numbers that together look like the simulator's first address.
  const unsigned pair[2] = {0, 0x1100};
  cudaMemcpy(words, pair, sizeof pair, cudaMemcpyHostToDevice);
  add_halves<<<1, 1>>>(words);
  use_heap<<<1, 1>>>(sum);
  return cudaDeviceSynchronize();
}
