// The program, as a user runs it.
#include <regex>

#include "sim/base/files.hpp"
#include "tests/cli/support.hpp"

namespace gridlock {
namespace {

using namespace testing_support;
using sim::Json;
using testing::HasSubstr;
using testing::Not;

const std::string kSampleTrace = GRIDLOCK_SOURCE_DIR "/tests/data/format1.trace";
const std::string kRecordings = GRIDLOCK_SOURCE_DIR "/gpu/recordings/";

TEST_F(Commands, ListAndHelpGoToStandardOutput) {
  EXPECT_THAT(gridlock("list").out, testing::ContainsRegex("mbarrier/lapped +hang\\|misuse"));
  EXPECT_THAT(gridlock("list --parameters").out, HasSubstr("threads=96"));
  const Ran help = gridlock("run --help");
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("--schedules"));
}

TEST_F(Commands, RunKeepsTheContractForEachVerdict) {
  EXPECT_EQ(gridlock("run mbarrier/token --schedules 3 --seed 9 --json clean.json").status, 0);
  const Json clean = json("clean.json");
  EXPECT_EQ(Json::parse(gridlock("run mbarrier/token --schedules 3 --seed 9 --json -").out), clean);
  EXPECT_EQ(clean["format"], 1);
  EXPECT_EQ(clean["verdict"], "clean");
  EXPECT_EQ(clean["proved"], false);
  EXPECT_EQ(clean["schedules"], 3);
  EXPECT_EQ(clean["seed"], 9);
  EXPECT_TRUE(clean["inconclusive_reason"].is_null());

  const Ran faulty = gridlock("run counter-barrier/as-published --json faulty.json");
  EXPECT_EQ(faulty.status, 1);
  EXPECT_EQ(faulty.out, "");
  EXPECT_THAT(faulty.err, HasSubstr("const unsigned seen = *as_volatile(counter_);"));
  EXPECT_THAT(faulty.err, Not(HasSubstr("\x1b")));
  EXPECT_EQ(json("faulty.json")["findings"][0]["class"], "race");
  EXPECT_EQ(json("faulty.json")["findings"][0]["locations"][0]["file"], "gpu/scenarios/counter_barrier_kernels.cuh");

  EXPECT_EQ(gridlock("run mbarrier/token --max-steps 10 --schedules 2 --json short.json").status, 3);
  EXPECT_THAT(json("short.json")["inconclusive_reason"].get<std::string>(), HasSubstr("budget of 10 steps"));
}

TEST_F(Commands, AssumptionsArePrintedOnlyUnderVerboseAndAreAlwaysInTheJson) {
  const std::string run = "run mbarrier/token --schedules 3";
  const Ran quiet = gridlock(run + " --json quiet.json");
  EXPECT_THAT(quiet.err, testing::StartsWith("clean: "));
  EXPECT_EQ(quiet.err.find('\n'), quiet.err.size() - 1);
  const Json report = json("quiet.json");
  std::string assumptions;
  for (const Json& assumption : report["assumptions"]) {
    assumptions += "assumed: " + assumption.get<std::string>() + '\n';
  }
  EXPECT_THAT(assumptions, HasSubstr("blocks start in index order"));
  EXPECT_EQ(gridlock(run + " --verbose").err, assumptions + quiet.err);
  EXPECT_EQ(gridlock(run + " --verbose --format short").err, assumptions + quiet.err);
}

TEST_F(Commands, ReplayDiffAndLitmusTestsTakeVerboseToo) {
  ASSERT_EQ(gridlock("run counter-barrier/as-published --trace race.trace").status, 1);
  sim::write_file(folder_ / "one.litmus", "PTX one\n{ x=0; }\nP0@cta 0,gpu 0 ;\nst.weak x, 1 ;\nexists (x == 1)\n");
  for (const char* command :
       {"replay race.trace", "diff mbarrier/token --recorded --schedules 3", "run one.litmus --memory sc"}) {
    EXPECT_THAT(gridlock(command).err, Not(HasSubstr("assumed: "))) << command;
    EXPECT_THAT(gridlock(std::string(command) + " --verbose").err, HasSubstr("assumed: ")) << command;
  }
}

TEST_F(Commands, ATerminalGetsColourAndProgress) {
  const Ran ran = shell("TERM=xterm NO_COLOR= script -qec \"'" GRIDLOCK_PROGRAM
                        "' run mbarrier/token --schedules 100000000 --timeout 1.5\" /dev/null");
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.out, HasSubstr("/100000000 schedules"));
  EXPECT_THAT(ran.out, HasSubstr("\x1b[33minconclusive"));
}

TEST_F(Commands, StepsShowTicketsPhasesAndPendingCountsOfACleanRun) {
  EXPECT_THAT(gridlock("run counter-barrier/wraparound --set threads=2 --set bits=3 --steps").err,
              HasSubstr("returns 5 and leaves 0"));
  EXPECT_THAT(gridlock("run --set threads=3 mbarrier/parity --steps").err,
              HasSubstr("phase 1, 2 of 3 arrivals pending"));
}

TEST_F(Commands, TheReplayCommandThatAReportPrintsRepeatsIt) {
  const Ran run =
      gridlock("run workgroup/overshoot --set threads=2 --resident-blocks 3 --trace \"it's é.trace\" --json run.json");
  std::smatch command;
  ASSERT_TRUE(std::regex_search(run.err, command, std::regex("replay: gridlock (.*)")));
  EXPECT_EQ(gridlock(command.str(1) + " --json replay.json").status, 1);
  EXPECT_EQ(json("replay.json")["findings"], json("run.json")["findings"]);
}

