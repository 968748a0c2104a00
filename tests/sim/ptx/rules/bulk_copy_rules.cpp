// PTX ISA, "Bulk copy", "Tensor copy", "Async Proxy" and "griddepcontrol".
#include <array>

#include "tests/sim/ptx/rules/rules.hpp"

namespace gridlock::sim::rules {

std::span<const Rule> bulk_copy_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"SizesAreMultiplesOf16", "copy-operands", "",
       "INIT mov.u32 %r, <<32|24>>; EXPECT %r; LOAD_TO [tile], [%global], %r, [full]; WAIT_FULL"},
      {"TheSharedAddressIsAligned", "misaligned", "",
       "INIT EXPECT 16; LOAD_TO [tile+<<16|8>>], [%global], 16, [full]; WAIT_FULL"},
      {"TheGlobalAddressIsAligned", "misaligned", "",
       "INIT EXPECT 16; LOAD_TO [tile], [%global+<<16|8>>], 16, [full]; WAIT_FULL"},
      {"ALoadCompletesOnItsMbarrier", "copy-not-awaited", "phase 0 of `full`",
       "INIT EXPECT 16; LOAD <<WAIT_FULL|>> READ WAIT_FULL"},
      {"ALoadJoinsNoGroup", "copy-not-awaited", "", "INIT EXPECT 16; LOAD <<WAIT_FULL|BULK_WAIT>> READ WAIT_FULL"},
      {"TheWaitMustNameTheLoadsPhase", "wrong-phase|mbarrier-missing-arrivals", "parity 1",
       "INIT EXPECT 16; LOAD <<WAIT_FULL|WAIT_FULL_1>> READ WAIT_FULL"},
      {"TheWaitMustNameTheLoadsMbarrier", "copy-not-awaited", "`full`",
       "INIT EXPECT 16; LOAD HAND_BACK <<WAIT_FULL|WAIT_EMPTY>> READ WAIT_FULL"},
      {"BytesThatAreNotExpectedDoNotHoldThePhase", "wrong-phase|mbarrier-missing-bytes", "expected 16 bytes",
       "INIT EXPECT <<32|16>>; LOAD LOAD_TO [tile+16], [%global], 16, [full]; WAIT_FULL READ "
       "ld.shared.u32 %r, [tile+16];"},
      {"EveryExpectedByteMustCome", "mbarrier-missing-bytes", "32 bytes were expected, and 16 were transferred",
       "INIT EXPECT <<16|32>>; LOAD WAIT_FULL"},
      {"BytesMayComeBeforeTheyAreExpected", "mbarrier-missing-bytes|wrong-phase", "",
       "INIT LOAD <<EXPECT 16;|mbarrier.arrive.shared.b64 _, [full];>> WAIT_FULL READ"},
      {"ARelaxedWaitAcquiresNoLoad", "missing-acquire", "",
       "INIT EXPECT 16; LOAD POLL mbarrier.try_wait.parity.<<acquire|relaxed>>.cta.shared.b64 %p, [full], 0; AGAIN "
       "READ"},
      {"AWaitThatFailsSeesNothing", "copy-not-awaited", "until it returns true",
       "INIT LOAD <<EXPECT 16; WAIT_FULL|mbarrier.test_wait.parity.shared.b64 %p, [full], 0;>> READ <<|EXPECT 16; "
       "WAIT_FULL>>"},
      {"ALoadCompletesOnTheMbarrierThatExpectsIt", "mbarrier-missing-bytes", "on the mbarrier that expects its bytes",
       "INIT EXPECT 16; LOAD_TO [tile], [%global], 16, [<<full|empty>>]; WAIT_FULL"},
      {"OneThreadIssuesALoad",
       "copy-not-awaited",
       "let one thread issue it",
       "INIT @%t0 EXPECT <<16|32>>; <<@%t0|>> LOAD WAIT_FULL",
       {.block = 2}},
      {"ALoadIsIssuedBeforeItsIssuerArrives", "wrong-phase", "before the arrival",
       "INIT <<|mbarrier.arrive.shared.b64 _, [full];>> mbarrier.expect_tx.shared.b64 [full], 16; LOAD "
       "<<mbarrier.arrive.shared.b64 _, [full];|>> WAIT_FULL READ"},
      {"LanesThatRepeatAStoreGetAWarning",
       "warning:same-value-writes",
       "",
       "@%t0 WRITE PROXY_FENCE bar.sync 0; <<@%t0|>> STORE BULK_WAIT",
       {.block = 3}},
      {"StoresFromTwoBuffersRaceUnlessTheirValuesAreEqual",
       "copy-not-awaited|missing-barrier",
       "",
       "mov.u32 %own, tile; mad.lo.u32 %own, %t, 16, %own; st.shared.v4.u32 [%own], {1,2,3,%t}; PROXY_FENCE "
       "<<@%t0|>> cp.async.bulk.global.shared::cta.bulk_group [%global], [%own], 16; BULK_WAIT",
       {.block = 2}},
      {"EqualStoresFromTwoBuffersGetAWarning",
       "warning:same-value-writes",
       "",
       "mov.u32 %own, tile; mad.lo.u32 %own, %t, 16, %own; st.shared.v4.u32 [%own], {1,2,3,4}; PROXY_FENCE "
       "<<@%t0|>> cp.async.bulk.global.shared::cta.bulk_group [%global], [%own], 16; BULK_WAIT",
       {.block = 2}},
      {"AStoreOfNewValuesRepeatsNothing", "copy-not-awaited", "`.read`",
       "mov.u32 %r, 0; { pass: st.shared.v4.u32 [tile], {%r,%r,%r,%r}; PROXY_FENCE STORE <<BULK_WAIT|BULK_WAIT_READ>> "
       "add.u32 %r, %r, 1; setp.ne.u32 %p, %r, 2; @%p bra pass; }"},
      {"AStoreJoinsABulkGroup", "copy-not-awaited", "another kind of group",
       "WRITE PROXY_FENCE STORE <<BULK_WAIT|WAIT_ALL>> WRITE BULK_WAIT"},
      {"AStoresGroupMayBeLeftPending", "copy-not-awaited", "leave no group pending",
       "WRITE PROXY_FENCE STORE BULK_COMMIT cp.async.bulk.wait_group.read <<0|1>>; WRITE BULK_WAIT"},

      {"CompletionReleasesTheReadOfTheSource", "copy-not-awaited|missing-barrier", "",
       "INIT IF_T0 EXPECT 16; LOAD END IF_T32 <<WAIT_FULL|>> st.global.u32 [%global], 1; END WAIT_FULL", kTwoWarps},
      {"CompletionReleasesTheIssuersEarlierReads", "missing-barrier|early-release", "",
       "INIT @%t32 EXPECT 16; IF_T0 <<ld.global.u32 %r, [%global+64];|>> LOAD <<|ld.global.u32 %r, [%global+64];>> END "
       "WAIT_FULL @%t32 st.global.u32 [%global+64], 1;",
       kTwoWarps},
      {"CompletionReleasesNoOrdinaryWrite", "missing-release", "only its",
       "INIT @%t0 st.shared.u32 [word], 1; <<@%t0|@%t32>> EXPECT 16; @%t0 LOAD WAIT_FULL "
       "@%t32 ld.shared.u32 %r, [word];",
       kTwoWarps},
      {"AWaitForReadsFreesTheSource", "copy-not-awaited", "",
       "WRITE PROXY_FENCE STORE <<BULK_WAIT_READ|BULK_COMMIT>> WRITE BULK_WAIT"},
      {"AWaitForReadsLeavesTheTargetUnwritten", "copy-not-awaited", "`.read`",
       "WRITE PROXY_FENCE STORE <<BULK_WAIT|BULK_WAIT_READ>> ld.global.u32 %r, [%global];"},
      {"OthersHearOfAStoresWaitByABarrier", "missing-barrier", "",
       "IF_T0 WRITE PROXY_FENCE STORE BULK_WAIT_READ END <<bar.sync 0;|>> @%t32 WRITE", kTwoWarps},

      {"ATensorLoadCreditsTheWholeBox", "mbarrier-missing-bytes", "24 bytes were expected, and 32 were transferred",
       "INIT MAKE_MAP RELEASE_MAP ACQUIRE_MAP EXPECT <<32|24>>; TENSOR_LOAD_TO [tile], [%d, {0}], [full]; WAIT_FULL "
       "ld.shared.u32 %r, [tile+20]; TRAP_UNLESS_7 ld.shared.u32 %r, [tile+24]; TRAP_UNLESS_0",
       kWarp},
      {"ATensorCopyIsAlignedTo128", "misaligned", "128",
       "INIT MAKE_MAP RELEASE_MAP ACQUIRE_MAP EXPECT 32; TENSOR_LOAD_TO [tile+<<128|64>>], [%d, {0}], [full]; "
       "WAIT_FULL",
       kWarp},
      {"AMapMustBeValid", "invalid-tensor-map", "box",
       "INIT MAKE_MAP @%t0 tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [map], 0, <<4|3>>; RELEASE_MAP "
       "ACQUIRE_MAP "
       "EXPECT 16; TENSOR_LOAD_TO [tile], [%d, {0}], [full]; WAIT_FULL",
       kWarp},
      {"AWarpMeetsBeforeItCopiesAMap", "missing-barrier", "__syncwarp", "MAKE_MAP <<bar.warp.sync -1;|>> COPY_MAP",
       kWarp},
      {"APredicatedEditIsForgiven", "warning:map-edit-without-syncwarp", "__syncwarp",
       "MAKE_MAP bar.warp.sync -1; @%t0 tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [map], 0, 4; "
       "<<bar.warp.sync -1;|>> COPY_MAP",
       kWarp},
      {"AnEditedMapMustBeAcquired", "tensor-map-not-fenced", "after the release at",
       "INIT MAKE_MAP RELEASE_MAP <<ACQUIRE_MAP|>> EXPECT 32; TENSOR_LOAD_TO [tile], [%d, {0}], [full]; WAIT_FULL",
       kWarp},
      {"EveryLanesAcquireOfAMapCounts", "tensor-map-not-fenced", "",
       "INIT MAKE_MAP RELEASE_MAP_IN_ALL <<ACQUIRE_MAP|>> IF_T0 EXPECT 32; TENSOR_LOAD_TO [tile], [%d, {0}], [full]; "
       "WAIT_FULL END",
       kWarp},
      {"AnEditedMapMustBeReleased", "tensor-map-not-fenced", "",
       "INIT MAKE_MAP RELEASE_MAP tensormap.replace.tile.global_dim.global.b1024.b32 [%d], 0, 8; "
       "<<fence.proxy.tensormap::generic.release.gpu;|>> ACQUIRE_MAP "
       "EXPECT 32; TENSOR_LOAD_TO [tile], [%d, {0}], [full]; WAIT_FULL",
       kWarp},
      {"AMapIsReleasedBeforeItIsAcquired", "tensor-map-not-fenced", "",
       "INIT MAKE_MAP <<RELEASE_MAP ACQUIRE_MAP|ACQUIRE_MAP RELEASE_MAP>> EXPECT 32; "
       "TENSOR_LOAD_TO [tile], [%d, {0}], [full]; WAIT_FULL",
       kWarp},
      {"ReductionsAreAtomicWithEachOther",
       "unsynchronized",
       "",
       "WRITE PROXY_FENCE <<cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%global], [tile], 16;|STORE>> "
       "BULK_WAIT",
       {.grid = 2}},
      {"AReductionIsNotAtomicWithAnAtomic", "unsynchronized", "not atomic with each other",
       "WRITE PROXY_FENCE cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%global], [tile], 16; "
       "<<BULK_WAIT|BULK_WAIT_READ>> red.global.add.u32 [%global], 1;"},
      {"AReductionRacesWithAPlainLoad", "copy-not-awaited", "",
       "WRITE PROXY_FENCE cp.reduce.async.bulk.global.shared::cta.bulk_group.max.u32 [%global], [tile], 16; "
       "<<BULK_WAIT|BULK_WAIT_READ>> ld.global.u32 %r, [%global]; TRAP_UNLESS_7"},

      {"ASharedWriteNeedsAProxyFence", "missing-proxy-fence", "fence.proxy.async",
       "@%t32 WRITE <<PROXY_FENCE|>> bar.sync 0; @%t0 STORE BULK_WAIT", kTwoWarps},
      {"AGlobalWriteNeedsAProxyFence", "missing-proxy-fence", "",
       "INIT st.global.u32 [%global], 1; <<PROXY_FENCE|fence.sc.sys;>> EXPECT 16; LOAD WAIT_FULL"},
      {"CpAsyncNeedsNoProxyFence", "missing-proxy-fence", "",
       "INIT st.global.u32 [%global], 1; <<COPY WAIT_ALL|EXPECT 16; LOAD WAIT_FULL>>"},
      {"AProxyFenceIsNoBarrier", "missing-barrier", "", "@%t32 WRITE PROXY_FENCE <<bar.sync 0;|>> @%t0 STORE BULK_WAIT",
       kTwoWarps},
      {"AGlobalFenceDoesNotCoverShared", "missing-proxy-fence", "which covers both spaces",
       "WRITE fence.proxy.async.<<shared::cta|global>>; STORE BULK_WAIT"},
      {"ASharedFenceDoesNotCoverGlobal", "missing-proxy-fence", "for shared memory only",
       "INIT fence.proxy.async.global; st.global.u32 [%global], 1; fence.proxy.async.<<global|shared::cta>>; "
       "EXPECT 16; LOAD WAIT_FULL"},
      {"TheIssuerMayFenceAfterTheBarrier", "missing-proxy-fence", "before",
       "@%t32 WRITE <<bar.sync 0; @%t0 PROXY_FENCE|@%t0 PROXY_FENCE bar.sync 0;>> @%t0 STORE BULK_WAIT", kTwoWarps},
      {"TheWriterMustFenceBeforeTheBarrier", "missing-proxy-fence", "",
       "@%t32 WRITE <<@%t32 PROXY_FENCE bar.sync 0;|bar.sync 0; @%t32 PROXY_FENCE>> @%t0 STORE BULK_WAIT", kTwoWarps},
      {"ARelaxedBarrierPutsNoFenceOnTheWay", "missing-proxy-fence", "",
       "@%t32 WRITE <<CLUSTER_SYNC|RELAXED_CLUSTER_SYNC>> @%t0 PROXY_FENCE bar.sync 0; @%t0 STORE BULK_WAIT",
       kTwoWarps},
      {"TheFenceFollowsTheWrite", "missing-proxy-fence", "", "<<WRITE PROXY_FENCE|PROXY_FENCE WRITE>> STORE BULK_WAIT"},
      {"CompletionIncludesTheFenceBack", "missing-proxy-fence", "",
       "INIT EXPECT 16; LOAD WAIT_FULL READ TRAP_UNLESS_7 <<|WRITE>> STORE BULK_WAIT ld.global.u32 %r, [%global];"},
      {"CpAsyncDataNeedsAFenceBeforeABulkStore", "missing-proxy-fence", "",
       "cp.async.ca.shared.global [tile], [%global+16], 16; WAIT_ALL <<PROXY_FENCE|>> STORE BULK_WAIT"},
      {"AnOrderedReadOnlyWarnsOfTheFence", "warning:missing-proxy-fence", "",
       "INIT IF_T0 EXPECT 16; LOAD WAIT_EMPTY EXPECT 16; LOAD WAIT_FULL_1 END "
       "IF_T32 WAIT_FULL READ <<PROXY_FENCE|>> HAND_BACK END",
       kTwoWarps},
      {"AStageIsAwaitedBeforeItIsRefilled", "stage-reused", "`empty`",
       "INIT IF_T0 EXPECT 16; LOAD WAIT_FULL bar.sync 1, 64; <<WAIT_EMPTY|>> EXPECT 16; LOAD WAIT_FULL_1 END "
       "IF_T32 WAIT_FULL bar.sync 1, 64; READ PROXY_FENCE HAND_BACK END",
       kTwoWarps},
      {"AStageIsReadBeforeItIsHandedBack", "stage-reused", "move",
       "INIT IF_T0 EXPECT 16; LOAD WAIT_EMPTY EXPECT 16; LOAD WAIT_FULL_1 END "
       "IF_T32 WAIT_FULL <<READ PROXY_FENCE HAND_BACK|HAND_BACK READ PROXY_FENCE>> END",
       kTwoWarps},

      {"ALoadNeedsItsBlockToStay", "copy-outlives-block", "", "INIT EXPECT 16; LOAD <<WAIT_FULL|>>"},
      {"AStoreNeedsItsBlockUntilItHasRead", "copy-outlives-block", "",
       "WRITE PROXY_FENCE STORE <<BULK_WAIT_READ|BULK_COMMIT>>"},
      {"InitAgainIsAWarning", "warning:mbarrier-reinitialised", "",
       "INIT <<mbarrier.inval.shared.b64 [full];|>> mbarrier.init.shared.b64 [full], 1;"},
      {"InitAgainUnderACopyIsAnError", "mbarrier-retired-under-copy", "",
       "INIT EXPECT 16; LOAD <<WAIT_FULL mbarrier.inval.shared.b64 [full];|>> mbarrier.init.shared.b64 [full], 1;"},
      {"AnUntestedPhaseIsAWarning", "warning:mbarrier-phase-never-tested", "",
       "INIT HAND_BACK <<WAIT_EMPTY|>> HAND_BACK"},
      {"AnUntestedPhaseThatLapsAWaiterIsAnError", "mbarrier-lapped", "",
       "INIT HAND_BACK <<WAIT_EMPTY HAND_BACK|HAND_BACK WAIT_EMPTY>>"},
      {"ACopyFollowsItsMbarriersInit", "mbarrier-init-not-published", "",
       "IF_T0 mbarrier.init.shared.b64 [full], 1; EXPECT 16; END <<bar.sync 0;|>> @%t32 LOAD IF_T0 WAIT_FULL END",
       kTwoWarps},
      {"ALiveMbarrierIsNoOrdinaryMemory", "mbarrier-ordinary-access", "",
       "INIT HAND_BACK <<mbarrier.inval.shared.b64 [empty];|>> st.shared.u64 [empty], 0;"},
      {"OverwritingASpareMbarrierIsAWarning", "warning:mbarrier-ordinary-access", "never used",
       "INIT <<mbarrier.inval.shared.b64 [full];|>> st.shared.u64 [full], 7; ld.shared.u32 %r, [full]; TRAP_UNLESS_7"},
      {"ACopyMayOverwriteASpareMbarrierToo", "warning:mbarrier-ordinary-access|missing-proxy-fence", "never used",
       "INIT <<|mbarrier.init.shared.b64 [tile+8], 1;>> EXPECT 16; LOAD WAIT_FULL ld.shared.u32 %r, [tile+8]; "
       "TRAP_UNLESS_7"},
      {"ASpareMbarrierMayNotBeRead", "mbarrier-ordinary-access", "", "INIT <<|ld.shared.u32 %r, [full];>>"},
      {"AnOverwrittenMbarrierMayNotBeUsed", "mbarrier-ordinary-access", "overwrites it",
       "INIT <<|st.shared.u32 [empty+4], 0;>> HAND_BACK"},
      {"ACopyMayNotOverwriteItsOwnMbarrier", "mbarrier-ordinary-access", "overwrites it",
       "mbarrier.init.shared.b64 [tile+16], 1; LOAD_TO [tile+<<0|16>>], [%global], 16, [tile+16]; "
       "mbarrier.arrive.expect_tx.shared.b64 _, [tile+16], 16; "
       "POLL mbarrier.try_wait.parity.shared.b64 %p, [tile+16], 0; AGAIN"},
      {"ACopyOverAFormerMbarrierWithNoFenceIsAWarning", "warning:missing-proxy-fence", "starts or ends an mbarrier",
       "INIT mbarrier.init.shared.b64 [tile], 1; mbarrier.inval.shared.b64 [tile]; <<PROXY_FENCE|>> EXPECT 16; LOAD "
       "WAIT_FULL"},
      {"ACopyOverWhatReplacedAnMbarrierNeedsAFence", "missing-proxy-fence", "",
       "INIT mbarrier.init.shared.b64 [tile], 1; mbarrier.inval.shared.b64 [tile]; WRITE <<PROXY_FENCE|>> EXPECT 16; "
       "LOAD WAIT_FULL"},
      {"ACopyOverAFormerMbarrierFollowsItsInval", "missing-barrier|mbarrier-ordinary-access", "",
       "@%t32 mbarrier.init.shared.b64 [tile], 1; INIT @%t32 mbarrier.inval.shared.b64 [tile]; "
       "<<PROXY_FENCE bar.sync 0;|>> IF_T0 EXPECT 16; LOAD WAIT_FULL END",
       kTwoWarps},
      {"ParityMinusOneIsAWarningAndCountsAsOne", "warning:mbarrier-parity", "counts as 1",
       "INIT mov.u32 %s, <<1|-1>>; mbarrier.test_wait.parity.shared.b64 %p, [empty], %s; @!%p trap; HAND_BACK "
       "mbarrier.test_wait.parity.shared.b64 %p, [empty], %s; @%p trap;"},
      {"NoOtherParityIsTolerated", "mbarrier-parity", "",
       "INIT mov.u32 %s, <<1|3>>; mbarrier.test_wait.parity.shared.b64 %p, [empty], %s;"},
      {"ArrivalsMayBeLeftPendingButNotAwaited", "barrier-never-completes", "",
       "INIT @%t0 HAND_BACK IF_T32 bar.arrive 1, 96; END IF_T0 <<bar.arrive|bar.sync>> 1, 96; END", kTwoWarps},

      {"ADependentKernelWaitsBeforeItReads",
       "missing-dependency-wait",
       "",
       "<<griddepcontrol.wait;|>> ld.global.u32 %r, [%global]; griddepcontrol.wait;",
       {},
       "st.global.u32 [%global], 1; griddepcontrol.launch_dependents;"},
      {"ADependentKernelWaitsBeforeItWrites",
       "missing-dependency-wait",
       "",
       "<<griddepcontrol.wait;|>> st.global.u32 [%global], 1;",
       {},
       "griddepcontrol.launch_dependents; ld.global.u32 %r, [%global];"},
      {"TheLoadersDependencyWaitServesThoseWhoAwaitItsCopy", "missing-dependency-wait", "",
       "INIT @%t32 EXPECT 16; IF_T0 griddepcontrol.wait; LOAD END "
       "IF_T32 <<WAIT_FULL|>> ld.global.u32 %r, [%global+64]; END WAIT_FULL",
       kTwoWarps, "griddepcontrol.launch_dependents; st.global.u32 [%global+64], 1;"},
      {"ADependentKernelWaitsBeforeItCopies",
       "missing-dependency-wait",
       "",
       "INIT <<griddepcontrol.wait;|>> EXPECT 16; LOAD WAIT_FULL",
       {},
       "griddepcontrol.launch_dependents; st.global.u32 [%global], 1;"},
      {"ADependencyWaitCoversThePredecessorsCopies",
       "missing-dependency-wait",
       "",
       "<<griddepcontrol.wait;|>> ld.global.u32 %r, [%global];",
       {},
       "griddepcontrol.launch_dependents; WRITE PROXY_FENCE STORE BULK_WAIT_READ"},
      {"AMapStaysAsItIsUntilItsCopyCompletes", "copy-not-awaited", "may read its tensor map",
       "INIT MAKE_MAP RELEASE_MAP ACQUIRE_MAP EXPECT 32; TENSOR_LOAD_TO [tile], [%d, {0}], [full]; <<WAIT_FULL|>> "
       "tensormap.replace.tile.global_dim.global.b1024.b32 [%d], 0, 8; WAIT_FULL",
       kWarp},
      {"AMapsFencesMustIncludeItsUser",
       "tensor-map-not-fenced",
       "",
       "INIT add.u64 %d, %global, 1024; IF_B0 MAKE_MAP bar.warp.sync -1; "
       "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.<<gpu|cta>>.sync.aligned [%d], [map], "
       "128; "
       "END CLUSTER_SYNC @%b0 ret; @!%t0 ret; ACQUIRE_MAP EXPECT 32; TENSOR_LOAD_TO [tile], [%d, {0}], [full]; "
       "WAIT_FULL",
       {.grid = 2, .block = 32, .cluster = 2}},
  });
  return kRules;
}

}  // namespace gridlock::sim::rules
