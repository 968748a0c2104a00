#include <malloc.h>

#include <cstdlib>
#include <gridlock/cuda.hpp>
#include <gridlock/gtest.hpp>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "kernels.hpp"

namespace gridlock {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const Options kQuick{.tries_fixes = false};

/// Zeroed device memory.
class Ints {
 public:
  explicit Ints(unsigned count = 64) {
    cudaMalloc(&data_, count * sizeof(int));
    cudaMemset(data_, 0, count * sizeof(int));
  }
  Ints(const Ints&) = delete;
  Ints& operator=(const Ints&) = delete;
  ~Ints() { cudaFree(data_); }

  [[nodiscard]] int* get() const { return data_; }

  [[nodiscard]] int first() const {
    int value = -1;
    cudaMemcpy(&value, data_, sizeof value, cudaMemcpyDeviceToHost);
    return value;
  }

 private:
  int* data_ = nullptr;
};

bool adds_one() {
  const Ints values;
  add_one(values.get(), 64);
  return values.first() == 1;
}

void races() {
  const Ints values;
  rotate_without_barrier(values.get(), 64);
  std::ignore = values.first();
}

bool lets_block_1_store_last() {
  const Ints last;
  store_block_numbers(last.get());
  return last.first() == 1;
}

class CheckCuda : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_THAT(check_cuda(adds_one), IsProved());
    EXPECT_TRUE(adds_one());
  }
};

TEST_F(CheckCuda, ARaceIsExplainedAndItsFixIsTried) {
  const Report report = check_cuda(races);
  ASSERT_THAT(report, HasFinding("missing-barrier"));
  EXPECT_TRUE(report.findings[0].fix_confirmed);
  EXPECT_THAT(to_string(report),
              AllOf(HasSubstr("kernels.cu:"), HasSubstr("the same input and options, and `.schedule")));
  EXPECT_THAT(check_cuda(races), HasFinding("missing-barrier")) << "the fix was left in the kernel";
  EXPECT_THAT(check_cuda(races, {.baseline = {report.findings[0].fingerprint}}), IsClean());
}

TEST_F(CheckCuda, AResultThatDependsOnTheScheduleFailsAndRepeats) {
  const Report report = check_cuda(lets_block_1_store_last, kQuick);
  ASSERT_THAT(report, HasFinding("failed-assertion"));
  const Options again{.schedule = Schedule::parse(to_string(report.schedule)), .tries_fixes = false};
  EXPECT_THAT(check_cuda(lets_block_1_store_last, again), HasFinding("failed-assertion"));
  EXPECT_THAT(check_cuda(lets_block_1_store_last, {.schedules = 1, .exhaustive = true}),
              HasFinding("failed-assertion"));
}

TEST_F(CheckCuda, OnlyASearchOfEveryScheduleProvesAtomics) {
  const auto body = [] { take_tickets(Ints().get(), 3); };
  EXPECT_THAT(check_cuda(body), AllOf(IsClean(), testing::Not(IsProved())));
  EXPECT_THAT(check_cuda(body, {.exhaustive = true}), IsProved());
  const auto always_fails = [&] {
    body();
    return false;
  };
  EXPECT_THAT(check_cuda(always_fails, {.exhaustive = true}), HasFinding("failed-assertion"));
}

TEST_F(CheckCuda, TheBodyStopsAtAFaultAndIsUnwound) {
  int unwound = 0;
  int runs = 0;
  const auto after = [&](auto launch) {
    return check_cuda(
        [&] {
          ++runs;
          const std::shared_ptr<void> counts(nullptr, [&](void* /*nothing*/) { ++unwound; });
          const Ints values(1);
          launch(values.get());
          cudaDeviceSynchronize();
          ADD_FAILURE() << "the body went on";
        },
        kQuick);
  };
  EXPECT_THAT(after(wait_for_flag), HasFinding(FindingClass::hang));
  EXPECT_THAT(after([](int* values) { add_one(values, 2); }), HasFinding("out-of-bounds"));
  EXPECT_THAT(after([](int* /*values*/) { trap(); }), HasFinding("trap"));
  EXPECT_THAT(after([](int* values) { cudaFree(values + 1); }), HasFinding(FindingClass::memory));
  EXPECT_EQ(unwound, runs);
}

