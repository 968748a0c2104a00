// A run is proved only if all that it did is declared as covered.
#include "sim/engine/proof_cover.hpp"
#include "tests/sim/ptx/lambda_host.hpp"
#include "tests/support.hpp"

namespace gridlock::proof_cover_test {
namespace {

using namespace sim::lambda_host;
using namespace testing_support;
using testing::Contains;
using testing::HasSubstr;

Report run_once(const std::string& body) {
  return sim::search_program(one_kernel(".reg .f32 %f<3>; ld.f32 %f0, [%out];" + body + "st.f32 [%out], %f0;", {}), {});
}

TEST(ProofCover, AnApproximationForfeitsTheProofAndIsNamed) {
  EXPECT_THAT(run_once("sqrt.rn.f32 %f0, %f0; mul.rn.f32 %f1, %f0, %f0; add.f32 %f0, %f1, %f0;"), IsProved());
  for (const auto& [body, reason] :
       {std::pair("ex2.approx.f32 %f0, %f0;", "approximate"), std::pair("div.full.f32 %f0, %f0, 3.0;", "approximate"),
        std::pair("mul.f32 %f1, %f0, %f0; add.f32 %f0, %f1, %f0;", "fuse")}) {
    const Report report = run_once(body);
    EXPECT_TRUE(report.clean() && !report.proved) << report;
    EXPECT_THAT(report.assumptions, Contains(HasSubstr(reason)));
  }
}

TEST(ProofCover, APlacementCountsOnlyIfItIsUsed) {
  EXPECT_THAT(run_once("mov.u32 %r0, %smid;"), IsProved());
  EXPECT_FALSE(run_once("mov.u32 %r0, %smid; st.u32 [%out+4], %r0;").proved);
}

TEST(ProofCover, OnlyAListedNameIsDeclared) {
  EXPECT_FALSE(sim::find_cover(sim::kPtxWords, "tcgen05"));
  EXPECT_TRUE(sim::find_cover(sim::kPtxWords, "L2::evict_last"));
}

constexpr auto kCalls = std::to_array<sim::Declaration>({{sim::kSearched, "cudaCall"}});

TEST(ProofCover, AHostCallIsDeclaredWithoutItsSuffixes) {
  EXPECT_TRUE(sim::Declared<kCalls>("cudaCall_ptsz").cover.may_vary);
  EXPECT_EQ(sim::Declared<kCalls>("cudaCall_v2_ptds").name, "cudaCall");
}

}  // namespace
}  // namespace gridlock::proof_cover_test
