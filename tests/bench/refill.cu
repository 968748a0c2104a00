// Fills one half of a pinned buffer while the other half is uploaded.
// Arguments: the integers in a half, the rounds, and 1 to wait for each upload first, so that nothing needs watching.
#include <cstdlib>

__global__ void touch(int* data) {
  data[threadIdx.x] += 1;
}

int main(int count, char** words) {
  const int half = count > 1 ? std::atoi(words[1]) : 1 << 20;
  const int rounds = count > 2 ? std::atoi(words[2]) : 16;
  const bool waits_first = count > 3 && std::atoi(words[3]) != 0;
  int* buffer = nullptr;
  int* data = nullptr;
  cudaMallocHost(&buffer, 2 * sizeof(int) * half);
  cudaMalloc(&data, sizeof(int) * half);
  for (int round = 0; round < rounds; ++round) {
    int* const own = buffer + (round % 2 * half);
    for (int index = 0; index < half; ++index) {
      own[index] = index + round;
    }
    cudaStreamSynchronize(nullptr);
    cudaMemcpyAsync(data, own, sizeof(int) * half, cudaMemcpyHostToDevice);
    touch<<<1, 32>>>(data);
    if (waits_first) cudaStreamSynchronize(nullptr);
  }
  return cudaDeviceSynchronize();
}
