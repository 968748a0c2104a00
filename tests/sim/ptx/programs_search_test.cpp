// Exhaustive search, shrinking and the machine's options, for whole programs whose host is a lambda.
#include <fmt/core.h>

#include <mutex>
#include <random>
#include <set>

#include "sim/report/findings.hpp"
#include "tests/sim/ptx/lambda_host.hpp"
#include "tests/support.hpp"

namespace gridlock::sim::programs_search_test {
namespace {

using namespace lambda_host;
using namespace testing_support;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

std::uint64_t states_of(const Report& report) {
  EXPECT_TRUE(report.proved) << report;
  return report.coverage.value_or(Coverage{}).states;
}

void expect_unproved(const Report& report, const std::string& reason) {
  EXPECT_EQ(report.verdict, Verdict::inconclusive) << report;
  EXPECT_FALSE(report.proved);
  EXPECT_THAT(report.inconclusive_reason, Optional(HasSubstr(reason)));
}

const std::string kCount = "atom.add.u32 %r0, [%out], 1;";
const std::string kLastWriter = "atom.exch.b32 %r0, [%out], %b;";

/// Block 1 leaves in word 2 whether it saw the flag without the data.
const std::string kRelaxedHandoff = R"(setp.eq.u32 %p0, %b, 0;
    @%p0 st.relaxed.gpu.u32 [%out], 1; @%p0 st.relaxed.gpu.u32 [%out+4], 1; @%p0 ret;
    ld.relaxed.gpu.u32 %r0, [%out+4];
    ld.relaxed.gpu.u32 %r1, [%out];
    setp.gt.u32 %p1, %r0, %r1; @%p1 st.u32 [%out+8], 1;)";

const std::string kAwaitFlag = "spin: ld.relaxed.gpu.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;";
const std::string kSetFlag = "st.relaxed.gpu.u32 [%out], 1;";

std::string awaits_block(unsigned block) {
  return fmt::format("setp.eq.u32 %p1, %b, {}; @%p1 {} {}", block, kSetFlag, kAwaitFlag);
}

TEST(ProgramProofs, ThreadsAreSwappedUntilTheirIndexMatters) {
  const std::string twice = kCount + kCount;
  const std::uint64_t swapped = states_of(prove(one_kernel(twice, {.block = 4})));
  const std::uint64_t apart = states_of(prove(one_kernel(twice, {.block = 4}), {.symmetry = false}));
  EXPECT_LT(swapped, apart);
  const std::string only_the_last_traps = "setp.eq.and.u32 %p1, %r0, 0, %p0; @%p1 trap;";
  EXPECT_THAT(
      prove(one_kernel(kCount + "mov.u32 %r1, %laneid; setp.eq.u32 %p0, %r1, 3;" + only_the_last_traps, {.block = 4})),
      FindsOnly("trap"));
}

TEST(ProgramProofs, TheHostSeesEachOutcomeOfEachLaunchOnceForAnyNumberOfJobs) {
  std::mutex mutex;
  std::multiset<std::pair<unsigned, unsigned>> seen;
  const ProgramRun execute = program([&](Host& host) {
    host.launch(kLastWriter, {.grid = 3});
    const unsigned first = host.words()[0];
    host.launch(kLastWriter, {.grid = 2});
    const unsigned second = host.words()[0];
    const std::scoped_lock lock(mutex);
    seen.emplace(first, second);
  });
  const Report alone = prove(execute);
  EXPECT_TRUE(alone.proved) << alone;
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 6);
  EXPECT_EQ(seen.size(), 1 + 6);
  EXPECT_EQ(to_json(prove(execute, {.jobs = 3})), to_json(alone));
}