TEST_F(Commands, AStoredTraceReplaysHoweverItWasSaved) {
  const std::string trace = read_file(kSampleTrace);
  for (const std::string& text : {trace, "\xef\xbb\xbf" + replaced(trace, "\n", "\r\n\r\n"),
                                  replaced(trace, "  ", "\t"), nlohmann::json::parse(trace).dump()}) {
    overwrite(folder_ / "saved.trace", text);
    const Ran ran = gridlock("replay saved.trace");
    EXPECT_EQ(ran.status, 1) << ran.err;
    EXPECT_THAT(ran.err, HasSubstr("error[mbarrier-lapped]"));
  }
}

TEST_F(Commands, ADamagedTraceIsRefusedWithItsCause) {
  const std::string trace = read_file(kSampleTrace);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "line 1"},
      {trace.substr(0, trace.size() / 2), "parse error at line"},
      {replaced(trace, "\"t0*", "\"t1*"), "checksum"},
      {replaced(trace, "\"format\": 1", "\"format\": 6"), "format 6"},
      {"[1, 2]", "not a gridlock trace"},
      {std::string(200000, '['), "nested"},
  };
  for (const auto& [text, message] : cases) {
    overwrite(folder_ / "bad.trace", text);
    expect_bad_input("replay bad.trace", message);
  }
  expect_bad_input("replay absent.trace", "absent.trace: cannot read this trace: No such file");
}

TEST_F(Commands, ATraceOfAChangedTargetIsRefused) {
  Json trace = Json::parse(read_file(kSampleTrace));
  trace["source_hash"] = "another";
  trace.erase("checksum");
  trace["checksum"] = sim::checksum(nlohmann::json(trace).dump());
  overwrite(folder_ / "old.trace", trace.dump());
  expect_bad_input("replay old.trace", "mbarrier/lapped has changed");
}

TEST_F(Commands, BadUsageIsExitTwoWithAMessage) {
  expect_bad_input("", "Usage");
  expect_bad_input("run mbarier/tokn", "the nearest is `mbarrier/token`");
  expect_bad_input("run lapped", "the nearest is `mbarrier/lapped`");
  expect_bad_input("run mbarrier/token --bogus", "--bogus");
  expect_bad_input("run mbarrier/token --schedules -1", "not a whole number");
  expect_bad_input("run mbarrier/token --strategy best", "pct");
  expect_bad_input("run mbarrier/token --timeout 0", "timeout");
  expect_bad_input("run mbarrier/token --set thread=3", "it has threads, phases");
  expect_bad_input("run mbarrier/token --set threads=2000", "from 2 to 1024");
  expect_bad_input("run groups/ranks --set threads=1024 --set y=2", "a block has at most 1024 threads");
  expect_bad_input("run groups/ranks --set grid_y=65536", "a grid is at most");
  expect_bad_input("run counter-barrier/correct --set bits=7", "cannot hold two rounds");
  expect_bad_input("run mbarrier/token --schedule t0x", "entry 1");
  expect_bad_input("run warp-reduce/single --json no/such/folder.json", "cannot write");
  expect_bad_input("diff", "--all");
  expect_bad_input("run kernel.txt", "no file or scenario");
  expect_bad_input("run mbarrier/lapped --json same --trace ./same", "would overwrite");
  expect_bad_input("run mbarrier/token --schedule t0 --schedules 5", "excludes");
}

TEST_F(Commands, DiffWithNoGpuPointsToTheRecordings) {
  const Ran ran = gridlock("diff --all --json diff.json");
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.err, HasSubstr("--recorded"));
  EXPECT_EQ(json("diff.json")["compared"], 0);
}

TEST_F(Commands, EveryScenarioAndLitmusTestAgreesWithTheRecordedH100) {
  const Ran ran = gridlock("diff --all --recorded --schedules 20 --json diff.json");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(json("diff.json")["compared"], 27 + 78);
  EXPECT_THAT(ran.err, testing::ContainsRegex("groups/multi-grid +skipped +CUDA 13"));
}

TEST_F(Commands, AWrongRuleThatNoCheckCanSeeDisagreesWithTheRecordings) {
  EXPECT_EQ(shell(kWrongRule + "run primitives/atomics --schedules 2").status, 0);
  const Ran ran = shell(kWrongRule + "diff primitives/atomics --recorded --schedules 2");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("disagree  200 runs: the GPU and the simulator differ: `table[1]` is 0 and 1"));
}

TEST_F(Commands, StaleAndMissingRecordingsAreInconclusiveAndDamagedOnesBadInput) {
  const std::string name = "warp-reduce.single.json";
  const std::string recording = read_file(kRecordings + name);
  EXPECT_EQ(gridlock("diff warp-reduce/single --recordings .").status, 3);
  EXPECT_THAT(gridlock("diff warp-reduce/single --recorded --set y=2").err, HasSubstr("stale"));
  overwrite(folder_ / name, replaced(recording, R"("source_hash": ")", R"("source_hash": "0)"));
  const Ran stale = gridlock("diff warp-reduce/single --recordings .");
  EXPECT_EQ(stale.status, 3);
  EXPECT_THAT(stale.err, HasSubstr("the source has changed"));
  overwrite(folder_ / name, replaced(recording, R"("bytes": 128)", R"("bytes": 132)"));
  expect_bad_input("diff warp-reduce/single --recordings .", "a buffer of 132 bytes has 32 words");
}

}  // namespace
}  // namespace gridlock
