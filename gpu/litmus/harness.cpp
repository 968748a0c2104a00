#include "gpu/litmus/harness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gpu/litmus/translate.hpp"

namespace gridlock::gpu {
namespace {

using axiomatic::Program;

constexpr unsigned kMostPolls = 1U << 14;

// Reads the members of HarnessSettings, in their order.
constexpr const char* kKernelStart = R"(
.visible .entry {name}(.param .align 8 .b8 settings[{bytes}]) {bounds}
{{
  .reg .pred %p, %is_late;
  .reg .b32 %instances, %teams, %rounds, %shuffle, %scatter, %delay_mask, %stress_steps, %warms_cache;
  .reg .b32 %a, %b, %random, %count, %id, %instance, %lane, %warp, %cta, %group, %seat, %round;
  .reg .b64 %locations, %results, %meeting, %scratch, %zero, %at, %row, %value, %sink, %turns, %negated;
  .reg .b64 %location<{locations}>, %register<{registers}>;
  ld.param.u64 %locations, [settings];
  ld.param.u64 %results, [settings+8];
  ld.param.u64 %meeting, [settings+16];
  ld.param.u64 %scratch, [settings+24];
  ld.param.u64 %zero, [settings+32];
  ld.param.v2.u32 {{%instances, %teams}}, [settings+40];
  ld.param.v2.u32 {{%rounds, %shuffle}}, [settings+48];
  ld.param.v2.u32 {{%scatter, %delay_mask}}, [settings+56];
  ld.param.v2.u32 {{%stress_steps, %warms_cache}}, [settings+64];
  mov.u32 %a, %ctaid.x;
  mov.u32 %b, %ntid.x;
  mov.u32 %id, %tid.x;
  mad.lo.u32 %id, %a, %b, %id;
)";

constexpr const char* kTakeOneInstance = R"(
  mov.u32 %instance, %id;
  setp.ge.u32 %p, %instance, %instances;
  @%p ret;
)";

// An odd factor permutes the instances, so no two share a sector.
constexpr const char* kFindLocation = R"(
  mad.lo.u32 %a, %scatter, {even}, 1;
  mul.lo.u32 %a, %a, %instance;
  and.b32 %a, %a, {mask};
  add.u32 %a, %a, {first};
  mad.wide.u32 %location{index}, %a, {bytes}, %locations;
)";

constexpr const char* kNextRandom = R"(
  mad.lo.u32 %random, %random, 0x9e3779b1, %shuffle;
  shr.u32 %a, %random, 15;
  xor.b32 %random, %random, %a;
  mad.lo.u32 %random, %random, 0x85ebca6b, 1;
  shr.u32 %a, %random, 13;
  xor.b32 %random, %random, %a;
)";

constexpr const char* kTakeSeat = R"(
  mov.u32 %lane, %laneid;
  mov.u32 %warp, %tid.x;
  div.u32 %warp, %warp, 32;
  setp.ge.u32 %p, %warp, {test_warps};
  @%p bra STRESS;
  add.u32 %warp, %warp, %shuffle;
  rem.u32 %warp, %warp, {test_warps};
  mov.u32 %a, %ctaid.x;
  div.u32 %cta, %a, %teams;
  add.u32 %cta, %cta, %shuffle;
  rem.u32 %cta, %cta, {ctas};
  mad.lo.u32 %a, %cta, %shuffle, %a;
  rem.u32 %a, %a, %teams;
  div.u32 %group, %warp, {widest_cta};
  mad.lo.u32 %group, %a, {groups}, %group;
  rem.u32 %seat, %warp, {widest_cta};
  mad.lo.u32 %seat, %cta, {widest_cta}, %seat;
  mad.wide.u32 %meeting, %group, {meeting_bytes}, %meeting;
  div.u32 %random, %id, 32;
  mov.u32 %round, 0;
  mov.b64 %sink, 0;
)";

constexpr const char* kStartRound = R"(
ROUND:
  mul.lo.u32 %a, %teams, {groups};
  mad.lo.u32 %a, %a, %round, %group;
  mad.lo.u32 %instance, %a, 32, %lane;
  add.u32 %round, %round, 1;
)";

