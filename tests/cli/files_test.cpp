// Files as targets, as far as that needs no nvcc.
#include "sim/base/files.hpp"
#include "cli/trace.hpp"
#include "tests/cli/support.hpp"

namespace gridlock::files_test {
namespace {

using namespace testing_support;
using testing::HasSubstr;

class Files : public Commands {
 protected:
  Files() { overwrite(folder_ / "k.ptx", ptx_); }

  const std::string ptx_ = read_file(GRIDLOCK_SOURCE_DIR "/tests/data/increment.ptx");
};

TEST_F(Files, BarePtxRunsWithItsArgumentsAndDumpsABuffer) {
  const Ran ran = gridlock("run k.ptx --arg buf:4:fill=u32:64 --arg u32:1 --dump 0=counter --json report.json");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(read_file(folder_ / "counter"), std::string("A\0\0\0", 4));
  EXPECT_EQ(json("report.json")["proved"], true);
}

TEST_F(Files, ARaceInBarePtxIsQuotedAndReplayedUntilTheFileChanges) {
  const Ran ran = gridlock("run k.ptx --grid 2 --arg buf:4 --arg u32:1 --json run.json");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("14 | st.global.u32 [%address], %value;"));
  EXPECT_EQ(shell("mkdir elsewhere; cd elsewhere; " + kGridlock + "replay ../k.trace --json replay.json").status, 1);
  EXPECT_EQ(json("elsewhere/replay.json")["findings"], json("run.json")["findings"]);
  overwrite(folder_ / "k.ptx", replaced(ptx_, "add.u32", "sub.u32"));
  expect_bad_input("replay k.trace", "k.ptx has changed");
}

TEST_F(Files, ATraceOfTheSecondFormatReplaysByItsLogOrByItsSeedAndIndex) {
  overwrite(folder_ / "overtake.ptx", read_file(GRIDLOCK_SOURCE_DIR "/tests/data/overtake.ptx"));
  const std::string logged = read_file(GRIDLOCK_SOURCE_DIR "/tests/data/format2.trace");
  nlohmann::json unlogged = nlohmann::json::parse(logged);
  unlogged["schedule"] = nullptr;
  unlogged.erase("checksum");
  unlogged["checksum"] = sim::checksum(unlogged.dump());
  for (const std::string& trace : {logged, unlogged.dump()}) {
    overwrite(folder_ / "old.trace", trace);
    const Ran ran = gridlock("replay old.trace --json replay.json");
    EXPECT_EQ(ran.status, 1) << ran.err;
    EXPECT_EQ(json("replay.json")["findings"][0]["code"], "unsynchronized") << "the load that leads to its trap";
  }
}

TEST_F(Files, TheArchitectureFlagsOfATraceCountFromTheFourthFormat) {
  gridlock("run k.ptx --grid 2 --arg buf:4 --arg u32:1");
  const auto flags_in_format = [&](int format) {
    sim::Json trace = json("k.trace");
    trace["format"] = format;
    trace["nvcc_flags"] = {"-arch", "sm_120", "-DBUG"};
    trace["checksum"] = cli::trace_checksum(trace);
    overwrite(folder_ / "changed.trace", trace.dump());
    return cli::load_trace(folder_ / "changed.trace").target.nvcc_flags;
  };
  EXPECT_THAT(flags_in_format(3), testing::ElementsAre("-DBUG"));
  EXPECT_THAT(flags_in_format(4), testing::ElementsAre("-arch", "sm_120", "-DBUG"));
}

TEST_F(Files, AnExhaustiveSearchOfBarePtxProvesItOrSavesALiteralSchedule) {
  overwrite(folder_ / "k.ptx",
            replaced(read_file(GRIDLOCK_SOURCE_DIR "/tests/data/overtake.ptx"), "volatile", "relaxed.gpu"));
  const std::string run = "run k.ptx --grid 2 --exhaustive --schedules 1 --json run.json ";
  EXPECT_EQ(gridlock(run + "--arg buf:4:fill=u32:3").status, 0);
  EXPECT_EQ(json("run.json")["proved"], true);
  EXPECT_EQ(gridlock(run + "--arg buf:4").status, 1);
  EXPECT_THAT(json("k.trace")["schedule"].get<std::string>(), testing::StartsWith("literal"));
  EXPECT_EQ(gridlock("replay k.trace --json replay.json").status, 1);
  EXPECT_EQ(json("replay.json")["findings"], json("run.json")["findings"]);
  expect_bad_input("run k.ptx --exhaustive --schedule t0", "excludes");
  expect_bad_input("run k.ptx --max-memory 0", "--max-memory");
}

TEST_F(Files, ATraceKeepsTheMachinesOptions) {
  gridlock("run k.ptx --grid 2 --arg buf:4 --arg u32:1 --memory sc --progress hsa-obe --block-order any");
  const sim::Json trace = json("k.trace");
  EXPECT_EQ(trace["memory"], "sc");
  EXPECT_EQ(trace["progress"], "hsa-obe");
  EXPECT_EQ(trace["block_order"], "any");
  EXPECT_EQ(gridlock("replay k.trace").status, 1);
}

TEST_F(Files, ASuppressedRaceLeavesTheRunCleanButNotProved) {
  overwrite(folder_ / "known.txt", "gridlock-suppressions 1\nrace k.ptx\n");
  const Ran ran = gridlock("run k.ptx --grid 2 --arg buf:4 --arg u32:1 --suppress known.txt --json report.json");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(json("report.json")["proved"], false);
  expect_bad_input("run mbarrier/token --suppress absent.txt", "absent.txt");
}

TEST_F(Files, EmptyTruncatedAndBinaryPtxAreBadInput) {
  overwrite(folder_ / "empty.ptx", "");
  overwrite(folder_ / "cut.ptx", ptx_.substr(0, ptx_.find("%value, %step;\n  st")));
  overwrite(folder_ / "binary.ptx", read_file("/bin/sh"));
  expect_bad_input("run empty.ptx", "empty.ptx");
  expect_bad_input("run cut.ptx", "cut.ptx:13");
  expect_bad_input("run binary.ptx", "binary.ptx");
  expect_bad_input("run absent.ptx", "cannot read absent.ptx");
}

TEST_F(Files, AWrongArgIsBadInput) {
  expect_bad_input("run k.ptx --arg buf:4", "--arg");
  expect_bad_input("run k.ptx --arg buf:4 --arg u32:five", "u32:five");
  expect_bad_input("run k.ptx --arg buf:4 --arg u64:1", "u64:1");
}

TEST_F(Files, AMissingNvccIsBadInput) {
  overwrite(folder_ / "k.cu", "int main() {}\n");
  const Ran ran = shell("GRIDLOCK_NVCC=/no/nvcc " + kGridlock + "run k.cu");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("nvcc was not found: GRIDLOCK_NVCC names /no/nvcc"));
}