TEST(ProgramProofs, AFailureInALaterLaunchIsLiteralAndReplays) {
  const ProgramRun execute = program([](Host& host) {
    const WorkId first = host.launch(kLastWriter, {.grid = 3});
    const WorkId plain = host.launch("ld.u32 %r0, [%out]; st.u32 [%out+4], %r0;", {}, {first});
    host.launch(
        kLastWriter + "ld.u32 %r1, [%out+4]; setp.eq.u32 %p0, %r1, 0; setp.eq.and.u32 %p1, %r0, 1, %p0;" + "@%p1 trap;",
        {.grid = 2}, {plain});
  });
  const SearchReport report = prove(execute, {.block_order = BlockOrder::any});
  ASSERT_THAT(report, FindsOnly("trap"));
  EXPECT_TRUE(report.schedule.literal);
  for (const Schedule& schedule : {report.schedule, report.full_schedule}) {
    const Options options{.schedule = Schedule::parse(to_string(schedule)), .block_order = BlockOrder::any};
    EXPECT_EQ(replay_program(execute, options, report.explained.at(0).place).findings, report.findings);
  }
}

TEST(ProgramProofs, ALaunchThatDoesNotSynchronizeAddsNoState) {
  const ProgramRun execute = program(
      [](Host& host) { host.launch(kCount, {.block = 2}, {host.launch("bar.sync 0;", {.grid = 64, .block = 256})}); });
  EXPECT_EQ(states_of(prove(execute)), states_of(prove(one_kernel(kCount, {.block = 2}))));
}

TEST(ProgramProofs, AHostsCheckFailsByAStaleReadThatTheReportShows) {
  const ProgramRun execute = program([](Host& host) {
    host.launch(kRelaxedHandoff, {.grid = 2});
    if (host.words()[2] != 0) host.device.add_finding(broken_invariant("the flag came without the data"));
  });
  for (const Report& report : {prove(execute), search_program(execute, {})}) {
    ASSERT_THAT(report, FindsOnly("broken-invariant"));
    EXPECT_EQ(report.stale_accesses, 1);
    EXPECT_EQ(report.preemptions, 0);
    EXPECT_THAT(report.findings.front().locations, Contains(Location{"k.ptx", 11})) << report;
  }
  EXPECT_TRUE(prove(execute, {.memory = MemoryModel::sc}).proved);
}

TEST(ProgramProofs, ALoadThatIsOfferedOnlyTheNewestStoreForfeitsTheProof) {
  const std::string element_of_a_vector = R"(setp.eq.u32 %p0, %b, 0;
@%p0 st.relaxed.gpu.global.v2.u32 [%out], {%t, %t};
@!%p0 ld.relaxed.gpu.global.u32 %r0, [%out+4];)";
  expect_unproved(prove(one_kernel(element_of_a_vector, {.grid = 2}), {.symmetry = false}), "every stale value");
  const std::string after_a_shuffle = R"(setp.eq.u32 %p0, %b, 0; setp.eq.u32 %p1, %t, 0; mov.u32 %r0, 0;
@%p0 st.relaxed.gpu.global.u32 [%out], 1;
@%p0 st.release.gpu.global.u32 [%out+4], 1;
@%p0 ret;
@%p1 ld.acquire.gpu.global.u32 %r0, [%out+4];
shfl.sync.idx.b32 %r1, %r0, 0, 31, 3;
ld.relaxed.gpu.global.u32 %r2, [%out];)";
  expect_unproved(prove(one_kernel(after_a_shuffle, {.grid = 2, .block = 2})), "every stale value");
}

TEST(ProgramProofs, ActiveMaskReturnsEverySubset) {
  std::set<unsigned> masks;
  const ProgramRun execute = program([&](Host& host) {
    host.launch("activemask.b32 %r0; setp.eq.u32 %p0, %t, 0; @%p0 st.u32 [%out], %r0;", {.block = 3});
    masks.insert(host.words()[0]);
  });
  EXPECT_TRUE(prove(execute).proved);
  EXPECT_THAT(masks, ElementsAre(1, 3, 5, 7));
}

