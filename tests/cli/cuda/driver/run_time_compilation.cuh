// A program that asks NVRTC for a cubin, and for no line information.
#pragma once

#include <nvrtc.h>

#include <vector>

#include "driver_support.cuh"

CHECK(compiled_at_run_time) {
  constexpr char kSource[] = R"(extern "C" __global__ void add(unsigned amount, unsigned* data) {
    data[threadIdx.x / SHARERS] += amount;
  })";
  const char* options[] = {"-arch=sm_90", argument_is(0, "shared") ? "-DSHARERS=2" : "-DSHARERS=1"};
  nvrtcProgram program = nullptr;
  size_t bytes = 0;
  DONE(nvrtcCreateProgram(&program, kSource, "add.cu", 0, nullptr, nullptr));
  DONE(nvrtcCompileProgram(program, 2, options));
  DONE(nvrtcGetCUBINSize(program, &bytes));
  std::vector<char> image(bytes);
  DONE(nvrtcGetCUBIN(program, image.data()));
  CUmodule module = nullptr;
  CUfunction add = nullptr;
  start_driver();
  DONE(cuModuleLoadData(&module, image.data()));
  DONE(cuModuleGetFunction(&add, module, "add"));
  const CUdeviceptr words = new_words(1);
  DONE(launch_adder(add, words, 2));
  EXPECT(word_at(words) == 3 || argument_is(0, "shared"));
}
