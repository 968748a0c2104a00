// What a proof covers. A run is proved only if all that it did is declared here as covered.
//
// The decoder names each PTX opcode or qualifier by a `Declared`, and `cover_of` has an overload for each kind of
// Operation. So a new one does not compile until it is added here. Host calls have such tables in sim/cuda.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "sim/engine/operation.hpp"

namespace gridlock::sim {

struct Cover {
  bool may_vary = false;      ///< Another schedule may make it do something else, so one run does not settle it.
  const char* gap = nullptr;  ///< Why even an exhaustive search is no proof of it.

  /// Makes this the cover of both.
  constexpr void add(const Cover& other) {
    may_vary |= other.may_vary;
    if (gap == nullptr) gap = other.gap;
  }
};

/// If nothing races, it does the same in every schedule.
constexpr Cover kFixed{};

/// An exhaustive search tries all that it can do.
constexpr Cover kSearched{.may_vary = true};

/// Sampled schedules try some of what it can do.
constexpr Cover sampled_only(const char* gap) {
  return {.may_vary = true, .gap = gap};
}

/// The simulator gives one of the results that a GPU may give, the same in every schedule.
constexpr Cover approximated(const char* gap) {
  return {.gap = gap};
}

struct Declaration {
  Cover cover;
  std::string_view names;  ///< Separated by spaces. A name that ends in `*` matches every name with that prefix.
};

/// The opcodes, qualifiers, special registers and built-in functions of PTX. A special register counts only where its
/// value can decide anything.
inline constexpr auto kPtxWords = std::to_array<Declaration>({
    // Arithmetic, which gives an H100's bits.
    {kFixed,
     "abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos cvt div dp2a dp4a ex2 fma fns lg2 lop3 mad mad24 "
     "madc max min mul mul24 neg not or popc prmt rcp rem rsqrt sad selp set setp shf shl shr sin slct sqrt sub subc "
     "szext tanh testp vabsdiff2 vabsdiff4 xor "
     "cc lo hi wide sat satfinite ftz relu oob NaN xorsign pack shiftamt l r wrap clamp f4e b4e rc8 ecl ecr rc16 "
     "rn rz rm rp rna rni rzi rmi rpi eq ne lt le gt ge ls hs equ neu ltu leu gtu geu num nan "
     "finite infinite number notanumber normal subnormal"},
    {approximated("a kernel has an approximate instruction, such as `ex2.approx`, whose last bits can differ on a GPU"),
     "approx full"},

    // Types, vectors and state spaces.
    {kFixed,
     "pred b1 b8 b16 b32 b64 b128 b1024 u2 u4 u8 u16 u32 u64 s2 s4 s8 s16 s32 s64 u16x2 s16x2 f16 f16x2 bf16 bf16x2 "
     "tf32 f32 f64 e4m3 e5m2 e4m3x2 e5m2x2 v2 v4 v8 "
     "global shared shared::cta shared::cluster local const param param::entry param::func"},

    // Moves, addresses and control flow.
    {kFixed, "mov cvta to isspacep mapa getctarank bra brx idx uni call ret exit trap brkpt vprintf __assertfail"},
    {sampled_only("a kernel calls `malloc` or `free`, and the order of such calls is not searched"), "malloc free"},

    // Hints, which no program can observe. No location has two addresses, so `fence.proxy.alias` has nothing to order.
    {kFixed,
     "nanosleep prefetch prefetchu applypriority pmevent createpolicy fractional range mask L1 L2 L1::* L2::* "
     "ca cg cs lu cv wb wt alias mmio"},

    // Matrix instructions.
    {kFixed, "ldmatrix stmatrix movmatrix mma wmma load store a b c d row col trans x1 x2 x4 m8* m16* m32* m64*"},

    // These become plain accesses, or Operations whose own cover is below.
    {kFixed,
     "ld ldu st nc weak volatile relaxed acquire release acq_rel sc cta cluster gpu gl sys "
     "atom red inc dec exch cas noftz "
     "membar fence proxy async async::generic tensormap::generic mbarrier_init sync_restrict::shared::cta "
     "sync_restrict::shared::cluster "
     "bar barrier warp sync aligned arrive wait shfl up down bfly vote ballot all any match redux activemask elect "
     "mbarrier init inval arrive_drop noComplete expect_tx complete_tx test_wait try_wait parity pending_count "
     "cp bulk bulk_group reduce tensor tile 1d 2d 3d 4d 5d multicast::cluster mbarrier::complete_tx::bytes noinc "
     "commit_group wait_group wait_all read "
     "tensormap cp_fenceproxy replace global_address rank box_dim global_dim global_stride element_stride elemtype "
     "interleave_layout swizzle_mode fill_mode "
     "wgmma mma_async setmaxnreg griddepcontrol launch_dependents"},

    {kFixed,
     "%tid.* %ntid.* %ctaid.* %nctaid.* %laneid %lanemask_* %nwarpid %nsmid %gridid %envreg* %dynamic_smem_size "
     "%total_smem_size %reserved_smem_offset_1 %clusterid.* %nclusterid.* %cluster_* %is_explicit_cluster"},
    {sampled_only("a kernel depends on %smid or %warpid, to which a GPU may give other values"), "%smid %warpid"},
    {sampled_only("a kernel depends on the time, which is simulated here"), "%clock* %globaltimer*"},
});

constexpr Cover kUndeclared = approximated("a kernel has a PTX qualifier that proofs do not cover");

// Gaps that the engine and the runtime detect during a run.
constexpr Cover kSeveralHostThreads =
    sampled_only("several threads of the host use the device, and their order is not searched");
constexpr Cover kFlagOfHost = sampled_only("the host and a running kernel share a flag, and that is not searched");
constexpr Cover kHostFunction = sampled_only("a stream runs a host function, whose order is not searched");
constexpr Cover kHostPartlyChecked =
    approximated("the host made so many accesses beside the device's that only some of them were checked");
constexpr Cover kUncheckedLaunches = approximated("some launches are not checked");
constexpr Cover kUnwrittenBytes =
    approximated("the host copied bytes from the device that nothing wrote, and may use them");
constexpr Cover kUnknownSharedLayout =
    approximated("under -G, the alignment that ptxas gives shared variables of several functions is only estimated");
constexpr Cover kGuessedResources =
    approximated("ptxas could not be run to get a kernel's register count or stack size");
constexpr Cover kMayBeFused =
    approximated("a kernel has a `mul` and an `add` that ptxas may fuse, which can change the last bits");
constexpr Cover kTooManyLateAccesses =
    sampled_only("over 64 relaxed accesses could have been delayed at once, which is more than gridlock tries");

namespace cover {

constexpr Cover of(op::Start) {
  return kFixed;
}
constexpr Cover of(op::Continue) {
  return kFixed;
}
constexpr Cover of(op::Pause) {
  return kFixed;
}
constexpr Cover of(op::Exit) {
  return kFixed;
}
constexpr Cover of(op::Fail) {
  return kFixed;
}
constexpr Cover of(op::Halted) {
  return kFixed;
}
constexpr Cover of(op::Load) {
  return kSearched;
}
constexpr Cover of(op::Store) {
  return kSearched;
}
constexpr Cover of(op::Atomic) {
  return kSearched;
}
constexpr Cover of(op::Await) {
  return kSearched;
}
constexpr Cover of(op::Fence) {
  return kSearched;
}
constexpr Cover of(op::ProxyFence) {
  return kFixed;
}
constexpr Cover of(op::InitFence) {
  return kFixed;
}
constexpr Cover of(op::TensorMapFence) {
  return kFixed;
}
constexpr Cover of(op::Collective) {
  return kFixed;
}
constexpr Cover of(op::ActiveMask) {
  return kSearched;
}
constexpr Cover of(op::ClusterBarrier) {
  return kFixed;
}
constexpr Cover of(op::Mbarrier) {
  return kSearched;
}
constexpr Cover of(op::ArriveAfterCopies) {
  return kSearched;
}
constexpr Cover of(op::CommitGroup) {
  return kFixed;
}
constexpr Cover of(op::WaitGroup) {
  return kFixed;
}
constexpr Cover of(op::WaitForGrids) {
  return kFixed;
}

/// But for a signal that some thread of its block gives after a wait, and another without.
constexpr Cover of(op::LaunchDependents) {
  return kFixed;
}

/// Which warps make up a count depends on the order of arrival.
constexpr Cover of(op::Barrier, const Operands& operands) {
  return operands.extra == 0 ? kFixed : kSearched;
}

constexpr Cover of(op::SetRegisters change) {
  return change.increases ? sampled_only("the order in which warps take registers by `setmaxnreg` is not searched")
                          : kFixed;
}

constexpr Cover of(op::Copy copy, const Operands& operands) {
  const bool counts = copy.op == model::AtomicOp::inc || copy.op == model::AtomicOp::dec;
  const bool rounds = copy.op == model::AtomicOp::add && copy.type >= model::ValueType::f16;
  if (copy.reduces && copy.kind != model::CopyKind::store && (counts || rounds)) {
    return sampled_only(
        "bulk reductions whose result depends on their order are each treated as one step, not one step per element");
  }
  const bool completes_on_mbarrier = copy.kind != model::CopyKind::element && operands.address.is_shared();
  return copy.reduces || completes_on_mbarrier || copy.kind == model::CopyKind::bulk ? kSearched : kFixed;
}

}  // namespace cover

inline Cover cover_of(const Request& request) {
  const auto of = [&](auto instruction) {
    if constexpr (requires { cover::of(instruction, request.operands); }) {
      return cover::of(instruction, request.operands);
    } else {
      return cover::of(instruction);
    }
  };
  return std::visit(of, request.instruction);
}

constexpr std::optional<Cover> find_cover(std::span<const Declaration> table, std::string_view name) {
  for (const Declaration& declaration : table) {
    for (std::string_view rest = declaration.names; !rest.empty();) {
      const std::string_view listed = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(listed.size() + 1, rest.size()));
      const bool fits = listed.ends_with('*') ? name.starts_with(listed.substr(0, listed.size() - 1)) : name == listed;
      if (fits) return declaration.cover;
    }
  }
  return std::nullopt;
}

/// It has no definition, so that the compiler's message names it.
void declare_in_its_table_whether_a_proof_covers_this();

struct CoveredName {
  std::string_view name;
  Cover cover;
};

/// A name that compiles only if the table has it.
template <const auto& kTable>
struct Declared : CoveredName {
  consteval Declared(const char* its_name) : CoveredName{.name = its_name, .cover = {}} {
    // CUDA's headers add _ptsz or _ptds to a function's name for per-thread default streams, and _v2 for a revision.
    name = name.substr(0, std::min(name.find("_pt"), name.starts_with("cu") ? name.find("_v") : name.size()));
    const std::optional<Cover> found = find_cover(kTable, name);
    if (!found) declare_in_its_table_whether_a_proof_covers_this();
    cover = found.value_or(kFixed);
  }
};

using PtxWord = Declared<kPtxWords>;

}  // namespace gridlock::sim
