// The comparison of each launch's buffers with a GPU: under GRIDLOCK_DIFF, and in `gridlock diff` of a program.
#include "tests/cli/support.hpp"

namespace gridlock::differential_test {
namespace {

using namespace testing_support;
using testing::HasSubstr;

const std::string kRecordings = GRIDLOCK_SOURCE_DIR "/tests/data/launches";
const std::string kRecorded = "GRIDLOCK_DIFF='recordings:" + kRecordings + "'";
const std::string kStandIn = "LD_LIBRARY_PATH='" GRIDLOCK_STAND_IN_FOLDER "' ";

class Differential : public Commands {
 protected:
  Ran checks(const std::string& environment, const std::string& arguments) {
    return shell("env CUDA_VISIBLE_DEVICES= " + environment +
                 " '" GRIDLOCK_CHECKED_PROGRAMS "/gridlock_differential_checks' " + arguments);
  }
};

class RecordedLaunches : public Differential {
 protected:
  void SetUp() override {
    const std::string compiler = sim::Json::parse(read_file(kRecordings + "/launches.cu.json"))["compiler"];
    if (shell("'" GRIDLOCK_NVCC "' --version").out.find(compiler) == std::string::npos)
      GTEST_SKIP() << "the recordings are of the PTX that nvcc " << compiler << " makes";
  }
};

TEST_F(Differential, RecordingsRepeatWhatTheDriverGaveAndNothingElse) {
  EXPECT_EQ(checks(kStandIn + "GRIDLOCK_DIFF=record:kept", "count 3").out, "clean ");
  EXPECT_EQ(checks(kStandIn + "GRIDLOCK_DIFF=record:kept", "count 9").out, "clean ");
  const Ran ran = checks("GRIDLOCK_DIFF=recordings:kept", "count 3 4 9");
  EXPECT_EQ(ran.out, "clean inconclusive clean ");
  EXPECT_THAT(ran.err, HasSubstr("there is no recording of `count`"));
}

TEST_F(Differential, WithNoGpuNothingPasses) {
  EXPECT_EQ(checks("GRIDLOCK_DIFF=", "count 2").out, "clean ");
  EXPECT_EQ(checks("GRIDLOCK_DIFF=gpu", "count 2").out, "inconclusive ");
  const Ran on_itself =
      checks("GRIDLOCK_DIFF=gpu LD_LIBRARY_PATH=\"$(dirname '" GRIDLOCK_CUDART "')/gridlock/default\"", "count 2");
  EXPECT_EQ(on_itself.out, "inconclusive ");
  EXPECT_THAT(on_itself.err, HasSubstr("gridlock's own stand-in"));
}

TEST_F(Differential, ALaunchThatCouldFaultNeverReachesTheDriver) {
  const std::string failing = kStandIn + "STAND_IN_FAILS='1 719' GRIDLOCK_DIFF=gpu";
  EXPECT_THAT(checks(failing, "count 2").err, HasSubstr("CUDA_ERROR_LAUNCH_FAILED"));
  EXPECT_EQ(checks(failing, "race 2").out, "findings ");
  const Ran hidden = checks(failing, "hidden 1");
  EXPECT_EQ(hidden.out, "inconclusive ");
  EXPECT_THAT(hidden.err, HasSubstr("`store_through` was not compared with a GPU"));
}

TEST_F(Differential, ABadValueOfTheSwitchIsAnError) {
  for (const std::string value : {"1", "record", "record:", "recordings:nowhere"}) {
    EXPECT_EQ(checks("GRIDLOCK_DIFF=" + value, "count 2").status, 2) << value;
  }
}

TEST_F(RecordedLaunches, AgreeWithTheSimulatorAndRejectAWrongRule) {
  EXPECT_EQ(checks(kRecorded, "count 4 5 40").out, "clean clean clean ");
  // An installation whose program has the wrong rule.
  shell("mkdir bin lib && ln -s " + kWrongRule + "bin/gridlock && ln -s '" GRIDLOCK_CUDART "' lib/");
  const Ran wrong = checks("LD_LIBRARY_PATH=lib " + kRecorded, "count 4 5 6 1000");
  EXPECT_EQ(wrong.out, "clean findings findings inconclusive ");
  EXPECT_THAT(wrong.err, HasSubstr("the GPU left 0x0 and the simulator 0x5"));
  EXPECT_THAT(wrong.err, HasSubstr("An earlier check disagreed"));
}

TEST_F(RecordedLaunches, AResultThatVariesMustBeThatOfSomeSchedule) {
  const Ran ran = checks(kRecorded, "tickets 3 64");
  EXPECT_EQ(ran.out, "clean inconclusive ");
  EXPECT_THAT(ran.err, HasSubstr("varies from one schedule to the next"));
}

TEST_F(RecordedLaunches, DamageIsAnErrorAndNoDisagreement) {
  shell("cp '" + kRecordings + "'/count-*.json . && sed -i 's/:01000000/:02000000/' count-*.json");
  const Ran ran = checks("GRIDLOCK_DIFF=recordings:.", "count 1");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("cannot read this launch recording"));
}

TEST_F(RecordedLaunches, DiffOfAProgramSeesWhatItsOutputHides) {
  const std::string diff =
      "diff '" GRIDLOCK_SOURCE_DIR "/tests/cli/cuda/differential/launches.cu' --schedules 2 --recordings ";
  const Ran right = gridlock(diff + "'" + kRecordings + "'");
  EXPECT_EQ(right.status, 0) << right.err;
  EXPECT_THAT(right.err, HasSubstr("6 launches left the same bits in every buffer, except for the last bits"));
  EXPECT_THAT(right.err, HasSubstr("`use_heap` was not compared"));
  EXPECT_THAT(right.err, HasSubstr("undecided: after `take_tickets`"));

  const Ran wrong = shell(kGridlock.substr(0, kGridlock.rfind(" '") + 1) + kWrongRule + diff + "'" + kRecordings + "'");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.err,
              HasSubstr("after `count`, at offset 0 of `wrapped` (4 bytes), the GPU left 3 and the simulator 2"));

  sim::Json emptied = sim::Json::parse(read_file(kRecordings + "/launches.cu.json"));
  emptied["launches"].clear();
  overwrite(folder_ / "launches.cu.json", emptied.dump());
  EXPECT_EQ(gridlock(diff + ".").status, 3);
}

}  // namespace
}  // namespace gridlock::differential_test
