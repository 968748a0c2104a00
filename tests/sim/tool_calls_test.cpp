#include "sim/os/tool_calls.hpp"

#include "sim/os/toolkit.hpp"
#include "tests/support.hpp"

#ifdef GRIDLOCK_CUDART
namespace gridlock::sim::tool_calls_test {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using testing::Not;
using Words = std::vector<std::string>;

TEST(ToolCalls, NvccMakesPtxForOneDeviceInPlaceOfTheCodeThatTheBuildAsksFor) {
  const auto call_with = [](Words flags, std::optional<Device> device = std::nullopt) {
    flags.insert(flags.begin(), {"nvcc", "k.cu"});
    return nvcc_call_for_simulator(flags, device);
  };
  const Words call =
      call_with({"-gencode", "arch=compute_80,code=sm_80", "-gencode=arch=compute_100,code=sm_100", "-DA"});
  EXPECT_THAT(call, IsSupersetOf({"-gencode=arch=compute_80,code=compute_80", "-lineinfo", "-DA"}));
  EXPECT_THAT(call, Not(Contains(testing::HasSubstr("sm_"))));
  EXPECT_THAT(call_with({"-arch=sm_100"}), Contains("-gencode=arch=compute_90a,code=compute_90a"));
  EXPECT_THAT(call_with({"-arch=sm_90"}, Device::t4), Contains("-gencode=arch=compute_75,code=compute_75"));
  EXPECT_THAT(call_with({"-arch=sm_80", "-cubin"}), Contains("-arch=sm_80"));
  EXPECT_THAT(call_with({"-ccbin", "clang++"}), Not(Contains("-Xcompiler=-fno-inline-atomics")));
  EXPECT_EQ(nvcc_call_for_simulator({"nvcc", "--version"}, std::nullopt), (Words{"nvcc", "--version"}));
}

TEST(ToolCalls, OnlyALinkThatNamesALibraryOfCudaIsChanged) {
  const std::filesystem::path stand_ins = find_stand_ins();
  for (const Words& words : {Words{"ld", "a.o", "-lcurl", "-o", "libcuda.so"}, Words{"ld", "-r", "a.o", "-lcudart"}}) {
    EXPECT_EQ(linker_call_for_simulator(words, stand_ins), words);
  }
  const testing_support::ScratchFolder folder;
  testing_support::overwrite(folder / "words", "'a b.o' /cuda/libcudart_static.a");
  for (const std::string& library : Words{"-lcudart", "-l:libcuda.so.1", "@" + (folder / "words").string()}) {
    const Words call = linker_call_for_simulator({"ld", library, "-lm"}, stand_ins);
    EXPECT_THAT(call, Contains(testing::EndsWith("/libgridlock_cudart.so"))) << library;
    EXPECT_THAT(call, Not(Contains(library)));
    EXPECT_EQ(std::ranges::count(call, "a b.o"), library.starts_with('@') ? 1 : 0);
  }
}

}  // namespace
}  // namespace gridlock::sim::tool_calls_test
#endif
