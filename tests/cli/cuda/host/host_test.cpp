// The host's threads in the race check.
#include "tests/cli/runtime_checks.hpp"

namespace gridlock::host_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Host : public CudaRuntime {
 protected:
  Host() {
    program = GRIDLOCK_CHECKED_PROGRAMS "/gridlock_host_checks";
    schedules = 2;
  }

  /// One of the two accesses is on a line that has this text.
  void expect_host_race(const std::string& check, const std::string& line) {
    ASSERT_EQ(run(check, "--no-fixes --fail-fast"), 1) << check << '\n' << out() << err();
    EXPECT_THAT(listed("findings", "code"), testing::Contains("unsynchronized-host")) << check << '\n' << err();
    EXPECT_THAT(err(), HasSubstr(line)) << check;
  }
};

TEST_F(Host, AnAccessRacesWithAKernelThatWasNotAwaited) {
  for (const std::string memory : {"pinned", "managed", "registered"}) {
    expect_clean("read_result correct " + memory);
    EXPECT_EQ(report().at("proved"), true) << memory;
    expect_finding("read_result faulty " + memory, "unsynchronized-host", "const int last = out[kCount - 1];");
    expect_clean("write_input correct " + memory);
    expect_host_race("write_input faulty " + memory, "in[3] = 5;");
  }
}

TEST_F(Host, EachWayOfWritingIsCheckedByteForByte) {
  for (const std::string way : {"loop", "memcpy", "memset", "fread", "read", "ifstream", "rep"}) {
    for (const std::string memory : {"pinned ", "registered "}) {
      const std::string arguments = memory + way;
      expect_clean("byte_after_upload correct " + arguments);
      expect_host_race("byte_after_upload faulty " + arguments, "\"" + way + "\"");
    }
  }
}

TEST_F(Host, ALongLoopIsCaughtOneElementPastItsPart) {
  for (const std::string memory : {"pinned", "registered"}) {
    expect_clean("loop_up_to_upload correct " + memory);
    expect_finding("loop_up_to_upload faulty " + memory, "unsynchronized-host", "buffer[index] = 7;");
  }
}

TEST_F(Host, ASystemCallThatReadsIsChecked) {
  expect_clean("save_download correct");
  expect_host_race("save_download faulty", "write(fileno");
}

TEST_F(Host, WhatTheCLibraryReadsPastAStringIsNoAccess) {
  expect_clean("text_beside_result");
}

TEST_F(Host, OnlyAQueryThatSucceedsOrdersAnything) {
  expect_clean("query_until_done correct");
  expect_host_race("query_until_done faulty", "out[0]");
}

TEST_F(Host, ManagedMemoryIsUndefinedUntilItIsWritten) {
  expect_clean("unwritten_managed correct");
  EXPECT_EQ(run("unwritten_managed faulty"), 1) << err();
  EXPECT_THAT(listed("findings", "class"), ElementsAre("memory")) << err();
}

TEST_F(Host, OutputIsNotLostBesideRegisteredMemory) {
  expect_clean("print_beside_registered correct registered");
  EXPECT_EQ(out(), "before, during\n");
}

TEST_F(Host, MemoryThatCannotBeWatchedIsNotCalledClean) {
  expect_inconclusive("registered_local", "local variable");
}

TEST_F(Host, TheProgramsHandlerGetsOnlyItsOwnFaults) {
  EXPECT_EQ(run_directly("own_handler_of_faults"), 0) << err();
  EXPECT_EQ(out(), "went on\n");
}

TEST_F(Host, AFlagOrdersDataOnlyWithFencesAtSystemScope) {
  for (const std::string memory : {"pinned", "managed", "registered"}) {
    expect_clean("volatile_ping_pong correct " + memory);
  }
  EXPECT_EQ(report().at("proved"), false);
  expect_host_race("volatile_ping_pong no-acquire", "between the poll at");
  expect_host_race("volatile_ping_pong device-fence", "__threadfence_system");
  expect_clean("atomic_ping_pong correct");
  expect_host_race("atomic_ping_pong no-release", "box->request = 10;");
  expect_host_race("atomic_ping_pong no-acquire", "box->answer == 11");
  expect_clean("poll_that_never_repeats");
}

