// The instructions that a whole warp executes together: their results against an H100's, and their rules.
#include <fmt/core.h>

#include <cstring>
#include <sstream>

#include "sim/program/program_target.hpp"
#include "sim/targets/ptx/single_launch.hpp"
#include "tests/sim/ptx/matrix_cases.hpp"
#include "tests/support.hpp"

namespace gridlock::sim::matrix_test {
namespace {

using namespace testing_support;
using testing::Each;
using testing::HasSubstr;
using testing::Optional;

struct Ran : Report {
  std::vector<std::uint32_t> words;
};

Ran run_ptx(const std::string& ptx, const Launch& launch, const std::vector<std::uint64_t>& input, std::size_t words,
            const Options& options) {
  const Buffer<std::uint64_t> in("in", input);
  const Buffer<std::uint32_t> out("out", words);
  std::vector<std::uint32_t> output(words);
  const auto execute = [&](const RunRequest& request) {
    return run_in_process(request, {.output = nullptr}, [&](VirtualDevice& device) {
      const KernelId kernel = device.find_kernel(device.load(ptx, "k.ptx"), "kernel").value_or(KernelId{});
      const auto buffers =
          launch_and_wait(device, kernel, launch, {{in.handle(), out.handle()}, {{.buffer = 0}, {.buffer = 1}}});
      if (request.place.index == 0) std::memcpy(output.data(), read_back(device, buffers[1]).data(), 4 * words);
    });
  };
  const Report report = search_program(execute, options);
  return {{report}, output};
}

/// `body` finds its word of the output in %own, its index in %t, the address of 4 KB of shared memory in %tile and of
/// its own 16 bytes there in %row, and a descriptor of that memory in %tiles. %d0 to %d3 are zero.
Ran run(const std::string& body, unsigned threads, const std::string& directives = "",
        const Options& options = {.schedules = 10}, const std::string& trailer = "") {
  const std::string ptx = fmt::format(R"(.version 8.0
.target sm_90a
.address_size 64
.entry kernel(.param .u64 in, .param .u64 out) {} {{
.reg .pred %p; .reg .b16 %h<2>; .reg .b32 %t, %tile, %row, %r, %a<4>, %d<4>, %e<4>; .reg .b64 %out, %own, %tiles;
.shared .align 1024 .b8 tile[4096];
ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mad.wide.u32 %own, %t, 4, %out; mov.u32 %tile, tile;
mad.lo.u32 %row, %t, 16, %tile; bfe.u32 %r, %tile, 4, 14; cvt.u64.u32 %tiles, %r; or.b64 %tiles, %tiles, 0x1000080000;
mov.b32 %d0, 0; mov.b32 %d1, 0; mov.b32 %d2, 0; mov.b32 %d3, 0;
{}
}}
{})",
                                      directives, body, trailer);
  return run_ptx(ptx, {.block = threads}, {0}, std::max(threads, 256U), options);
}

/// Each thread fills its 16 bytes with halves of value 1.
const std::string kFill = "mov.b32 %r, 0x3c003c00; st.shared.v4.b32 [%row], {%r, %r, %r, %r};\n";
const std::string kLoadRows = "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%a0, %a1, %a2, %a3}, [%row];\n";
const std::string kStore = "st.global.b32 [%own], %d0;\n";

const std::string kFilled = kFill + "fence.proxy.async; bar.sync 0;\n";
const std::string kFence = "wgmma.fence.sync.aligned;\n";
const std::string kCommit = "wgmma.commit_group.sync.aligned;\n";

std::string wait(unsigned groups_left = 0) {
  return fmt::format("wgmma.wait_group.sync.aligned {};\n", groups_left);
}

/// Each adds 16 to every accumulator.
std::string wgmma(char sums = 'd') {
  return fmt::format(
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%{0}0, %{0}1, %{0}2, %{0}3}}, %tiles, %tiles, 1, 1, 1, 0, "
      "0;\n",
      sums);
}

const std::string kWgmmaOfRegisters =
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%d0, %d1, %d2, %d3}, {%a0, %a1, %a2, %a3}, %tiles, 1, 1, 1, "
    "0;\n";

