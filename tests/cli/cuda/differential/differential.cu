// Checks for GRIDLOCK_DIFF, chosen by name. tests/data/launches has their recordings from a GPU, which are
// of no use once a kernel or its data change.
#include <gridlock/cuda.hpp>
#include <iostream>
#include <string>

__global__ void count(unsigned* counter, unsigned limit) {
  atomicInc(counter, limit);
}

__global__ void take_tickets(unsigned* words, unsigned /*limit*/) {
  words[1 + blockIdx.x] = atomicAdd(words, 1);
}

__global__ void race(unsigned* words, unsigned /*limit*/) {
  *words = blockIdx.x;
}

// The pointer is hidden from whatever copies the launch.
__global__ void store_through(std::uintptr_t flipped) {
  *reinterpret_cast<unsigned*>(~flipped) = 1;
}

gridlock::Report check(const std::string& name, unsigned blocks) {
  return gridlock::check_cuda(
      [&] {
        unsigned* words = nullptr;
        const std::size_t bytes = (name == "tickets" ? 1 + blocks : 1) * sizeof(unsigned);
        cudaMalloc(&words, bytes);
        cudaMemset(words, 0, bytes);
        if (name == "hidden") {
          store_through<<<1, 1>>>(~reinterpret_cast<std::uintptr_t>(words));
        } else {
          (name == "count" ? count : name == "tickets" ? take_tickets : race)<<<blocks, 1>>>(words, 4);
        }
        cudaFree(words);
      },
      {.schedules = 4});
}

// differential NAME BLOCKS...
int main(int count, char** words) try {
  for (int index = 2; index < count; ++index) {
    const gridlock::Report report = check(words[1], std::stoi(words[index]));
    std::cout << report.verdict << ' ';
    std::cerr << report << '\n';
  }
  return 0;
} catch (const gridlock::InputError& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