TEST_F(CheckCuda, AFaultMayShowInADestructorOrAfterTheBody) {
  EXPECT_THAT(check_cuda([] { wait_for_flag(Ints().get()); }, kQuick), HasFinding(FindingClass::hang));
  EXPECT_THAT(check_cuda(trap, kQuick), HasFinding("trap"));
  struct WaitsAtItsEnd {
    ~WaitsAtItsEnd() { EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess); }
  };
  std::mutex mutex;
  const auto waits_in_destructor = [&] {
    const std::scoped_lock lock(mutex);
    const WaitsAtItsEnd waits;
    trap();
  };
  EXPECT_THAT(check_cuda(waits_in_destructor, kQuick), HasFinding("trap"));
  EXPECT_TRUE(std::unique_lock(mutex, std::try_to_lock).owns_lock());
}

TEST_F(CheckCuda, AHostFunctionMayStillBeQueuedAtEitherEnd) {
  int calls = 0;
  const auto queue = [&] { cudaLaunchHostFunc(nullptr, [](void* count) { ++*static_cast<int*>(count); }, &calls); };
  queue();
  const auto body = [&] {
    const bool has_passed = adds_one();
    queue();
    return has_passed;
  };
  EXPECT_THAT(check_cuda(body, {.schedules = 2}), IsClean());
  EXPECT_EQ(calls, 3);
}

TEST_F(CheckCuda, CodeThatWasLoadedForAnotherDeviceIsNotPassedOffAsThisOnes) {
  EXPECT_TRUE(adds_one());
  EXPECT_THAT(check_cuda(adds_one, {.device = Device::t4}).inconclusive_reason.value_or(""), HasSubstr("sm_90"));
  EXPECT_THROW(std::ignore = check_cuda(adds_one, {.gpus = 0}), InputError);
}

TEST_F(CheckCuda, ACrashOrAnExitOfTheBodyIsAFinding) {
  const auto after_a_launch = [](auto end) {
    return check_cuda([&] {
      const Ints values;
      add_one(values.get(), 1);
      end(values.get());
    });
  };
  EXPECT_THAT(after_a_launch([](volatile int* values) { *values = 1; }), HasFinding("host-access"));
  EXPECT_THAT(after_a_launch([](int* /*values*/) { std::abort(); }), HasFinding("program-crashed"));
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  EXPECT_THAT(after_a_launch([](int* /*values*/) { std::exit(0); }), HasFinding("program-failed"));
}

TEST_F(CheckCuda, ABodyThatNeverReturnsIsInconclusive) {
  const auto spins = [] {
    const volatile bool is_done = !adds_one();
    while (!is_done) {
    }
  };
  EXPECT_EQ(check_cuda(spins, {.timeout = std::chrono::milliseconds(50)}).verdict, Verdict::inconclusive);
}

TEST_F(CheckCuda, WhatIsNotCheckedIsNotClean) {
  EXPECT_EQ(check_cuda([] {}).verdict, Verdict::inconclusive);
  const Report report = check_cuda([] {
    cudaIpcMemHandle_t handle{};
    cudaIpcGetMemHandle(&handle, Ints().get());
    return adds_one();
  });
  EXPECT_THAT(report.inconclusive_reason.value_or(""), HasSubstr("cudaIpcGetMemHandle"));
  int runs = 0;
  const auto passes_once = [&] {
    take_tickets(Ints().get(), 2);
    return ++runs == 1;
  };
  EXPECT_EQ(check_cuda(passes_once).verdict, Verdict::inconclusive);
}

TEST_F(CheckCuda, AnExceptionIsRethrown) {
  EXPECT_THROW(std::ignore = check_cuda([]() -> bool { throw std::bad_alloc(); }), std::bad_alloc);
  EXPECT_THROW(std::ignore = check_cuda([] { return check_cuda(adds_one).clean(); }), InputError);
}

