// `gridlock run` on litmus tests.
#include "tests/cli/support.hpp"
#include "tests/sim/litmus_text.hpp"

namespace gridlock::litmus_run_test {
namespace {

using namespace testing_support;
using testing::HasSubstr;

class LitmusRun : public Commands {
 protected:
  LitmusRun() {
    overwrite(folder_ / "MP.LITMUS", litmus_text({{"again: ld.relaxed.gpu r0, f; beq r0, 0, again; ld.weak r1, d"},
                                                  {"st.weak d, 1; st.relaxed.gpu f, 1", 1}},
                                                 "P0:r1 == 0"));
  }
};

TEST_F(LitmusRun, ADecidedTestIsCleanWhateverItsAnswers) {
  const Ran ran = gridlock("run MP.LITMUS --progress hsa --json report.json");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.err,
              HasSubstr("test: 2 allowed outcomes\n    P0:r0=1 P0:r1=1 f=1 d=1\n  * P0:r0=1 P0:r1=0 f=1 d=1\n"));
  EXPECT_THAT(ran.err, HasSubstr("exists (P0:r1 == 0) holds"));
  EXPECT_THAT(ran.err, HasSubstr("race: on d"));
  EXPECT_THAT(ran.err, HasSubstr("then forever\n    P0, line 4: ld.relaxed.gpu r0, f  (reads 0)\n  P1 is starved"));
  const sim::Json report = json("report.json");
  EXPECT_EQ(report["verdict"], "clean");
  EXPECT_EQ(report["proved"], false);
  EXPECT_EQ(report["litmus"]["reachable"], true);
  EXPECT_EQ(report["litmus"]["always"], false);
  EXPECT_EQ(report["litmus"]["can_hang"], true);
  EXPECT_EQ(report["litmus"]["outcomes"][0]["values"]["P0:r1"], 0);
}

TEST_F(LitmusRun, SequentialConsistencyLeavesTheInterleavings) {
  EXPECT_EQ(gridlock("run MP.LITMUS --exhaustive --memory sc --json report.json").status, 0);
  const sim::Json answers = json("report.json")["litmus"];
  EXPECT_EQ(answers["reachable"], false);
  EXPECT_EQ(answers["can_hang"], false);
  EXPECT_EQ(answers["outcomes"].size(), 1);
}

TEST_F(LitmusRun, WhatCannotBeDecidedIsInconclusive) {
  overwrite(folder_ / "barrier.litmus", litmus_text({{"bar.cta.sync 0"}}));
  const Column busy{replaced(std::string(6, ';'), ";", "atom.relaxed.gpu.add r0, x, 1;")};
  overwrite(folder_ / "large.litmus", litmus_text(std::vector<Column>(8, busy), "x == 0"));
  for (const auto& [arguments, reason] :
       {std::pair{"barrier.litmus", "bar.cta.sync"}, {"large.litmus --timeout 0.05", "the time ran out"}}) {
    EXPECT_EQ(gridlock(std::string("run --json report.json ") + arguments).status, 3);
    const sim::Json report = json("report.json");
    EXPECT_THAT(report["inconclusive_reason"].get<std::string>(), HasSubstr(reason));
    EXPECT_TRUE(report["litmus"]["reachable"].is_null());
  }
}

TEST_F(LitmusRun, BadInputExitsWithTwo) {
  overwrite(folder_ / "bad.litmus", litmus_text({{"st.weak x, 1; jump"}}));
  expect_bad_input("run bad.litmus", "bad.litmus:5: `jump` is not an instruction");
  expect_bad_input("run missing.litmus", "missing.litmus: cannot read");
  expect_bad_input("run MP.LITMUS --json MP.LITMUS", "would overwrite");
  expect_bad_input("run MP.LITMUS --schedule t0", "does not apply");
  expect_bad_input("run mbarrier/token --loop-bound 1", "only for litmus tests");
}

}  // namespace
}  // namespace gridlock::litmus_run_test
