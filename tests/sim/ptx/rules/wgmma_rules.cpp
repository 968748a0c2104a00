// PTX ISA, "Warpgroup", "wgmma.fence", "wgmma.commit_group", "wgmma.wait_group" and "setmaxnreg".
#include <array>

#include "tests/sim/ptx/rules/rules.hpp"

namespace gridlock::sim::rules {

std::span<const Rule> wgmma_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"AllFourWarpsTakePart", "warpgroup-divergent|warpgroup-never-completes", "",
       "OPERANDS setp.ge.u32 %p, %t, <<128|96>>; @%p ret; MULTIPLY_ALL", kWarpgroup},
      {"AWarpThatIsElsewhereIsAwaited", "warpgroup-never-completes", "threads 96-127",
       "OPERANDS setp.lt.u32 %p, %t, <<128|96>>; { @!%p bra skip; MULTIPLY_ALL END bar.sync 0;", kWarpgroup},
      {"TheFirstWarpIsAMultipleOfFour",
       "warpgroup-divergent|warpgroup-never-completes|warp-incomplete",
       "",
       "OPERANDS sub.u32 %r, %t, <<128|32>>; setp.ge.u32 %p, %r, 128; @%p ret; MULTIPLY_ALL",
       {.block = 256}},
      {"AllFourWarpsRunOneInstruction", "warpgroup-divergent", "",
       "OPERANDS setp.lt.u32 %p, %t, <<128|64>>; WGMMA_FENCE @%p MULTIPLY @!%p MULTIPLY WGMMA_COMMIT WGMMA_WAIT 0;",
       kWarpgroup},
      {"EveryLaneTakesPart", "warp-incomplete", "", "OPERANDS <<|@%t32 ret;>> MULTIPLY_ALL", kWarpgroup},
      {"ItsWaitIsNoBarrier", "missing-barrier", "",
       "OPERANDS @%t0 st.shared.u32 [word], 1; MULTIPLY_ALL <<bar.sync 0;|>> @%t32 ld.shared.u32 %r, [word];",
       kWarpgroup},

      {"ItReadsUntilAWait", "wgmma-not-awaited", "",
       "OPERANDS WGMMA_FENCE MULTIPLY WGMMA_COMMIT <<WGMMA_WAIT 0;|>> bar.sync 0; @%t0 WRITE WGMMA_WAIT 0;",
       kWarpgroup},
      {"AWaitLeavesTheNewestGroupsPending", "wgmma-not-awaited", "leave no group pending",
       "OPERANDS WGMMA_FENCE MULTIPLY WGMMA_COMMIT WGMMA_WAIT <<0|1>>; bar.sync 0; @%t0 WRITE WGMMA_WAIT 0;",
       kWarpgroup},
      {"EmptyGroupsCount", "wgmma-not-awaited", "",
       "OPERANDS WGMMA_FENCE MULTIPLY WGMMA_COMMIT <<WGMMA_COMMIT|>> WGMMA_WAIT 1; bar.sync 0; @%t0 WRITE "
       "WGMMA_WAIT 0;",
       kWarpgroup},
      {"WhatIsUncommittedIsNotAwaited", "wgmma-not-awaited", "move the commit",
       "OPERANDS WGMMA_FENCE MULTIPLY <<WGMMA_COMMIT WGMMA_WAIT 0;|WGMMA_WAIT 0; WGMMA_COMMIT>> bar.sync 0; "
       "@%t0 WRITE WGMMA_WAIT 0;",
       kWarpgroup},
      {"ItsGroupsAreItsOwn", "wgmma-not-awaited", "another kind of group",
       "OPERANDS WGMMA_FENCE MULTIPLY WGMMA_COMMIT <<WGMMA_WAIT 0;|BULK_WAIT>> bar.sync 0; @%t0 WRITE WGMMA_WAIT 0;",
       kWarpgroup},
      {"AStageIsHandedBackAfterTheWait", "wgmma-not-awaited", "move the wait",
       "@%t0 mbarrier.init.shared.b64 [full], 1; @%t0 mbarrier.init.shared.b64 [empty], 128; OPERANDS "
       "IF_NOT_T128 WGMMA_FENCE MULTIPLY WGMMA_COMMIT <<WGMMA_WAIT 0; HAND_BACK|HAND_BACK WGMMA_WAIT 0;>> END "
       "IF_T128 WAIT_EMPTY EXPECT 16; LOAD WAIT_FULL END",
       kWarpgroupAndLoader},
      {"OneThreadMayHandBackForItsWarpgroup", "warning:sibling-wgmma", "",
       "INIT OPERANDS IF_NOT_T128 MULTIPLY_ALL <<bar.sync 1, 128;|>> @%t0 HAND_BACK END "
       "IF_T128 WAIT_EMPTY EXPECT 16; LOAD_TO [tile+2048], [%global], 16, [full]; WAIT_FULL END",
       kWarpgroupAndLoader},
      {"ButNotOverwriteTheOperandsItself", "missing-barrier", "its own warp only",
       "OPERANDS MULTIPLY_ALL <<bar.sync 0;|>> @%t0 st.shared.u32 [tile+2048], 1;", kWarpgroup},
      {"ButNotForAnotherWarpgroup",
       "stage-reused|missing-barrier",
       "",
       "INIT OPERANDS setp.eq.u32 %t128, %t, 256; IF_NOT_T128 MULTIPLY_ALL <<bar.sync 1, 256;|>> @%t0 HAND_BACK END "
       "IF_T128 WAIT_EMPTY EXPECT 16; LOAD_TO [tile+2048], [%global], 16, [full]; WAIT_FULL END",
       {.block = 257}},
      {"ItWaitsForItsOperandsToLand", "copy-not-awaited", "",
       "INIT DESCRIBE IF_T0 EXPECT 4096; LOAD_TO [tile], [%global], 4096, [full]; END <<WAIT_FULL|bar.sync 0;>> "
       "MULTIPLY_ALL WAIT_FULL",
       kWarpgroup},

      {"ItOwnsItsAccumulatorUntilAWait", "wgmma-register-in-use", "",
       "OPERANDS WGMMA_FENCE MULTIPLY WGMMA_COMMIT <<WGMMA_WAIT 0;|>> @%t0 st.global.f32 [%global], %f0; WGMMA_WAIT 0;",
       kWarpgroup},
      {"ItOwnsItsRegistersOfAUntilAWait", "wgmma-register-in-use", "",
       "OPERANDS mov.b32 %x0, 0; mov.b32 %x1, 0; mov.b32 %x2, 0; mov.b32 %x3, 0; WGMMA_FENCE "
       "WGMMA {%f0,%f1,%f2,%f3}, {%x0,%x1,%x2,%x3}, %b, 1, 1, 1, 0; WGMMA_COMMIT <<WGMMA_WAIT 0;|>> "
       "ld.global.u32 %x0, [%global]; WGMMA_WAIT 0; @%t0 st.global.u32 [%global+4], %x0;",
       kWarpgroup},
      {"AFencePrecedesTheFirst", "wgmma-without-fence", "",
       "OPERANDS <<WGMMA_FENCE|>> MULTIPLY WGMMA_COMMIT WGMMA_WAIT 0;", kWarpgroup},
      {"AFenceFollowsAnAccessToItsRegisters", "wgmma-without-fence", "",
       "OPERANDS MULTIPLY_ALL add.f32 %f0, %f0, %f1; <<WGMMA_FENCE|>> MULTIPLY WGMMA_COMMIT WGMMA_WAIT 0;", kWarpgroup},
      {"OneAccumulatorChainsAtOneShapeOnly", "wgmma-without-fence|wgmma-register-in-use", "",
       "OPERANDS mov.f32 %f4, 0.0; mov.f32 %f5, 0.0; mov.f32 %f6, 0.0; mov.f32 %f7, 0.0; WGMMA_FENCE MULTIPLY "
       "<<MULTIPLY|wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%f0,%f1,%f2,%f3,%f4,%f5,%f6,%f7}, %a, %b, 1, 1, "
       "1, 0, 0;>> WGMMA_COMMIT WGMMA_WAIT 0;",
       kWarpgroup},

      {"OrdinaryStoresNeedTheProxyFence", "missing-proxy-fence", "wgmma",
       "DESCRIBE FILL <<PROXY_FENCE|WGMMA_FENCE>> bar.sync 0; MULTIPLY_ALL", kWarpgroup},
      {"StmatrixNeedsTheProxyFence", "missing-proxy-fence", "",
       "OPERANDS stmatrix.sync.aligned.m8n8.x4.shared.b16 [%own], {%t,%t,%t,%t}; <<PROXY_FENCE|>> bar.sync 0; "
       "MULTIPLY_ALL",
       kWarpgroup},
      {"AfterCpAsyncTheProxyFenceIsAWarning", "warning:cp-async-without-proxy-fence", "",
       "DESCRIBE cp.async.cg.shared.global [%own], [%global], 16; cp.async.cg.shared.global [%own+2048], [%global], "
       "16; WAIT_ALL <<PROXY_FENCE|>> bar.sync 0; MULTIPLY_ALL",
       kWarpgroup},
      {"CpAsyncMustStillBeAwaited", "copy-not-awaited", "",
       "DESCRIBE cp.async.cg.shared.global [%own], [%global], 16; cp.async.cg.shared.global [%own+2048], [%global], "
       "16; <<WAIT_ALL|COMMIT>> PROXY_FENCE bar.sync 0; MULTIPLY_ALL WAIT_ALL",
       kWarpgroup},

      {"ADecreaseDoesNotRaiseTheRegisters", "register-count-invalid", "",
       "setmaxnreg.dec.sync.aligned.u32 24; bar.sync 0; setmaxnreg.<<inc|dec>>.sync.aligned.u32 32;", kWarpgroup},
      {"AnExitFreesNoRegisters",
       "registers-never-freed",
       "",
       "setp.lt.u32 %p, %t, 128; @%p setmaxnreg.dec.sync.aligned.u32 <<24|56>>; @%p ret; "
       "setmaxnreg.inc.sync.aligned.u32 104;",
       {.block = 256, .registers = 64}},
      {"AnIncreaseWaitsForRegistersToBeFreed",
       "registers-never-freed",
       "",
       "setp.lt.u32 %p, %t, 128; @%p setmaxnreg.dec.sync.aligned.u32 24; "
       "@!%p setmaxnreg.inc.sync.aligned.u32 <<104|256>>; bar.sync 0;",
       {.block = 256, .registers = 64}},
  });
  return kRules;
}

}  // namespace gridlock::sim::rules