std::string copy(char target, char source) {
  return fmt::format("mov.b32 %{0}0, %{1}0; mov.b32 %{0}1, %{1}1; mov.b32 %{0}2, %{1}2; mov.b32 %{0}3, %{1}3;\n",
                     target, source);
}

Ran run_warpgroup(const std::string& body) {
  return run(kFilled + body, 128);
}

TEST(Matrix, EveryFormGivesTheBitsThatAnH100Gave) {
  std::istringstream recording(read_file(GRIDLOCK_SOURCE_DIR "/tests/data/matrix.h100.txt"));
  std::string line;
  std::getline(recording, line);
  ASSERT_THAT(line, testing::StartsWith("format 1, NVIDIA H100"));
  for (const matrix_cases::Case& each : matrix_cases::all_cases()) {
    const Ran ran = run_ptx(each.ptx(), {.grid = matrix_cases::kBlocks, .block = each.threads}, input_of(each),
                            matrix_cases::kBlocks * each.output_bytes / 4, {.schedules = 1});
    std::getline(recording, line);
    EXPECT_THAT(ran, IsSpotless()) << each.name;
    EXPECT_EQ(summary_of(each, ran.words), line);
  }
}

TEST(Matrix, RowsThatOtherLanesWroteNeedABarrier) {
  EXPECT_THAT(run(kFill + "bar.warp.sync -1;" + kLoadRows, 32), IsSpotless());
  EXPECT_EQ(run(kFill + kLoadRows, 32).findings.at(0).kind, FindingClass::race);
  const std::string store_rows = "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%row], {%t, %t, %t, %t};\n";
  const std::string read_other_warp = "xor.b32 %r, %row, 512; ld.shared.b32 %r, [%r];";
  EXPECT_THAT(run(store_rows + kLoadRows + "bar.sync 0;" + read_other_warp, 64), IsSpotless());
  EXPECT_THAT(run(store_rows + "bar.warp.sync -1;" + read_other_warp, 64), FindsOnly("missing-barrier"));
}

TEST(Matrix, LanesThatTookDifferentWaysGatherFirst) {
  const Ran ran = run(R"(and.b32 %r, %t, 1; setp.eq.u32 %p, %r, 0; @%p bra met; atom.global.add.u32 %r, [%out+512], 1;
    met: mul.lo.u32 %r, %t, 0x10001; movmatrix.sync.aligned.m8n8.trans.b16 %d0, %r;)" +
                          kStore,
                      32, "", {.schedules = 30});
  EXPECT_THAT(ran, IsSpotless());
  EXPECT_EQ(ran.words[1], 0x000c0008U);
}

TEST(Matrix, EveryLaneMustTakePart) {
  const std::string transpose = "movmatrix.sync.aligned.m8n8.trans.b16 %d0, %t;";
  EXPECT_THAT(run(transpose, 20), FindsOnly("warp-incomplete"));
  EXPECT_THAT(run("setp.lt.u32 %p, %t, 16; @%p " + transpose, 32), FindsOnly("warp-incomplete"));
}

TEST(Matrix, AddressesAreChecked) {
  const std::string load = "ldmatrix.sync.aligned.m8n8.x1.b16 {%a0}, ";
  EXPECT_THAT(run(load + "[tile+8];", 32), FindsOnly("misaligned"));
  EXPECT_THAT(run(load + "[tile+4096];", 32), FindsOnly("out-of-bounds"));
  EXPECT_THAT(run(load + "[%out];", 32), FindsOnly("invalid-address"));
  const std::string load_fragment = "wmma.load.c.sync.aligned.row.m16n16k16.f16 {%a0, %a1, %a2, %a3}, ";
  EXPECT_THAT(run(load_fragment + "[%out], 24;", 32), IsSpotless());
  EXPECT_THAT(run(load_fragment + "[%out], 20;", 32), FindsOnly("misaligned"));
  EXPECT_THAT(run(load_fragment + "[%own];", 32), FindsOnly("invalid-address"));
}

