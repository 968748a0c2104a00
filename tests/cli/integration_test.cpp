// Kernel files, `explain`, and what editors and code scanning read.
#include "tests/cli/support.hpp"

namespace gridlock::testing_support {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Integration : public Commands {
 protected:
  /// Two threads store to one word at line 3.
  void write_racing_kernel(const std::string& name) {
    overwrite(folder_ / name,
              "using namespace gridlock;\n"
              "__global__ void store(Ptr<unsigned> out) {\n"
              "  out[0] = threadIdx.x;\n"
              "}\n"
              "Experiment experiment() {\n"
              "  return {store, {.launch = {.block = 2}}, Buffer<unsigned>(\"{out}\", 1)};\n"
              "}\n");
  }
};

TEST_F(Integration, AKernelFilesRaceReachesEditorsAndCodeScanningAndReplays) {
  write_racing_kernel("a é.kernel.cpp");
  const Ran ran = gridlock("run 'a é.kernel.cpp' --format short --sarif out.sarif --trace race.trace");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, ContainsRegex("^a é.kernel.cpp:3: error: data race [^\n]* \\[missing-barrier\\]\n"));
  EXPECT_THAT(ran.err, HasSubstr("\na é.kernel.cpp:3: note: fix: "));

  const sim::Json sarif = json("out.sarif");
  EXPECT_EQ(sarif["version"], "2.1.0");
  const sim::Json& run = sarif["runs"][0];
  EXPECT_EQ(run["tool"]["driver"]["rules"][0]["id"], "missing-barrier");
  const sim::Json& result = run["results"].at(0);
  EXPECT_EQ(result["level"], "error");
  EXPECT_THAT(result["message"]["text"].get<std::string>(), HasSubstr("{{out}}"));
  EXPECT_EQ(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%20%C3%A9.kernel.cpp");
  EXPECT_EQ(result["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
  EXPECT_EQ(result["relatedLocations"].size(), 2);

  EXPECT_THAT(gridlock("replay race.trace").err, HasSubstr("error[missing-barrier]"));
}

TEST_F(Integration, AnInconclusiveRunIsNoSuccessInSarif) {
  EXPECT_EQ(gridlock("run counter-barrier/correct --max-steps 10 --sarif out.sarif").status, 3);
  const sim::Json run = json("out.sarif")["runs"][0];
  EXPECT_TRUE(run["results"].empty());
  EXPECT_EQ(run["invocations"][0]["executionSuccessful"], false);

  EXPECT_EQ(gridlock("run counter-barrier/correct --schedules 1 --sarif out.sarif").status, 0);
  EXPECT_EQ(json("out.sarif")["runs"][0]["invocations"][0]["executionSuccessful"], true);
}

TEST_F(Integration, AKernelFileWithNoExperimentIsBadInput) {
  overwrite(folder_ / "empty.kernel.cpp", "\n");
  expect_bad_input("run empty.kernel.cpp", "must define `gridlock::Experiment experiment()`");
  expect_bad_input("run absent.kernel.cpp", "absent.kernel.cpp");
}

TEST_F(Integration, AMistypedCodeGetsTheNearestOnes) {
  expect_bad_input("explain missing-aquire", "The nearest are missing-acquire");
  expect_bad_input("explain ../codes/trap", "there is no code");
}

TEST_F(Integration, AnExampleThatWasEditedIsNotOverwritten) {
  overwrite(folder_ / "faulty-handoff.kernel.cpp", "mine");
  expect_bad_input("explain missing-release --save .", "has been changed");
  EXPECT_EQ(read_file(folder_ / "faulty-handoff.kernel.cpp"), "mine");
}

}  // namespace
}  // namespace gridlock::testing_support
