// Warp collectives, among lanes that diverge, are missing, or have exited.
#include <bit>

#include "gpu/fuzz/generate/parts.hpp"
#include "model/collective.hpp"

namespace gridlock::fuzz {
namespace {

using model::CollectiveOp;

struct Lanes {
  Who who;               ///< Its lanes are the live ones.
  std::uint32_t gone{};  ///< Exited or missing. A mask may name them.
};

Lanes some_warps(PartWriter& out) {
  Draw& draw = out.draw;
  const std::uint32_t blocks = draw.bit_of(out.everyone.blocks);
  const std::uint32_t partial_warp = out.everyone.warps & ~out.full_warps();
  if (partial_warp == 0 || draw.one_in(2)) return {.who = {blocks, draw.few_of(out.full_warps(), 2)}};
  const std::uint32_t live = lowest_bits(out.shape.threads % model::kWarpSize);
  return {.who = {blocks, partial_warp, live}, .gone = ~live};
}

/// `spell` gives the statement for a mask, with new registers each time. The members may run it on two lines.
template <class Spell>
void add_collective(PartWriter& out, const Lanes& lanes, std::uint32_t members, const Spell& spell) {
  const std::uint32_t mask = members | (out.draw.one_in(2) ? lanes.gone : 0);
  const std::uint32_t first_line = out.draw.one_in(5) ? out.draw.some_of(members) : members;
  out.add(lanes.who.with_lanes(first_line), spell(mask));
  if (first_line != members) out.add(lanes.who.with_lanes(members & ~first_line), spell(mask));
}

/// The most of `members` that read only from one another.
std::uint32_t closed_under_shuffle(std::uint32_t members, CollectiveOp op, const Formula& selector, unsigned control) {
  for (std::uint32_t before = 0; before != members;) {
    before = members;
    model::for_each_lane(before, [&](unsigned lane) {
      const unsigned source = model::shuffle_source(op, lane, selector.at(0, lane), control).lane;
      if ((members & model::lane_bit(source)) == 0) members &= ~model::lane_bit(lane);
    });
  }
  return members;
}

void add_shuffle(PartWriter& out, const Lanes& lanes) {
  constexpr std::array kModes{"idx", "up", "down", "bfly"};
  Draw& draw = out.draw;
  for (;;) {
    const unsigned mode = draw.below(kModes.size());
    const auto op = static_cast<CollectiveOp>(static_cast<unsigned>(CollectiveOp::shuffle_index) + mode);
    const Formula selector{.base = draw.below(draw.among({4, 32, 70})), .per_lane = draw.among({0U, 0U, 1U, 7U})};
    // PTX takes any clamp and segment mask, and CUDA gives it only those of a width.
    const bool is_cudas = draw.one_in(2);
    const unsigned control = is_cudas ? model::shuffle_control(op, 1 << draw.below(6)).value() : draw.word() & 0x1f1f;
    const std::uint32_t members = closed_under_shuffle(draw.some_of(lanes.who.lanes), op, selector, control);
    if (members == 0) continue;
    const std::string lane = selector.is_constant() ? std::to_string(selector.base)
                                                    : fmt::format("u32:{}+{}*l", selector.base, selector.per_lane);
    return add_collective(out, lanes, members, [&](std::uint32_t mask) {
      return Text{"shfl.sync.{}.b32 {}{}, {}, {}, {:#x}, {:#x}",
                  kModes.at(mode),
                  out.name('r'),
                  is_cudas ? "" : '|' + out.name('p'),
                  out.varied(4),
                  lane,
                  control,
                  mask};
    });
  }
}

void add_match(PartWriter& out, const Lanes& lanes, std::uint32_t members) {
  Draw& draw = out.draw;
  const bool is_all = draw.one_in(2);
  const unsigned bits = draw.among({32, 64});
  // Few distinct values, which may differ only in their high half.
  const unsigned shift = bits == 64 && draw.one_in(2) ? 32 : 0;
  const std::uint64_t step = std::uint64_t{draw.below(16)} << shift;
  const std::uint64_t kept = draw.among<std::uint64_t>({0x1, 0x6, 0x10, 0x100}) << shift;
  add_collective(out, lanes, members, [&](std::uint32_t mask) {
    return Text{"match.{0}.sync.b{1} {2}{3}, u{1}:{4:#x}*l&{5:#x}, {6:#x}",
                is_all ? "all" : "any",
                bits,
                out.name('r'),
                is_all && draw.one_in(2) ? '|' + out.name('p') : "",
                step,
                kept,
                mask};
  });
}

void add_vote(PartWriter& out, const Lanes& lanes, std::uint32_t members) {
  Draw& draw = out.draw;
  const unsigned kind = draw.below(out.is_hopper() ? 7 : 6);
  if (kind < 2) {
    const std::string_view mode = draw.among({"all.pred", "any.pred", "uni.pred", "ballot.b32"});
    return add_collective(out, lanes, members, [&](std::uint32_t mask) {
      return Text{
          "vote.sync.{} {}, {}{}, {:#x}", mode, out.name(mode.ends_with("pred") ? 'p' : 'r'), draw.one_in(6) ? "!" : "",
          out.varied_predicate(),         mask};
    });
  }
  if (kind < 4) return add_match(out, lanes, members);
  if (kind < 6) {
    const char* form =
        draw.among({"add.u32", "add.s32", "min.u32", "min.s32", "max.u32", "max.s32", "and.b32", "or.b32", "xor.b32"});
    return add_collective(out, lanes, members, [&](std::uint32_t mask) {
      return Text{"redux.sync.{} {}, {}, {:#x}", form, out.name('r'), out.varied(4), mask};
    });
  }
  add_collective(out, lanes, members, [&](std::uint32_t mask) {
    return Text{"elect.sync {}|{}, {:#x}", draw.one_in(3) ? "_" : out.name('r'), out.name('p'), mask};
  });
}

/// Each member writes a word, and reads that of another.
void add_exchange(PartWriter& out, const Lanes& lanes) {
  const std::uint32_t members = out.draw.some_of(lanes.who.lanes);
  const Lanes warp{.who = {lanes.who.blocks, out.draw.bit_of(lanes.who.warps)}, .gone = lanes.gone};
  const std::string words = out.shared(128);
  out.add(warp.who.with_lanes(members), {"st.shared.u32 [{}+4*l], {}", words, out.varied(4)});
  add_collective(out, warp, members, [](std::uint32_t mask) { return Text{"bar.warp.sync {:#x}", mask}; });
  out.add(warp.who.with_lanes(members),
          {"ld.shared.u32 {}, [{}+{}]", out.name('r'), words, 4 * std::countr_zero(out.draw.bit_of(members))});
}

}  // namespace

void write_shuffles(PartWriter& out) {
  const Lanes lanes = some_warps(out);
  for (unsigned left = out.draw.from_to(2, 5); left != 0; --left) {
    add_shuffle(out, lanes);
  }
  if (out.draw.one_in(3)) add_exchange(out, lanes);
}

/// The lanes that one leaves out may hold a vote of their own.
void write_votes(PartWriter& out) {
  const Lanes lanes = some_warps(out);
  for (unsigned left = out.draw.from_to(2, 4); left != 0; --left) {
    const std::uint32_t members = out.draw.some_of(lanes.who.lanes);
    add_vote(out, lanes, members);
    if (members != lanes.who.lanes && out.draw.one_in(3)) add_vote(out, lanes, lanes.who.lanes & ~members);
  }
}

/// Whole warps, and some lanes of the others, leave. The rest of the block goes on without them.
void write_exits(PartWriter& out) {
  Draw& draw = out.draw;
  const std::uint32_t block = draw.bit_of(out.everyone.blocks);
  const std::uint32_t warp = draw.bit_of(out.full_warps());
  const Lanes lanes{.who = {block, warp, draw.some_of(kAll)}};
  const Lanes left{.who = lanes.who, .gone = ~lanes.who.lanes};
  out.add({block, draw.word() & ~warp}, {"exit"});
  out.add({block, warp, left.gone}, {"exit"});
  for (unsigned count = draw.from_to(2, 4); count != 0; --count) {
    switch (draw.below(5)) {
      case 0: add_shuffle(out, left); break;
      case 1: add_exchange(out, left); break;
      case 2: add_vote(out, left, draw.some_of(left.who.lanes)); break;
      default: {
        const std::string_view form = draw.among({"popc.u32", "and.pred", "or.pred"});
        out.add({.blocks = block}, {"{}.red.{} {}, 0, {}", draw.among({"bar", "barrier"}), form,
                                    out.name(form == "popc.u32" ? 'r' : 'p'), out.varied_predicate()});
      }
    }
  }
}

}  // namespace gridlock::fuzz