TEST(Matrix, OnlyTheLanesThatNameRowsNeedAnAddress) {
  EXPECT_THAT(run("setp.ge.u32 %p, %t, 16; @%p mov.u32 %row, 3; "
                  "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%a0, %a1}, [%row];",
                  32),
              IsSpotless());
}

TEST(Matrix, AnUnwrittenRowSpoilsOnlyItsOwnResults) {
  // Rows 8 to 15 of A are in %a1, and their results in %d2 and %d3.
  const std::string product =
      "setp.lt.u32 %p, %t, 8; @!%p bra filled;" + kFill + "filled: bar.sync 0;" + kLoadRows +
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%d0, %d1, %d2, %d3}, {%a0, %a1}, {%a0},"
      "{%d0, %d1, %d2, %d3};";
  EXPECT_THAT(run(product + kStore, 32), IsSpotless());
  EXPECT_THAT(run(product + "st.global.b32 [%own], %d2;", 32), FindsOnly("uninitialised-read"));

  const std::string first_warp_only = "setp.lt.u32 %p, %t, 32; @!%p bra filled;" + kFill +
                                      "filled: fence.proxy.async; bar.sync 0;" + kFence + wgmma() + kCommit + wait();
  EXPECT_THAT(run(first_warp_only + "@%p " + kStore, 128), IsSpotless());
  EXPECT_THAT(run(first_warp_only + kStore, 128), FindsOnly("uninitialised-read"));
}

TEST(Matrix, WhatIsLackingOrMalformedIsNamed) {
  const std::string sparse = "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16";
  EXPECT_THAT(run(sparse + " {%d0, %d1}, {%t, %t}, {%t, %t}, {%t, %t}, %t, 0;", 32).inconclusive_reason,
              Optional(HasSubstr("`" + sparse + "` is not supported")));
  EXPECT_THAT(run("mma.sync.aligned.m99999999n8k0.row.col.f16.f16.f16.f16 %r;", 32).inconclusive_reason,
              Optional(HasSubstr("is not supported")));
  EXPECT_THAT([] { run("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%a0}, [%row];", 32); },
              is_refused_with("k.ptx:10: "));
  EXPECT_THAT(run("atom.shared.exch.b32 %r, [%row], 0;" + kFence, 32, "", {.exhaustive = true}).inconclusive_reason,
              Optional(HasSubstr("an exhaustive search of a kernel with `wgmma.fence")));
}

TEST(Wgmma, AChainNeedsOneFenceAndOneWait) {
  const Ran ran = run_warpgroup(kFence + wgmma() + wgmma() + kCommit + wgmma() + kCommit + wait() + kStore);
  EXPECT_THAT(ran, IsSpotless());
  EXPECT_THAT(std::span(ran.words).first(128), Each(std::bit_cast<std::uint32_t>(48.0F)));
}

TEST(Wgmma, AnAccumulatorIsInUseUntilAWaitCoversItsGroup) {
  const std::string issued = copy('e', 'd') + kFence + wgmma() + kCommit + wgmma('e');
  const std::string store_other = "st.global.b32 [%own], %e0;";
  EXPECT_THAT(run_warpgroup(issued + kCommit + wait(1) + kStore + wait() + store_other), IsSpotless());
  const std::vector endings{kCommit + wait(1) + store_other, wait() + store_other + kCommit, kCommit + kStore,
                            kCommit + "mov.b32 %d1, 0;", kCommit + "ld.global.b32 %d1, [%own];"};
  for (const std::string& rest : endings) {
    EXPECT_THAT(run_warpgroup(fmt::format("{}{}{}", issued, rest, wait())), FindsOnly("wgmma-register-in-use")) << rest;
  }
}

TEST(Wgmma, TheRegistersOfAAreInUseToo) {
  const std::string issued = kLoadRows + kFence + kWgmmaOfRegisters + kWgmmaOfRegisters + kCommit;
  EXPECT_THAT(run_warpgroup(issued + wait() + kLoadRows), IsSpotless());
  EXPECT_THAT(run_warpgroup(issued + kLoadRows + wait()), FindsOnly("wgmma-register-in-use"));
}