TEST(ProgramProofs, ALaneKeepsItsCallsItsStackAndItsUndefinedValuesAcrossOperations) {
  const std::string sum = R"(.func (.reg .b32 %sum) sum(.reg .b64 %at, .reg .b32 %n) {
    .reg .pred %done; .reg .b32 %old, %less, %kept; .local .b32 own;
    st.local.b32 [own], %n; atom.add.u32 %old, [%at], 1; mov.b32 %sum, 0; setp.eq.u32 %done, %n, 0; @%done ret;
    sub.u32 %less, %n, 1; call (%sum), sum, (%at, %less);
    ld.local.b32 %kept, [own]; mad.lo.u32 %sum, %kept, %n, %sum; ret; })";
  EXPECT_TRUE(prove(one_kernel("mov.b32 %r0, 3; call (%r1), sum, (%out, %r0); setp.ne.u32 %p0, %r1, 14; @%p0 trap;",
                               {.block = 2}, sum))
                  .proved);

  // Only block 1 uses it, and only if it comes first.
  const std::string if_out_of_turn = kCount + R"(setp.ge.u32 %p0, %r0, %b; @%p0 ret;
    ld.local.b32 %r2, [copy]; add.u32 %r2, %r2, %r1; setp.eq.u32 %p1, %r2, 7; @%p1 ret; st.u32 [%out+4], 1;)";
  const std::string declared = ".local .b32 never, copy; ld.local.b32 %r1, [never];";
  for (const char* kept : {"st.local.b32 [copy], 0;", "st.local.b32 [copy], %r1; mov.b32 %r1, 0;"}) {
    EXPECT_THAT(prove(one_kernel(fmt::format("{}{}{}", declared, kept, if_out_of_turn), {.grid = 2})),
                FindsOnly("uninitialised-read"));
  }
}

TEST(ProgramProofs, AWarningOfARareScheduleIsReported) {
  const std::string body = kCount + R"(setp.ge.u32 %p0, %r0, %b; @%p0 ret;
    shfl.sync.idx.b32 %r1, %r0, 5, 31, 1; st.u32 [%out+4], %r1;)";
  EXPECT_THAT(prove(one_kernel(body, {.grid = 2})).warnings, testing::SizeIs(1));
  EXPECT_EQ(prove(one_kernel(body, {.grid = 2}), {.deny_warnings = true}).verdict, Verdict::findings);
}

TEST(ProgramProofs, KernelsOfTwoStreamsAreSearchedTogether) {
  std::set<unsigned> results;
  const ProgramRun execute = program([&](Host& host) {
    const WorkId first = host.launch("red.add.u32 [%out], 1; red.add.u32 [%out], 1;", {});
    host.launch("ld.relaxed.gpu.u32 %r0, [%out]; st.u32 [%out+4], %r0;", {});
    host.device.wait({&first, 1});
    results.insert(host.words()[1]);
  });
  EXPECT_TRUE(prove(execute).proved);
  EXPECT_THAT(results, ElementsAre(0, 1, 2));
  expect_unproved(prove(execute, {.resident_blocks = 1}), "do not all fit");
}

TEST(ProgramProofs, WhatTheHostMayDoMeanwhileIsNeverProved) {
  const auto beside = [](const std::function<void(Host&, WorkId)>& more) {
    return prove(program([&](Host& host) { more(host, host.launch(kCount, {.block = 2})); }));
  };
  const auto fill = [](const Host& host) { return work::Fill{.target = host.out + 8, .bytes = 4}; };
  expect_unproved(beside([&](Host& host, WorkId) { host.device.enqueue(fill(host), {}, {}); }), "may overlap");
  expect_unproved(beside([&](Host& host, WorkId) { host.launch(kCount, {}, {host.launch(kCount, {})}); }),
                  "may overlap");
  expect_unproved(beside([](Host& host, WorkId work) { host.device.query({&work, 1}); }), "asks whether");
  expect_unproved(beside([](Host& host, WorkId) {
                    sim::HostActors& actors = host.device.host_actors();
                    host.device.note_use_by_host();
                    actors.current = actors.add({}, {});
                    host.device.note_use_by_host();
                    actors.remove(std::exchange(actors.current, sim::kFirstHost));
                  }),
                  "several threads");
  EXPECT_TRUE(
      beside([](Host& host, WorkId) { host.device.allocate({.kind = MemoryKind::pinned, .bytes = 4}); }).proved);
  EXPECT_TRUE(beside([&](Host& host, WorkId work) { host.device.enqueue(fill(host), {work}, {}); }).proved);
}

