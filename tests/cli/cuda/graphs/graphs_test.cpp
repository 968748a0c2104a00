// Graphs, memory pools and several devices, as a program sees them.
#include "tests/cli/runtime_checks.hpp"

namespace gridlock::graphs_test {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// Without its first line, which names the GPU.
std::string recording_of(const std::string& name) {
  const std::string recording = testing_support::read_file(GRIDLOCK_SOURCE_DIR "/tests/data/" + name + ".h100.txt");
  return recording.substr(recording.find('\n') + 1);
}

class Graphs : public CudaRuntime {
 protected:
  Graphs() { program = GRIDLOCK_CHECKED_PROGRAMS "/gridlock_graph_checks"; }

  void expect_recorded_answers(const std::string& check) {
    schedules = 1;
    run(check);
    EXPECT_EQ(out(), recording_of(check));
  }

  /// Whether it shows as a race or as a use of freed memory depends on which of the two runs first.
  void expect_use_outside_lifetime(const std::string& check) {
    ASSERT_EQ(run(check), 1) << check << '\n' << err();
    EXPECT_THAT(listed("findings", "code"), testing::Each(testing::AnyOf("unordered-streams", "use-after-free")))
        << check;
  }
};

class Pools : public Graphs {};
class Copies : public Graphs {};

class TwoDevices : public Graphs {
 protected:
  /// Empty if the run is clean.
  std::vector<std::string> codes_of(const std::string& check) {
    const int status = run(check, "--gpus 2");
    std::vector<std::string> codes = listed("findings", "code");
    EXPECT_EQ(status, codes.empty() ? 0 : 1) << check << '\n' << err();
    return codes;
  }
};

TEST_F(Graphs, AnswerAsAnH100Did) {
  expect_recorded_answers("graph_answers");
}

TEST_F(Graphs, CapturesAnswerAsAnH100Did) {
  expect_recorded_answers("capture_answers");
}

TEST_F(Pools, AnswerAsAnH100Did) {
  expect_recorded_answers("pool_answers");
}

TEST_F(Graphs, KernelsRaceExactlyWhereOneOvertookTheOtherOnAnH100) {
  schedules = 2;
  std::istringstream recording(recording_of("observe_orders"));
  unsigned orders = 0;
  for (std::string name, outcome; recording >> name >> outcome; ++orders) {
    if (outcome == "ordered") {
      expect_clean("one_order " + name);
    } else {
      expect_race("one_order " + name);
    }
  }
  EXPECT_GT(orders, 0);
}

TEST_F(Graphs, ACaptureFollowsItsEventsAndRunsOnlyWhenLaunched) {
  expect_clean("forked_capture");
  expect_race("forked_capture forks-early");
  EXPECT_THAT(err(), HasSubstr("nodes of a graph"));
  EXPECT_THAT(err(), HasSubstr("append<<<1, 1, 0, side>>>"));
}

TEST_F(Graphs, ABrokenCaptureNamesTheCallThatBrokeIt) {
  expect_finding("forked_capture unjoined", "capture-not-joined", "cudaStreamEndCapture");
  EXPECT_THAT(err(), HasSubstr("append<<<1, 1, 0, side>>>"));
  expect_finding("forked_capture synchronizes", "capture-invalidated", "cudaStreamSynchronize(side)");
}

TEST_F(Graphs, ACallWithADestroyedHandleGetsAWarning) {
  expect_clean("destroyed_handles");
  for (const std::string kind : {"stream", "event"}) {
    EXPECT_EQ(run("destroyed_handles " + kind), 0) << err();
    EXPECT_THAT(listed("warnings", "message"), testing::ElementsAre(HasSubstr(kind + " was destroyed")));
  }
}

TEST_F(Graphs, TheLegacyStreamIsUsableOnlyBesideANonBlockingCapture) {
  expect_clean("launch_beside_a_capture");
  expect_finding("launch_beside_a_capture faulty", "capture-invalidated", "nothing<<<3, 1>>>");
}

TEST_F(Graphs, OnlyAnExternalRecordMarksTheirWork) {
  expect_clean("timed_graph");
  expect_finding("timed_graph faulty", "captured-event", "cudaEventElapsedTime");
}

TEST_F(Graphs, ALaunchOutlivesItsExecutable) {
  expect_clean("destroyed_executable");
  expect_finding("destroyed_executable faulty", "invalid-graph", "cudaStreamPerThread");
}

TEST_F(Graphs, ANodeThatUsesFreedMemoryIsNamedByItsLine) {
  expect_clean("graph_outlives_its_memory");
  expect_finding("graph_outlives_its_memory faulty", "use-after-free", "cudaMemsetAsync");
}

TEST_F(Graphs, EveryKindOfNodeRunsAndCanBeUpdated) {
  expect_clean("every_kind_of_node");
  EXPECT_THAT(out(), testing::ContainsRegex("label=.cudaGraphAddMemcpyNode1D at [^\n]*faults.cuh:"));
}

TEST_F(Graphs, ACapturedDependentLaunchMustStillWait) {
  expect_clean("captured_dependent_launch");
  expect_race("captured_dependent_launch faulty");
}

TEST_F(Graphs, AUserObjectLastsAsLongAsTheLastExecutable) {
  expect_clean("user_object");
}

TEST_F(Graphs, TheirMemoryIsThereOnlyBetweenItsNodes) {
  expect_clean("memory_nodes");
  expect_use_outside_lifetime("memory_nodes frees-early");
  expect_finding("memory_nodes uses-before", "use-after-free", "*word = value");
  expect_finding("memory_nodes uses-after", "use-after-free", "*word = value");
  expect_finding("memory_nodes never-frees", "invalid-graph", "cudaGraphLaunch");
}

TEST_F(Pools, AUseMustBeOrderedBetweenTheAllocationAndTheFree) {
  expect_clean("block_of_a_pool");
  expect_use_outside_lifetime("block_of_a_pool uses-early");
  expect_use_outside_lifetime("block_of_a_pool frees-early");
}

TEST_F(Copies, MayInterleaveButNotOverlap) {
  expect_clean("copy_within_an_array");
  expect_finding("copy_within_an_array faulty", "overlapping-copy", "cudaMemcpy(");
  expect_finding("copy_within_an_array rows", "overlapping-copy", "cudaMemcpy2D(");
}

TEST_F(Copies, AFaultIsStillReportedAfterALaterLaunchHasBeenSearched) {
  expect_finding("host_fault_before_a_searched_launch", "overlapping-copy", "cudaMemcpyAsync(");
}

TEST_F(Copies, OfOneBatchAreNotOrdered) {
  expect_clean("batch_of_copies");
  expect_race("batch_of_copies faulty");
}

TEST_F(Copies, TheHostDoesNotWaitForAMemsetOfManagedMemory) {
  expect_clean("memset_of_managed_memory");
  expect_race("memset_of_managed_memory faulty");
}

TEST_F(Copies, HintsForManagedMemoryAreKeptForEachPage) {
  expect_clean("hints_for_managed_memory");
}

TEST_F(TwoDevices, AKernelNeedsPeerAccessWhenItIsLaunched) {
  EXPECT_THAT(codes_of("peer_access"), testing::IsEmpty());
  for (const std::string fault : {"never", "late", "disabled"}) {
    EXPECT_THAT(codes_of("peer_access " + fault), Contains("no-peer-access")) << fault;
  }
}

TEST_F(TwoDevices, PeerAccessDoesNotOpenAPool) {
  EXPECT_THAT(codes_of("access_to_a_pool"), testing::IsEmpty());
  EXPECT_THAT(codes_of("access_to_a_pool faulty"), Contains("no-peer-access"));
}

TEST_F(TwoDevices, OnlyEventsWaitsAndSerializedCopiesOrderThem) {
  for (const std::string order : {"event", "own-sync", "serialized"}) {
    EXPECT_THAT(codes_of("between_devices " + order), testing::IsEmpty()) << order;
  }
  for (const std::string fault : {"other-sync", "legacy"}) {
    EXPECT_THAT(codes_of("between_devices " + fault), Contains("unordered-streams")) << fault;
  }
}

TEST_F(TwoDevices, StreamsAndEventsBelongToOne) {
  EXPECT_THAT(codes_of("stream_of_another_device"), testing::IsEmpty());
  EXPECT_THAT(codes_of("stream_of_another_device launch"), Contains("wrong-device"));
  EXPECT_THAT(codes_of("stream_of_another_device record"), Contains("wrong-device"));
}

TEST_F(TwoDevices, EachHasItsOwnVariablesLimitsAndReset) {
  EXPECT_THAT(codes_of("devices_are_apart"), testing::IsEmpty());
}

}  // namespace
}  // namespace gridlock::graphs_test
