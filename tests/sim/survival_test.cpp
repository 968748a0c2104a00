// Whatever a kernel does, the library reports it and stays usable.
#undef NDEBUG
#include <array>
#include <cassert>
#include <csignal>
#include <stdexcept>
#include <thread>

#include "tests/support.hpp"

namespace gridlock {
namespace {

using namespace std::chrono_literals;
using namespace testing_support;
using testing::HasSubstr;

const Buffer<int> kPair("words", 2);

class Survival : public testing::Test {
 protected:
  void TearDown() override {
    const auto count_threads = [](Ptr<int> words) {
      __syncthreads();
      atomicAdd(words, 1);
    };
    const Report report = check(count_threads, {.block = 40}, {.schedules = 3}, kPair);
    EXPECT_THAT(report, IsSpotless());
    EXPECT_EQ(report.outcome[kPair][0], 40);
  }
};

TEST_F(Survival, AnExceptionInAKernelReachesTheCaller) {
  const auto kernel = [] {
    __syncthreads();
    if (threadIdx.x == 17) throw std::runtime_error("from a kernel");
    __syncthreads();
  };
  EXPECT_THROW(static_cast<void>(check(kernel, {.block = 64}, {.jobs = 2})), std::runtime_error);
}

TEST_F(Survival, AThreadMayHangInsideADestructor) {
  struct WaitsOnExit {
    WaitsOnExit() = default;
    WaitsOnExit(const WaitsOnExit&) = delete;
    WaitsOnExit& operator=(const WaitsOnExit&) = delete;
    ~WaitsOnExit() { bar_sync(1, 64); }
  };
  EXPECT_THAT(check([] { const WaitsOnExit guard; }, {.block = 32}, {}), FindsOnly("barrier-never-completes"));
}

TEST_F(Survival, ATrapEndsALaunchWhoseOtherThreadsWait) {
  const auto kernel = [] {
    if (threadIdx.x == 3) __trap();
    __syncthreads();
  };
  EXPECT_THAT(check(kernel, {.grid = 2, .block = 64}, {}), FindsOnly("trap"));
}

TEST_F(Survival, TheStandardAssertIsAFindingWithItsLine) {
  const Report report = check([] { assert(threadIdx.x != 1); }, {.block = 2}, {});
  ASSERT_THAT(report, FindsOnly("failed-assertion"));
  EXPECT_THAT(report.findings[0].roles[0].notes[0].source, HasSubstr("assert(threadIdx.x != 1)"));
}

[[gnu::noinline]] int recurse(int depth, Ptr<int> words) {
  std::array<volatile int, 64> frame{};
  if (words) frame[0] = *words;
  return depth == 0 ? 0 : recurse(depth - 1, words) + frame[depth % 64];
}

TEST_F(Survival, AStackOverflowIsAFindingWithOrWithoutMemoryAccesses) {
  const auto kernel = [](Ptr<int> words, int depth, bool touches_memory) {
    recurse(depth, touches_memory ? words : nullptr);
  };
  EXPECT_THAT(check(kernel, {.block = 3}, {}, kPair, 1 << 30, true), FindsOnly("stack-overflow"));
  EXPECT_THAT(check(kernel, {.block = 3}, {}, kPair, 1 << 30, false), FindsOnly("stack-overflow"));
  EXPECT_THAT(check(kernel, {}, {}, kPair, 2000, true), FindsOnly("stack-overflow"));
  EXPECT_THAT(check(kernel, {}, {.schedules = 1, .stack_bytes = 4 << 20}, kPair, 2000, true), IsSpotless());
}

// AddressSanitizer would stop the program at the first byte of the neighbour's stack.
[[gnu::noinline, gnu::no_sanitize_address]] int recurse_unwatched(int depth) {
  volatile int local = depth;
  return depth == 0 ? 0 : recurse_unwatched(depth - 1) + local;
}

TEST_F(Survival, AnOverflowIsFoundAmongMoreFibersThanHaveGuardPages) {
  const auto kernel = [](Ptr<int> words) {
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 1000) recurse_unwatched(1 << 30);
    atomicAdd(words, 1);
  };
  EXPECT_THAT(check(kernel, {.grid = 17, .block = 1024}, {}, kPair), FindsOnly("stack-overflow"));
}

__attribute__((no_sanitize("undefined"))) void divide(Ptr<int> words) {
  words[1] = static_cast<int>(blockDim.x) / words[0];
}

TEST_F(Survival, ACrashInAKernelsOwnCodeIsAFinding) {
#if defined(__x86_64__)
  EXPECT_THAT(check(divide, {}, {}, kPair), FindsOnly("crash"));
#endif
  EXPECT_THAT(check([] { raise(SIGSEGV); }, {}, {}), FindsOnly("crash"));
}

TEST_F(Survival, ALoopThatNeverCallsInEndsAtTheTimeout) {
  const auto kernel = [] {
    for (volatile bool goes_on = true; goes_on;) {
    }
  };
  // Any of the jobs may be the one that runs it, while the others wait.
  for (const unsigned jobs : {1, 16, 16, 16}) {
    const Report report = check(kernel, {}, {.jobs = jobs, .timeout = 100ms});
    EXPECT_EQ(report.verdict, Verdict::inconclusive);
    EXPECT_THAT(report.inconclusive_reason.value_or(""), HasSubstr("timeout"));
  }
}

TEST_F(Survival, BadLaunchesAndOptionsAreInputErrors) {
  const auto run = [](const Launch& launch, const Options& options) { return check([] {}, launch, options); };
  EXPECT_THROW(run({.block = 1025}, {}), InputError);
  EXPECT_THROW(run({.grid = {1, 0}}, {}), InputError);
  EXPECT_THROW(run({.grid = {2147483647, 65535, 65535}}, {}), InputError);
  EXPECT_THROW(run({.shared_bytes = 200000}, {.device = Device::a100}), InputError);
  EXPECT_THROW(run({}, {.schedules = 0}), InputError);
  EXPECT_THROW(run({}, {.resident_blocks = 0}), InputError);
  EXPECT_THROW(__syncthreads(), std::logic_error);
}

TEST_F(Survival, AFailureThatDoesNotRepeatIsNeverClean) {
  bool first = true;
  const Options options{.invariant = [&](const Outcome&) { return std::exchange(first, false) ? "only once" : ""; }};
  EXPECT_EQ(check([] {}, {}, options).verdict, Verdict::inconclusive);
}

TEST_F(Survival, TwoThreadsMayCheckAtOnce) {
  const auto racy = [](Ptr<int> words) { words[0] = 1; };
  Report other;
  std::thread thread([&] { other = check(racy, {.block = 64}, {}, kPair); });
  EXPECT_THAT(check(racy, {}, {}, kPair), IsSpotless());
  thread.join();
  EXPECT_THAT(other, HasFinding(FindingClass::race));
}

}  // namespace
}  // namespace gridlock