TEST(ProgramProofs, TimeTheHeapAndPlacementAreNotSearched) {
  expect_unproved(prove(one_kernel("mov.u32 %r0, %clock; st.u32 [%out], %r0;", {})), "k.ptx:8: an exhaustive search");
  const std::string heap = ".extern .func (.param .b64 address) malloc(.param .b64 bytes);";
  expect_unproved(prove(one_kernel(kCount + "call (%d0), malloc, (4);", {}, heap)), "`malloc`");
  expect_unproved(prove(one_kernel("mov.u32 %r0, %smid; st.u32 [%out], %r0;", {})), "%smid");
}

TEST(ProgramProofs, ASearchThatRunsOutSaysWhatItCovered) {
  const ProgramRun endless = one_kernel(
      "mad.lo.u32 %r1, %t, 77, %b; atom.exch.b32 %r0, [%out], %r1;"
      "atom.exch.b32 %r0, [%out+4], %r0; atom.exch.b32 %r0, [%out+8], %r0;",
      {.grid = 3, .block = 4});
  const Report small = prove(endless, {.max_memory_bytes = 1'000'000});
  expect_unproved(small, "ran out of memory");
  EXPECT_TRUE(small.coverage);
  expect_unproved(prove(endless, {.timeout = std::chrono::milliseconds(200)}), "time");
}

TEST(ProgramProofs, AHostThatIsNotDeterministicIsInconclusive) {
  unsigned runs = 0;
  const ProgramRun execute = program([&](Host& host) { host.launch(kLastWriter, {.grid = ++runs <= 2 ? 3U : 1U}); });
  expect_unproved(prove(execute), "not deterministic");
}

/// Straight-line code in which every value that a thread reads ends up in memory.
std::string generated_kernel(std::mt19937& random) {
  const auto word = [&] { return 4 * (random() % 2); };
  std::string body = "mov.u32 %r0, 1;";
  for (int line = 0; line < 3; ++line) {
    const std::array choices{fmt::format("atom.add.u32 %r1, [%out+{}], %r0;", word()),
                             fmt::format("atom.exch.b32 %r1, [%out+{}], %r0;", word()),
                             fmt::format("ld.relaxed.gpu.u32 %r1, [%out+{}];", word()),
                             fmt::format("st.relaxed.gpu.u32 [%out+{}], %r0; mov.u32 %r1, 1;", word()),
                             std::string("mad.lo.u32 %r1, %b, 2, %t;"),
                             std::string("bar.sync 0; mov.u32 %r1, 2;"),
                             std::string("activemask.b32 %r1;"),
                             std::string("shfl.sync.up.b32 %r1|%p0, %r0, 1, 0, -1; selp.u32 %r1, %r1, 9, %p0;")};
    body += choices.at(random() % choices.size()) + "mad.lo.u32 %r0, %r0, 3, %r1;";
  }
  return body + "mul.lo.u32 %r0, %r0, %r0; red.add.u32 [%out+8], %r0;";
}

TEST(ProgramProofs, TheOutcomesHoldAllThatAreSampledWithSymmetryAndWithout) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    const std::string body = generated_kernel(random);
    const Launch shape = round % 2 == 0 ? Launch{.block = 2} : Launch{.grid = 2};
    const auto outcomes = [&](const Options& options) {
      std::set<Words> seen;
      const ProgramRun execute = program([&](Host& host) {
        host.launch(body, shape);
        seen.insert(host.words());
      });
      const Report report = search_program(execute, options);
      EXPECT_EQ(report.proved, options.exhaustive) << body << report;
      return seen;
    };
    const std::set<Words> all = outcomes({.schedules = 1, .exhaustive = true});
    EXPECT_EQ(outcomes({.schedules = 1, .exhaustive = true, .symmetry = false}), all) << body;
    EXPECT_TRUE(std::ranges::includes(all, outcomes({.schedules = 30}))) << body;
  }
}

