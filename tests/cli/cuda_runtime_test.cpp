// The CUDA runtime, as a program that links it sees it. The program is in cuda/.
#include "tests/cli/runtime_checks.hpp"

namespace gridlock {
namespace {

TEST_F(CudaRuntime, AnswersAsAnH100Did) {
  run("answers");
  const std::string recording = testing_support::read_file(GRIDLOCK_SOURCE_DIR "/tests/data/runtime_answers.h100.txt");
  EXPECT_EQ(out(), recording.substr(recording.find('\n') + 1));
}

TEST_F(CudaRuntime, LimitsAndAlignsAsAnH100Did) {
  run("limits");
  const std::string recording = testing_support::read_file(GRIDLOCK_SOURCE_DIR "/tests/data/runtime_limits.h100.txt");
  EXPECT_EQ(out(), recording.substr(recording.find('\n') + 1));
}

TEST_F(CudaRuntime, HostFunctionsInUnorderedStreamsAreNotProvedAndTheirOrderIsTried) {
  schedules = 1;
  EXPECT_EQ(run("two_host_functions faulty"), 0);
  EXPECT_EQ(report().at("proved"), false);
  schedules = 30;
  EXPECT_EQ(run("two_host_functions faulty"), 1);
  expect_clean("two_host_functions");
}

TEST_F(CudaRuntime, TensorMapsAndTheirCopiesGiveWhatAnH100Gave) {
  program = GRIDLOCK_TILES;
  schedules = 1;
  run("--wait-forever");
  EXPECT_EQ(out(), testing_support::read_file(GRIDLOCK_SOURCE_DIR "/tests/sim/ptx/tiles/h100.txt"));
}

TEST_F(CudaRuntime, ARefusedTensorMapNamesItsRule) {
  expect_finding("refused_tensor_map", "invalid-tensor-map", "cuTensorMapEncodeTiled(");
  EXPECT_THAT(err(), testing::HasSubstr("globalStrides[0] is 40, but must be a multiple of 16 bytes"));
}

TEST_F(CudaRuntime, TheLegacyStreamIsOrderedWithBlockingStreamsOnly) {
  for (const std::string streams :
       {"legacy legacy", "legacy blocking", "blocking legacy", "legacy per-thread", "per-thread per-thread"}) {
    expect_clean("two_kernels " + streams + " nothing");
  }
  for (const std::string streams : {"legacy apart", "apart legacy", "blocking blocking", "per-thread blocking"}) {
    expect_race("two_kernels " + streams + " nothing");
  }
  for (const std::string between : {"legacy-work", "legacy-sync"}) {
    expect_clean("two_kernels blocking blocking " + between);
    expect_race("two_kernels apart blocking " + between);
  }
}

TEST_F(CudaRuntime, EventsAndTheHostsWaitsOrderStreams) {
  for (const std::string between : {"event", "event-sync", "event-query", "stream-sync", "stream-query", "free"}) {
    expect_clean("two_kernels apart apart " + between);
  }
}

TEST_F(CudaRuntime, AWaitFollowsOnlyTheLatestRecordBeforeIt) {
  expect_race("two_kernels apart apart stale-event");
  expect_race("two_kernels apart apart event-recorded-elsewhere");
}

TEST_F(CudaRuntime, ADestroyedStreamsWorkKeepsItsOrderAndGainsNone) {
  expect_clean("two_kernels blocking legacy destroy");
  expect_race("two_kernels apart apart destroy");
}

TEST_F(CudaRuntime, ACopyThatReturnsBeforeItCompletesRacesWithAnUnorderedKernel) {
  expect_clean("write_then_kernel pinned");
  for (const std::string write : {"pageable", "pinned-async", "device", "memset"}) {
    expect_race("write_then_kernel " + write);
  }
}

TEST_F(CudaRuntime, EachSourceFileKeepsItsOwnNamesAndDefaultStream) {
  expect_clean("other_files_default_stream legacy");
  expect_clean("other_files_default_stream per-thread");
  expect_race("other_files_default_stream blocking");
}

TEST_F(CudaRuntime, EachHostThreadHasItsOwnDefaultStreamAndLastError) {
  expect_clean("two_host_threads legacy");
  expect_race("two_host_threads per-thread");
}

TEST_F(CudaRuntime, EachKindOfMemoryAndCopyGivesTheRightBytes) {
  for (const char* check : {"page_locked_memory", "managed_memory", "stream_ordered_memory", "symbols",
                            "rows_and_slices", "reset", "driver_fills"}) {
    expect_clean(check);
  }
}

TEST_F(CudaRuntime, LaunchesHostFunctionsAndEventsRunInStreamOrder) {
  for (const char* check : {"ways_to_launch plain", "host_functions", "timing", "many_launches"}) {
    expect_clean(check);
  }
}

TEST_F(CudaRuntime, ADependentLaunchThatDoesNotWaitRaces) {
  expect_race("ways_to_launch early");
}

TEST_F(CudaRuntime, AClusterIsOneThatTheKernelAndTheDeviceAllow) {
  EXPECT_EQ(run("cluster_launches"), 0) << out() << err();
  EXPECT_THAT(listed("warnings", "code"), testing::Contains("launch-refused"));
}

TEST_F(CudaRuntime, OccupancyCountsWholeClusters) {
  schedules = 1;
  run("cluster_occupancy");
  EXPECT_EQ(out(), "62\n");
  run("cluster_occupancy", "--resident-blocks 11");
  EXPECT_EQ(out(), "2\n");
}

TEST_F(CudaRuntime, TakesTheNewestPtxThatTheDeviceRuns) {
  EXPECT_EQ(run("architecture"), 0);
  EXPECT_EQ(out(), "sm_90 with 132 multiprocessors, code for 900\n");
  EXPECT_EQ(run("architecture", "--device a100"), 0);
  EXPECT_EQ(out(), "sm_80 with 108 multiprocessors, code for 800\n");
}

TEST_F(CudaRuntime, CodeWithoutUsablePtxIsBadInput) {
  EXPECT_EQ(run("compressed"), 0) << err();
  EXPECT_EQ(run("symbols", "--device a100"), 2);
  EXPECT_THAT(err(), testing::ContainsRegex("no PTX.*code=compute_80"));
}

TEST_F(CudaRuntime, TheHostsFaultsAreFoundAtTheirLines) {
  expect_finding("copy_after_free", "use-after-free", "cudaMemcpy(");
  expect_finding("fill_after_queued_free", "use-after-free", "cudaMemsetAsync(");
  expect_finding("fill_past_end", "out-of-bounds", "cudaMemset(new_word(), 0, 5)");
  expect_finding("copy_past_symbol", "out-of-bounds", "cudaMemcpyToSymbol(");
  expect_finding("free_twice", "invalid-free", "EXPECT(cudaFree(word)");
  expect_finding("free_of_stack", "invalid-free", "cudaFree(&value)");
  expect_finding("wrong_free", "invalid-free", "cudaFreeHost(");
  expect_finding("host_dereference", "host-access", "*word = 3");
  expect_finding("grid_too_large", "cooperative-launch-too-large", "cudaLaunchCooperativeKernel(");
}

TEST_F(CudaRuntime, ABadHostPointerIsTheProgramsCrash) {
  EXPECT_EQ(run("bad_host_pointer"), 1);
  EXPECT_THAT(listed("findings", "code"), testing::ElementsAre("program-crashed"));
}

TEST_F(CudaRuntime, AGridSizedByOccupancyFitsUnderResidentBlocks) {
  EXPECT_EQ(run("grid_by_occupancy", "--resident-blocks 2"), 0) << err();
  EXPECT_EQ(out(), "hello\nhello\n");
}

TEST_F(CudaRuntime, ARefusedCallIsAWarningAtItsLine) {
  ASSERT_EQ(run("block_too_large"), 0) << err();
  EXPECT_THAT(listed("warnings", "code"), testing::ElementsAre("launch-refused"));
  EXPECT_THAT(err(), testing::HasSubstr("at most 1024 threads"));
  EXPECT_THAT(blamed_line("warnings"), testing::HasSubstr("clear<<<1, 1025>>>"));
  ASSERT_EQ(run("copy_backwards"), 0) << err();
  EXPECT_THAT(listed("warnings", "code"), testing::ElementsAre("copy-refused"));
}

TEST_F(CudaRuntime, WhatIsMissingIsNamed) {
  expect_inconclusive("texture", "cudaDestroyTextureObject");
  EXPECT_EQ(out(), "before");
  expect_inconclusive("lacking_driver_function", "cuTensorMapEncodeIm2col");
  expect_inconclusive("lacking_entry_point", "cuTensorMapEncodeIm2col");
  expect_inconclusive("ways_to_launch event", "cudaLaunchAttributeProgrammaticEvent");
}

TEST_F(CudaRuntime, QueuedWorkRunsAfterStaticDestructorsAndNotInAFork) {
  for (const std::string how : {"return", "fork"}) {
    expect_clean("ending " + how);
    EXPECT_EQ(out(), "hello\nhello\n");
  }
  EXPECT_EQ(run("ending _exit"), 3) << err();
}

TEST_F(CudaRuntime, AFindingOutlivesTheProgramsDeath) {
  for (const std::string how : {"_exit", "assert"}) {
    EXPECT_EQ(run("finding_then_death " + how), 1);
    EXPECT_THAT(listed("findings", "code"), testing::Contains("invalid-free")) << how;
  }
}

TEST_F(CudaRuntime, StartedDirectlyAProgramReportsOnlyWhatIsWrong) {
  EXPECT_EQ(run_directly("ending status"), 7);
  EXPECT_EQ(out() + err(), "hello\nhello\n");
  EXPECT_EQ(run_directly("free_twice"), 1);
  EXPECT_THAT(err(), testing::HasSubstr("EXPECT(cudaFree(word) == cudaErrorInvalidValue);"));
  EXPECT_EQ(run_directly("texture"), 3);
}

}  // namespace
}  // namespace gridlock
