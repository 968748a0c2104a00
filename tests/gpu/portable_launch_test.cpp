// What a launch is known by, and what a GPU is given of it.
#include "gpu/launches/portable_launch.hpp"

#include "sim/program/capture/kernel_survey.hpp"
#include "tests/support.hpp"

namespace gridlock::launch_diff {
namespace {

std::string bytes_of_word(std::uint64_t word) {
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

/// The argument points to the first buffer, which points into the second.
sim::CapturedLaunch chain_at(std::uint64_t first, std::uint64_t second, std::uint64_t offset) {
  return {.arguments = {bytes_of_word(first)},
          .buffers = {{.base = first, .bytes = bytes_of_word(second + offset)}, {.base = second, .bytes = "data"}},
          .direct_buffers = 1};
}

sim::KernelSurvey survey_of(const std::string& name, const std::string& body) {
  const ptx::Module module = ptx::parse(".version 8.0\n.target sm_80\n.address_size 64\n.entry " + name +
                                            "(.param .align 8 .b8 p[4]) {\n.reg .b64 %r;\n" + body + "\n}",
                                        name);
  return sim::survey_kernel(module, 0);
}

TEST(PortableLaunch, ItsKeyDependsOnWherePointersLeadAndNotOnAddresses) {
  const auto key = [](const sim::CapturedLaunch& launch) { return key_of_launch(portable_forms(launch).front()); };
  EXPECT_EQ(key(chain_at(0x1000, 0x2000, 4)), key(chain_at(0x9000, 0x5000, 4)));
  EXPECT_NE(key(chain_at(0x1000, 0x2000, 4)), key(chain_at(0x1000, 0x2000, 3)));
}

TEST(PortableLaunch, AStoredPointerMayAlsoBeANumber) {
  const std::vector<sim::CapturedLaunch> forms = portable_forms(chain_at(0x1000, 0x2000, 0));
  ASSERT_EQ(forms.size(), 2);
  ASSERT_EQ(forms.back().buffers.size(), 1);
  EXPECT_EQ(forms.back().buffers.front().bytes, bytes_of_word(0x2000));
}

TEST(PortableLaunch, OnlyFloatingProductsWithNoRoundingGetOne) {
  EXPECT_EQ(portable_ptx("{mul.f16x2 a;\tmul.ftz.f32 b; mul.bf16 c;"),
            "{mul.rn.f16x2 a;\tmul.rn.ftz.f32 b; mul.rn.bf16 c;");
  const std::string others = " mul.rz.f32 a; mul.lo.s32 b; mul.wide.u32 c; .file 1 \"matmul.f90\"";
  EXPECT_EQ(portable_ptx(others), others);
}

TEST(KernelSurvey, TheHashCoversInstructionsAndNoNames) {
  const std::string hash = survey_of("one", "mov.b64 %r, 1;").code_hash;
  EXPECT_EQ(survey_of("other", "// A comment.\nmov.b64 %r, 1;").code_hash, hash);
  EXPECT_NE(survey_of("one", "mov.b64 %r, 2;").code_hash, hash);
}

TEST(KernelSurvey, AParameterIsReadWholeOnceItsAddressIsTaken) {
  EXPECT_THAT(survey_of("k", "ld.param.u16 %r, [p+2];").parameter_bytes.front(),
              testing::ElementsAre(false, false, true, true));
  EXPECT_THAT(survey_of("k", "mov.b64 %r, p;").parameter_bytes.front(), testing::Each(true));
}

}  // namespace
}  // namespace gridlock::launch_diff
