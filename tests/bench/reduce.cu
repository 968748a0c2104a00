// Tree reduction in shared memory: 256 threads a block, nine barriers each.
// Usage: reduce [blocks]
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void reduce(const int* in, int* out) {
  __shared__ int partial[256];
  const unsigned t = threadIdx.x;
  partial[t] = in[blockIdx.x * 256 + t];
  __syncthreads();
  for (unsigned stride = 128; stride > 0; stride /= 2) {
    if (t < stride) partial[t] += partial[t + stride];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

int main(int argc, char** argv) {
  const int blocks = argc > 1 ? std::atoi(argv[1]) : 1024;
  std::vector<int> in(blocks * 256, 1), out(blocks);
  int *d_in, *d_out;
  cudaMalloc(&d_in, in.size() * sizeof(int));
  cudaMalloc(&d_out, out.size() * sizeof(int));
  cudaMemcpy(d_in, in.data(), in.size() * sizeof(int), cudaMemcpyHostToDevice);
  reduce<<<blocks, 256>>>(d_in, d_out);
  cudaMemcpy(out.data(), d_out, out.size() * sizeof(int), cudaMemcpyDeviceToHost);
  long sum = 0;
  for (int v : out)
    sum += v;
  std::printf("reduce %ld\n", sum);
  return sum == 256L * blocks ? 0 : 1;
}