TEST_F(CheckCuda, EachScheduleStartsFromWhatTheProcessHolds) {
  const Ints values;
  int* pinned = nullptr;
  cudaMallocHost(&pinned, sizeof(int));
  *pinned = 10;
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  add_one(values.get(), 1, stream);
  cudaEventRecord(event, stream);
  const int before = device_variable();
  const auto body = [&] {
    cudaStreamWaitEvent(nullptr, event);
    add_one(values.get(), 1, stream);
    add_one(pinned, 1, stream);
    add_one_to_variables();
    const bool is_right =
        values.first() == 2 && *pinned == 11 && device_variable() == before + 1 && managed_variable() == before + 1;
    return is_right && cudaFreeHost(pinned) == cudaSuccess && cudaFree(values.get()) == cudaSuccess &&
           cudaStreamDestroy(stream) == cudaSuccess;
  };
  EXPECT_THAT(check_cuda(body, {.schedules = 5}), IsClean());
  EXPECT_EQ(values.first(), 1);
  EXPECT_EQ(*pinned, 10);
  EXPECT_EQ(device_variable(), before);
  EXPECT_EQ(managed_variable(), before);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  EXPECT_EQ(cudaFreeHost(pinned), cudaSuccess);
}

TEST_F(CheckCuda, MemoryThatWasUnwrittenBeforeStillIs) {
  int* flag = nullptr;
  cudaMalloc(&flag, sizeof(int));
  EXPECT_THAT(check_cuda([&] { wait_for_flag(flag); }, kQuick), HasFinding("uninitialised-read"));
  cudaFree(flag);
}

TEST_F(CheckCuda, AGraphFromBeforeRunsInEachSchedule) {
  const Ints result;
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  int* scratch = nullptr;
  cudaMallocAsync(&scratch, sizeof(int), stream);
  cudaMemcpyAsync(scratch, result.get(), sizeof(int), cudaMemcpyDeviceToDevice, stream);
  add_one(scratch, 1, stream);
  cudaMemcpyAsync(result.get(), scratch, sizeof(int), cudaMemcpyDeviceToDevice, stream);
  cudaFreeAsync(scratch, stream);
  cudaGraph_t graph = nullptr;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, graph);
  const auto body = [&] { return cudaGraphLaunch(executable, stream) == cudaSuccess && result.first() == 1; };
  EXPECT_THAT(check_cuda(body, {.schedules = 3}), IsClean());
  EXPECT_TRUE(body());
}

TEST_F(CheckCuda, TheHostIsChecked) {
  int* earlier = nullptr;
  cudaMallocManaged(&earlier, sizeof(int));
  *earlier = 0;
  const auto reads_at_once = [&] {
    add_one(earlier, 1);
    return *earlier == 1;
  };
  EXPECT_THAT(check_cuda(reads_at_once, kQuick), HasFinding("unsynchronized-host"));
  EXPECT_EQ(*earlier, 0);
  cudaFree(earlier);
}

TEST_F(CheckCuda, TheBodyMayHaveThreadsAndHostFunctions) {
  const auto beside = [](auto work) {
    return [work] {
      const Ints values;
      bool has_run = false;
      std::thread thread([&] {
        work(values.get());
        cudaLaunchHostFunc(nullptr, [](void* flag) { *static_cast<bool*>(flag) = true; }, &has_run);
        cudaDeviceSynchronize();
      });
      thread.join();
      return has_run;
    };
  };
  EXPECT_THAT(check_cuda(beside([](int* values) { add_one(values, 1); }), {.schedules = 4}), IsClean());
  EXPECT_THAT(check_cuda(beside(wait_for_flag), kQuick), HasFinding(FindingClass::hang));
}

TEST_F(CheckCuda, ManyCallsKeepNoMemory) {
  const auto bytes_after = [](unsigned calls) {
    for (unsigned call = 0; call < calls; ++call) {
      EXPECT_TRUE(check_cuda(adds_one).clean());
      if (call % 50 == 0) std::ignore = check_cuda(races, kQuick);
    }
    return mallinfo2().uordblks;
  };
  const std::size_t before = bytes_after(100);
  EXPECT_LE(bytes_after(1000), before + 8000);
}

}  // namespace
}  // namespace gridlock
