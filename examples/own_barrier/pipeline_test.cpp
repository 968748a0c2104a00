#include <gridlock/gtest.hpp>
#include <gridlock/rapidcheck.hpp>

#include "pipeline.cuh"

struct Shape {
  unsigned stages;
  unsigned tiles;
  unsigned consumers;
};

// Tile t holds t + 1 in every word, so a tile that is skipped or read twice shows in the sums.
gridlock::Report check_pipeline(Shape shape, gridlock::Options options, bool releases_early = false) {
  std::vector<uint4> words;
  for (unsigned value = 1; value <= shape.tiles; ++value) {
    words.insert(words.end(), shape.consumers, make_uint4(value, value, value, value));
  }
  const gridlock::Buffer<uint4> input("input", words);
  const gridlock::Buffer<unsigned> sums("sums", shape.consumers);
  options.deny_warnings = true;
  options.invariant = [=](const gridlock::Outcome& outcome) {
    return outcome[sums] == std::vector(shape.consumers, 2 * shape.tiles * (shape.tiles + 1)) ? "" : "a sum is wrong";
  };
  const gridlock::Launch launch{.block = 1 + shape.consumers, .shared_bytes = 16 * shape.consumers * shape.stages};
  return gridlock::check(sum_tiles, launch, options, shape.stages, shape.tiles, releases_early, input, sums);
}

RC_GTEST_PROP(MyPipeline, WorksForAnyStagesAndTiles, ()) {
  const Shape shape{.stages = *rc::gen::inRange(1U, kMostStages + 1),
                    .tiles = *rc::gen::inRange(1U, 20U),
                    .consumers = *rc::gen::inRange(1U, 40U)};
  GL_RC_ASSERT_CLEAN(check_pipeline(shape, *gridlock::gen::search(3)));
}

// Up to a third lap of the ring, so that each barrier's parity comes round again.
TEST(MyPipeline, IsProvedForUpToThreeStages) {
  for (unsigned stages = 1; stages <= 3; ++stages) {
    for (unsigned tiles = 1; tiles <= (2 * stages) + 1; ++tiles) {
      EXPECT_THAT(check_pipeline({stages, tiles, 2}, {.exhaustive = true}), gridlock::IsProved())
          << stages << " stages, " << tiles << " tiles";
    }
  }
}

TEST(MyPipeline, AnEarlyReleaseShowsOnlyOnceAStageIsReused) {
  EXPECT_THAT(check_pipeline({2, 2, 2}, {.exhaustive = true}, true), gridlock::IsProved());
  EXPECT_THAT(check_pipeline({2, 3, 2}, {.exhaustive = true}, true), gridlock::HasFinding("stage-reused"));
}