TEST_F(Host, AKernelMayWaitForAnyPartOfTheHost) {
  expect_clean("stop_busy_kernel");
  expect_clean("kernel_waits_for_other_thread correct");
  expect_clean("host_function_releases_kernel");
  EXPECT_EQ(run("kernel_waits_for_other_thread faulty"), 1) << err();
  EXPECT_THAT(listed("findings", "class"), ElementsAre("hang"));
}

TEST_F(Host, ThreadsPassOnWhatTheyKnowBySynchronizing) {
  for (const std::string way :
       {"condition", "atomic", "fences", "atomic_flag", "future", "latch", "semaphore", "pipe"}) {
    expect_clean("hand_over_result correct " + way);
  }
  for (const std::string way : {"sleep", "relaxed", "readers", "file"}) {
    expect_host_race("hand_over_result faulty " + way, "last = out[kCount - 1];");
  }
  expect_clean("result_in_static");
  expect_clean("launch_after_others_wait correct atomic");
  expect_race("launch_after_others_wait faulty relaxed");
}

TEST_F(Host, ALongLoopBesideAnotherThreadIsSampledAndTheReportSaysSo) {
  expect_clean("hand_over_input correct atomic");
  EXPECT_THAT(report().at("unchecked").dump(), HasSubstr("first access to each page"));
  expect_host_race("hand_over_input faulty relaxed", "in[index] = index;");
}

TEST_F(Host, SynchronizationThatCannotBeSeenRaisesNoAlarm) {
  expect_inconclusive("hand_over_result correct unseen", "cannot tell whether the host's threads");
}

TEST_F(Host, HostFunctionsRunWhileTheProgramBlocksOrSpins) {
  for (const std::string way : {"condition", "atomic", "future"}) {
    expect_clean("wait_for_host_function correct " + way);
    expect_clean("host_function_waits_for_host correct " + way);
  }
  expect_host_race("wait_for_host_function faulty relaxed", "out[kCount - 1]");
  expect_host_race("host_function_waits_for_host faulty relaxed", "in[0] = 1;");
}

TEST_F(Host, ALoadOfDataIsNotOrderedByTheStoreThatItReads) {
  expect_clean("read_what_host_function_writes correct");
  expect_host_race("read_what_host_function_writes faulty", "std::printf");
}

TEST_F(Host, OpenMpOrdersByItsRegionsAndBarriers) {
  expect_clean("openmp_fills_input correct");
  expect_host_race("openmp_fills_input faulty", "in[index] = round;");
}

TEST_F(Host, AThreadThatOnlyWaitsCostsAProofOnlyBesideSharedMemory) {
  expect_clean("idle_pool correct device");
  EXPECT_EQ(report().at("proved"), true) << err();
  expect_clean("idle_pool correct pinned");
  EXPECT_EQ(report().at("proved"), false);
}

TEST_F(Host, ARaceIsNotForgottenAfterManyLaunches) {
  expect_host_race("late_reader", "first = out[0];");
}

TEST_F(Host, WhatTheRuntimeWritesForTheProgramIsChecked) {
  expect_clean("answer_into_upload correct");
  expect_host_race("answer_into_upload faulty", "cudaGetDevice(in)");
}

TEST_F(Host, AForkHandlerMayJoinAThreadWhileALaunchIsSearched) {
  expect_clean("fork_handler_joins_thread");
}

TEST_F(Host, TheOrderOfCallsIsSearchedAndLogged) {
  schedules = 1;
  expect_clean("order_of_calls");
  schedules = 40;
  ASSERT_EQ(run("order_of_calls"), 1) << err();
  const std::string schedule = report().at("findings").at(0).at("schedule");
  EXPECT_THAT(schedule, HasSubstr("calls=1,1,1,1"));
}

}  // namespace
}  // namespace gridlock::host_test
