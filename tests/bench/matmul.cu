// Tiled matrix product: 16 x 16 tiles in shared memory, two barriers a tile.
// Usage: matmul [n], n a multiple of 16
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void matmul(const float* a, const float* b, float* c, int n) {
  __shared__ float tile_a[16][16], tile_b[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  const int col = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  float sum = 0;
  for (int k0 = 0; k0 < n; k0 += 16) {
    tile_a[y][x] = a[row * n + k0 + x];
    tile_b[y][x] = b[(k0 + y) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 128;
  const size_t bytes = sizeof(float) * n * n;
  std::vector<float> ones(n * n, 1.0f), c(n * n);
  float *d_a, *d_b, *d_c;
  cudaMalloc(&d_a, bytes);
  cudaMalloc(&d_b, bytes);
  cudaMalloc(&d_c, bytes);
  cudaMemcpy(d_a, ones.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_b, ones.data(), bytes, cudaMemcpyHostToDevice);
  matmul<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(d_a, d_b, d_c, n);
  cudaMemcpy(c.data(), d_c, bytes, cudaMemcpyDeviceToHost);
  double sum = 0;
  for (float v : c)
    sum += v;
  std::printf("matmul %.0f\n", sum);
  return sum == 1.0 * n * n * n ? 0 : 1;
}
