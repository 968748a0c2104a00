#include <gridlock/gtest.hpp>
#include <gridlock/rapidcheck.hpp>

using gridlock::Ptr;

__global__ void add(Ptr<int> total, int amount) {
  atomicAdd(total, amount);
}

__global__ void produce(Ptr<int> data) {
  cudaTriggerProgrammaticLaunchCompletion();
  data[0] = 1;
}

__global__ void consume(Ptr<int> data) {
  cudaGridDependencySynchronize();
  GL_ASSERT(data[0] == 1);
}

const gridlock::Buffer<int> kTotal("total", 1);

TEST(Basics, CheckGivesAVerdictAndResults) {
  const gridlock::Buffer<int> total("total", 1);  // Zeroed. Or from a vector, or Buffer<int>::uninitialised(...).
  const gridlock::Report report = gridlock::check(add, {.grid = 2, .block = 32}, {.seed = 7}, total, 5);
  EXPECT_THAT(report, gridlock::IsClean());
  EXPECT_EQ(report.outcome[total][0], 320);
}

TEST(Basics, AChainOfKernelsIsProved) {
  const gridlock::Buffer<int> data("data", 1);
  const gridlock::Chain chain = gridlock::Chain(produce, {}, data).then(consume, {.grid = 2}, data);
  EXPECT_THAT(gridlock::check(chain, {.exhaustive = true}), gridlock::IsProved());
}

TEST(Basics, ASmallLaunchIsProved) {
  EXPECT_THAT(gridlock::check(add, {.block = 4}, {.exhaustive = true}, kTotal, 5), gridlock::IsProved());
}

RC_GTEST_PROP(Basics, AnyLaunchIsClean, ()) {
  const gridlock::Launch launch = *gridlock::gen::launch({.max_threads = 96, .max_blocks = 2});
  GL_RC_ASSERT_CLEAN(gridlock::check(add, launch, *gridlock::gen::search(), kTotal, 5));
}

TEST(Basics, AScheduleCanBeSpelledOut) {
  const gridlock::Options options{.schedule = gridlock::Schedule::parse("t0*1 t1 t0"), .steps = true};
  EXPECT_THAT(gridlock::check(add, {.block = 2}, options, kTotal, 5).steps,
              testing::Contains(testing::ContainsRegex("t1 .* returns 0")));
}