constexpr const char* kWarmCache = R"(
  setp.ne.u32 %p, %warms_cache, 0;
  mov.b64 %value, 0;
  @%p ld.weak.global.b64 %value, [%location{}+8];
  xor.b64 %sink, %sink, %value;
)";

// Every warp of the block's groups arrives, as each has the same rounds and all of its loops are bounded.
constexpr const char* kMeetInBlock = R"(
  barrier.sync 1, {threads};
  mov.pred %is_late, 0;
)";

constexpr const char* kMeetAcrossBlocks = R"(
  bar.warp.sync 0xffffffff;
  setp.eq.u32 %p, %lane, 0;
  @%p red.relaxed.gpu.global.add.u32 [%meeting], 1;
  mul.lo.u32 %b, %round, {warps};
  mov.u32 %count, 0;
POLL:
  ld.relaxed.gpu.global.u32 %a, [%meeting];
  add.u32 %count, %count, 1;
  setp.lt.u32 %is_late, %a, %b;
  setp.lt.and.u32 %p, %count, {most_polls}, %is_late;
  @%p bra POLL;
  bar.warp.sync 0xffffffff;
)";

constexpr const char* kIdle = R"(
  and.b32 %count, %random, %delay_mask;
  mov.u32 %b, %clock;
IDLE:
  mov.u32 %a, %clock;
  sub.u32 %a, %a, %b;
  setp.lt.u32 %p, %a, %count;
  @%p bra IDLE;
  setp.ge.u32 %p, %instance, %instances;
  @%p bra NEXT_ROUND;
)";

constexpr const char* kEndRound = R"(
NEXT_ROUND:
  setp.lt.u32 %p, %round, %rounds;
  @%p bra ROUND;
  and.b32 %a, %id, {last_word};
  mad.wide.u32 %at, %a, 8, %scratch;
  st.relaxed.gpu.global.b64 [%at], %sink;
  ret;
)";

constexpr const char* kStress = R"(
STRESS:
  mov.u32 %random, %id;
  mov.u32 %count, 0;
STRESS_STEP:
  setp.ge.u32 %p, %count, %stress_steps;
  @%p ret;
  add.u32 %count, %count, 1;
  {next_random}
  and.b32 %a, %random, {last_word};
  mad.wide.u32 %at, %a, 8, %scratch;
  ld.relaxed.gpu.global.b64 %value, [%at];
  {next_random}
  and.b32 %a, %random, {last_word};
  mad.wide.u32 %at, %a, 8, %scratch;
  st.relaxed.gpu.global.b64 [%at], %value;
  bra STRESS_STEP;
)";

class HarnessWriter {
 public:
  explicit HarnessWriter(const Program& program) : program_(program), shape_(program) {}

  std::string write() {
    add_prepare();
    add_run();
    add_collect();
    return std::move(text_);
  }

 private:
  void add_prepare() {
    start_kernel("prepare", "");
    text_ += kTakeOneInstance;
    find_locations();
    for (std::size_t index = 0; index < program_.locations.size(); ++index) {
      text_ += fmt::format("  st.global.b64 [%location{}], {:#x};\n", index,
                           static_cast<std::uint64_t>(program_.locations[index].initial));
    }
    text_ += "}\n";
  }

  void add_collect() {
    start_kernel("collect", "");
    text_ += kTakeOneInstance;
    find_locations();
    const std::size_t first_column = shape_.columns - program_.locations.size();
    for (std::size_t index = 0; index < program_.locations.size(); ++index) {
      text_ += fmt::format("  ld.global.b64 %value, [%location{}];\n", index);
      store_result(first_column + index, "%value");
    }
    text_ += "}\n";
  }