class ProgramProgress : public testing::TestWithParam<bool> {
 protected:
  static SearchReport check(const ProgramRun& execute, Options options) {
    options.schedules = 20;
    return GetParam() ? prove(execute, options) : search_program(execute, options);
  }

  static void expect_hang(const ProgramRun& execute, Options options) {
    const SearchReport report = check(execute, options);
    ASSERT_EQ(report.findings.size(), 1) << report;
    EXPECT_EQ(report.findings.front().kind, FindingClass::hang);
    options.schedule = report.full_schedule;
    EXPECT_EQ(replay_program(execute, options, report.explained.at(0).place).findings, report.findings);
  }
};

TEST_P(ProgramProgress, WaitingForTheFirstBlockReliesOnTheOrderOfStarts) {
  const ProgramRun execute = one_kernel(awaits_block(0), {.grid = 3});
  EXPECT_TRUE(check(execute, {.resident_blocks = 2}).clean());
  EXPECT_THAT(search_program(execute, {.schedules = 20, .resident_blocks = 2}), WarnsOnly("waits-for-unstarted-block"));
  expect_hang(execute, {.resident_blocks = 2, .block_order = BlockOrder::any});
}

TEST_P(ProgramProgress, AModelDecidesWhichBlockMayBeWaitedFor) {
  EXPECT_THAT(check(one_kernel(awaits_block(0), {.grid = 2}), {.progress = ProgressModel::hsa}), IsSpotless());
  expect_hang(one_kernel(awaits_block(1), {.grid = 2}), {.progress = ProgressModel::hsa});
  expect_hang(one_kernel(awaits_block(0), {.grid = 2}), {.progress = ProgressModel::obe});
}

TEST_P(ProgramProgress, FairProgressRunsEveryStream) {
  const ProgramRun execute = program([](Host& host) {
    host.launch(kAwaitFlag, {});
    host.launch(kSetFlag, {});
  });
  expect_hang(execute, {});
  EXPECT_THAT(check(execute, {.progress = ProgressModel::fair}), IsSpotless());
}

INSTANTIATE_TEST_SUITE_P(SampledAndExhaustive, ProgramProgress, testing::Bool());

TEST(ProgramFairness, BlocksStartBeyondTheDevicesLimitButNotBeyondTheUsers) {
  const ProgramRun execute = one_kernel(awaits_block(139), {.grid = 140, .shared_bytes = 200'000});
  EXPECT_THAT(search_program(execute, {.schedules = 2}), FindsOnly("block-not-resident"));
  EXPECT_THAT(search_program(execute, {.schedules = 2, .progress = ProgressModel::fair}), IsSpotless());
  EXPECT_THAT(search_program(execute, {.schedules = 2, .resident_blocks = 3, .progress = ProgressModel::fair}),
              FindsOnly("block-not-resident"));
}

// Each thread stores one undefined bit of its own under a lock, and then a branch depends on one thread's.
TEST(ProgramProof, TellsApartStatesThatDifferOnlyInWhichBitsAreUndefined) {
  for (const std::string last : {"1", "2"}) {
    const std::string body = R"(.shared .b32 unwritten, stored;
        ld.shared.u32 %r0, [unwritten]; shl.b32 %r1, 1, %t; and.b32 %r0, %r0, %r1;
        spin: atom.acquire.gpu.cas.b32 %r1, [%out], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra spin;
        st.shared.u32 [stored], %r0; atom.release.gpu.exch.b32 %r1, [%out], 0;
        bar.sync 0; atom.add.u32 %r1, [%out+4], 1; bar.sync 0; atom.add.u32 %r1, [%out+4], 1; bar.sync 0;
        ld.shared.u32 %r0, [stored]; and.b32 %r0, %r0, )" +
                             last + R"(;
        setp.eq.u32 %p0, %r0, 0; @%p0 ret; nanosleep.u32 1;)";
    EXPECT_THAT(prove(one_kernel(body, {.block = 2})), FindsOnly("uninitialised-read")) << last;
  }
}

}  // namespace
}  // namespace gridlock::sim::programs_search_test