TEST(Wgmma, WhatTritonDoesWithTheRegistersOfAOnlyWarns) {
  const std::string product = kFence + kWgmmaOfRegisters + kCommit;
  EXPECT_THAT(run_warpgroup(kLoadRows + product + "st.global.b32 [%own], %a0;" + wait()),
              WarnsOnly("wgmma-register-in-use"));
  const std::string set_early = kLoadRows + product + wait(1) + kLoadRows;
  EXPECT_THAT(run_warpgroup(set_early + wait() + product + wait()), WarnsOnly("wgmma-register-in-use"));
  std::string too_soon = set_early + product + wait();
  EXPECT_THAT(run_warpgroup(too_soon), FindsOnly("wgmma-register-in-use"));
  std::erase(too_soon, '\n');
  EXPECT_THAT(run_warpgroup(too_soon), FindsOnly("wgmma-register-in-use")) << "on the line of the warning";
}

/// A product from column 20 of a line, and a wait from `column` that leaves it pending.
std::string pipelined_product(const std::string& product, unsigned column) {
  return fmt::format(".loc 1 5 20\n{}{}{}.loc 1 5 {}\n{}.loc 1 6 4\n", kFence, product, kCommit, column, wait(1));
}

Ran run_warpgroup_from(const std::string& file, const std::string& body) {
  return run(kFilled + kLoadRows + body + wait(), 128, "", {.schedules = 2}, fmt::format(".file 1 \"{}\"", file));
}

TEST(Wgmma, AWaitThatTritonChoseIsBlamedOnTheCompiler) {
  const std::string dot = pipelined_product(kWgmmaOfRegisters, 20);
  EXPECT_THAT(run_warpgroup_from("k.py", dot + kStore), WarnsOnly("miscompiled-dot"));
  const Ran overwritten = run_warpgroup_from("k.py", dot + kLoadRows + dot);
  EXPECT_THAT(overwritten.findings, testing::IsEmpty());
  EXPECT_THAT(codes_of(overwritten.warnings), testing::Contains("miscompiled-dot"));
}

TEST(Wgmma, OnlyTritonsDotItselfMayReadItsPartialSums) {
  const std::string issued = ".loc 1 5 20\n" + kFence + wgmma();
  const std::string added = "add.f32 %r, %d0, %d1;\n" + kCommit;
  EXPECT_THAT(run_warpgroup_from("k.py", issued + added), WarnsOnly("wgmma-register-in-use"));
  EXPECT_THAT(run_warpgroup_from("k.py", issued + ".loc 1 5 30\n" + added), FindsOnly("wgmma-register-in-use"));
  EXPECT_THAT(run_warpgroup_from("macro.cu", issued + added), FindsOnly("wgmma-register-in-use"));
}

TEST(Wgmma, AWaitThatTheUserChoseIsNot) {
  for (const auto& [file, dot] : {std::pair("k.py", pipelined_product(kWgmmaOfRegisters, 8)),
                                  std::pair("macro.cu", pipelined_product(kWgmmaOfRegisters, 20))}) {
    EXPECT_THAT(run_warpgroup_from(file, dot + kStore), FindsOnly("wgmma-register-in-use")) << file;
    EXPECT_THAT(run_warpgroup_from(file, fmt::format("{0}{1}{0}", dot, kLoadRows)), FindsOnly("wgmma-register-in-use"))
        << file;
  }
  EXPECT_THAT(run_warpgroup_from("k.py", pipelined_product(wgmma(), 20) + kStore), FindsOnly("wgmma-register-in-use"));
}

TEST(Wgmma, ACopyOfARegisterIsInUseLikeTheOriginal) {
  const std::string copied = kFence + wgmma() + copy('e', 'd') + wgmma('e') + kCommit + copy('d', 'e') +
                             "mov.b32 %e0, 0; mov.b32 {%h0, %h1}, %d0; mov.b32 %d0, {%h0, %h1};\n";
  EXPECT_THAT(run_warpgroup(copied + wait() + kStore), IsSpotless());
  EXPECT_THAT(run_warpgroup(copied + kStore + wait()), FindsOnly("wgmma-register-in-use"));
}