  void add_run() {
    using fmt::arg;
    constexpr std::size_t kLastWord = (kScratchBytes / sizeof(std::uint64_t)) - 1;
    start_kernel("run", fmt::format(".maxntid {} .minnctapersm 2", shape_.block_threads()));
    text_ += fmt::format(kTakeSeat, arg("test_warps", shape_.test_warps()), arg("ctas", shape_.ctas),
                         arg("widest_cta", shape_.widest_cta), arg("groups", shape_.groups),
                         arg("meeting_bytes", kMeetingBytes));
    branch_by_seat([](std::size_t) { return "ROUND"; });
    text_ += "  ret;\n";
    text_ += fmt::format(kStartRound, arg("groups", shape_.groups));
    find_locations();
    for (std::size_t index = 0; index < program_.locations.size(); ++index) {
      text_ += fmt::format(kWarmCache, index);
    }
    text_ += kNextRandom;
    text_ += shape_.ctas == 1
                 ? fmt::format(kMeetInBlock, arg("threads", shape_.test_warps() * kWarpLanes))
                 : fmt::format(kMeetAcrossBlocks, arg("warps", program_.threads.size()), arg("most_polls", kMostPolls));
    text_ += kIdle;
    add_threads();
    text_ += fmt::format(kEndRound, arg("last_word", kLastWord));
    text_ += fmt::format(kStress, arg("next_random", kNextRandom), arg("last_word", kLastWord));
    text_ += "}\n";
  }

  void add_threads() {
    branch_by_seat([](std::size_t thread) { return fmt::format("P{}", thread); });
    std::size_t column = program_.threads.size();
    for (std::size_t thread = 0; thread < program_.threads.size(); ++thread) {
      text_ += fmt::format("P{}:\n{}", thread, thread_as_ptx(program_, thread));
      text_ += fmt::format("  @%is_late mov.b64 %turns, {};\n", kMostTurns + 1);
      store_result(thread, "%turns");
      for (std::size_t index = 0; index < program_.threads[thread].registers.size(); ++index) {
        store_result(column++, fmt::format("%register{}", index));
      }
      text_ += "  bra NEXT_ROUND;\n";
    }
  }

  void branch_by_seat(const auto& label_of_thread) {
    for (std::size_t thread = 0; thread < program_.threads.size(); ++thread) {
      text_ +=
          fmt::format("  setp.eq.u32 %p, %seat, {};\n  @%p bra {};\n", shape_.seats[thread], label_of_thread(thread));
    }
  }

  void start_kernel(const char* name, const std::string& bounds) {
    using fmt::arg;
    text_ += fmt::format(kKernelStart, arg("name", name), arg("bytes", sizeof(HarnessSettings)), arg("bounds", bounds),
                         arg("locations", program_.locations.size() + 1), arg("registers", shape_.columns));
  }

  void find_locations() {
    using fmt::arg;
    for (std::size_t index = 0; index < program_.locations.size(); ++index) {
      text_ += fmt::format(kFindLocation, arg("even", 2 * (index + 1)), arg("mask", kMostInstances - 1),
                           arg("first", index * kMostInstances), arg("index", index), arg("bytes", kLocationBytes));
    }
    text_ += "  mad.wide.u32 %row, %instance, 8, %results;\n";
  }

  void store_result(std::size_t column, const std::string& value) {
    text_ += fmt::format("  add.u64 %at, %row, {};\n  st.global.b64 [%at], {};\n",
                         column * kMostInstances * sizeof(axiomatic::Value), value);
  }

  const Program& program_;
  HarnessShape shape_;
  std::string text_ = ".version 7.0\n.target sm_80\n.address_size 64\n";
};

}  // namespace

HarnessShape::HarnessShape(const Program& program)
    : seats(program.threads.size()), columns(program.threads.size() + program.locations.size()) {
  std::map<unsigned, std::vector<std::size_t>> members;
  for (std::size_t thread = 0; thread < program.threads.size(); ++thread) {
    std::vector<std::size_t>& neighbours = members[program.threads[thread].cta];
    neighbours.push_back(thread);
    widest_cta = std::max(widest_cta, static_cast<std::uint32_t>(neighbours.size()));
    columns += program.threads[thread].registers.size();
  }
  for (const auto& [cta, threads] : members) {
    for (std::uint32_t rank = 0; rank < threads.size(); ++rank) {
      seats[threads[rank]] = (ctas * widest_cta) + rank;
    }
    ++ctas;
  }
  constexpr std::uint32_t kUsualTestWarps = 4;
  groups = std::max(kUsualTestWarps / widest_cta, 1U);
}

std::string harness_ptx(const Program& program) {
  return HarnessWriter(program).write();
}

}  // namespace gridlock::gpu