TEST_F(Files, WhatDoesNotApplyToTheTargetIsRefused) {
  overwrite(folder_ / "k.cu", "int main() {}\n");
  overwrite(folder_ / "notes.txt", "");
  expect_bad_input("run k.cu --grid 2", "--grid does not apply to k.cu");
  expect_bad_input("run k.cu --set threads=2", "--set does not apply");
  expect_bad_input("run k.cu --shedules 2", "--shedules");
  expect_bad_input("run k.cu -c", "gridlock builds a whole program");
  expect_bad_input("run k.cu --json k.cu", "would overwrite k.cu");
  expect_bad_input("build k.cu -o ./k.cu", "would overwrite k.cu");
  expect_bad_input("run absent.cu", "cannot read absent.cu");
  expect_bad_input("run k.ptx -DBUG", "-DBUG does not apply");
  expect_bad_input("run k.ptx extra", "arguments follow --");
  expect_bad_input("run mbarrier/token -- 5", "it is for programs");
  expect_bad_input("run notes.txt", "not a .cu file");
  expect_bad_input("diff k.ptx", "source files of one program");
}

TEST_F(Files, WhatIsUnsupportedIsNamedWithExitThree) {
  overwrite(folder_ / "k.cu", "int main() {}\n");
  EXPECT_EQ(gridlock("run --json report.json k.cu -arch=sm_100").status, 3);
  EXPECT_THAT(json("report.json")["inconclusive_reason"].get<std::string>(), HasSubstr("sm_100"));
}

}  // namespace
}  // namespace gridlock::files_test