TEST(Wgmma, AFenceMustFollowEveryOtherAccess) {
  const std::string product = wgmma() + kCommit + wait();
  const std::string scale = "add.f32 %d0, %d0, %d0;\n";
  EXPECT_THAT(run_warpgroup(kFence + product + scale + kFence + product), IsSpotless());
  const std::vector bodies{product, kFence + scale + product, kFence + product + kStore + "mov.b32 %d0, 0;\n" + product,
                           kFence + kLoadRows + kWgmmaOfRegisters + kCommit + wait()};
  for (const std::string& body : bodies) {
    EXPECT_THAT(run_warpgroup(body), FindsOnly("wgmma-without-fence")) << body;
  }
}

TEST(Wgmma, ACompilerMayZeroAndConvertAfterTheFence) {
  const std::string convert = "cvt.rn.f16x2.f32 %a0, %t, %t; mov.b32 %a1, %a0; mov.b32 %a2, 0; mov.b32 %a3, 0;\n";
  const std::string product = kWgmmaOfRegisters + kCommit + "st.global.b32 [%own], %a3;" + wait();
  EXPECT_THAT(run_warpgroup(kFence + "mov.b32 %d0, 0;" + convert + product), IsSpotless());
  EXPECT_THAT(run_warpgroup(kFence + convert + product + convert + product), FindsOnly("wgmma-without-fence"));
}

TEST(Wgmma, AMisuseOfRegistersInADebugBuildIsInconclusive) {
  const std::string ptx = R"(.version 8.0 .target sm_90a, debug .entry kernel(.param .u64 in, .param .u64 out) {
    .reg .b32 %d<4>; .reg .b64 %tiles;)" +
                          wgmma() + "}";
  EXPECT_THAT(run_ptx(ptx, {.block = 128}, {0}, 1, {}).inconclusive_reason, Optional(HasSubstr("compiled with -G")));
}

TEST(Wgmma, ADescriptorIsTheSameInEveryLaneAndStaysInItsVariable) {
  const std::string product = kFence + wgmma() + kCommit + wait();
  EXPECT_THAT(run_warpgroup("add.u64 %tiles, %tiles, %own;" + product), FindsOnly("wgmma-descriptor-invalid"));
  EXPECT_THAT(run_warpgroup("add.u64 %tiles, %tiles, 130;" + product), FindsOnly("out-of-bounds"));
}

TEST(Elect, PicksTheLowestLiveLaneOfItsMaskAlsoInASearch) {
  const Ran ran = run(R"(setp.eq.u32 %p, %t, 0; @%p ret; elect.sync %d0|%p, 7;
    @%p red.global.add.u32 [%out], %t; @%p add.u32 %d0, %d0, 100;)" +
                          kStore,
                      3, "", {.exhaustive = true});
  EXPECT_THAT(std::span(ran.words).first(3), testing::ElementsAre(1, 101, 1));
  EXPECT_TRUE(ran.proved);
}

TEST(Setmaxnreg, WaitsForWhatTheDirectivesLeave) {
  const auto asking_for = [](unsigned count, const std::string& directives) {
    return run(fmt::format("setp.lt.u32 %p, %t, 128; @%p setmaxnreg.dec.sync.aligned.u32 40;\n"
                           "@!%p setmaxnreg.inc.sync.aligned.u32 {};\nbar.sync 0;",
                           count),
               384, directives);
  };
  for (const char* directives : {".maxnreg 168", ".maxntid 384 .minnctapersm 1"}) {
    EXPECT_THAT(asking_for(232, directives), IsSpotless());
    EXPECT_THAT(asking_for(240, directives), FindsOnly("registers-never-freed"));
  }
  EXPECT_THAT(asking_for(240, ".maxntid 384"), IsSpotless());
  EXPECT_THAT(asking_for(104, ".maxnreg 168"), IsSpotless());
}

}  // namespace
}  // namespace gridlock::sim::matrix_test
