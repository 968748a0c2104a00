// Asynchronous copies within a block.
#include <vector>

#include "gpu/fuzz/generate/atomic_forms.hpp"
#include "gpu/fuzz/generate/parts.hpp"

namespace gridlock::fuzz {
namespace {

constexpr unsigned kPieceBytes = 16;

struct SmallCopy {
  std::string target;
  unsigned bytes = 0;
};

SmallCopy add_small_copy(PartWriter& out, const Who& who, const std::string& source) {
  Draw& draw = out.draw;
  const unsigned bytes = draw.among({4, 8, 16});
  const std::string target = out.shared(std::size_t{32} * bytes);
  const auto limit = draw.among<std::string>({"", "", fmt::format(", {}", draw.below(bytes + 1)),
                                              fmt::format(", u32:1*l&{}", bytes - 1), ", " + out.varied_predicate()});
  out.add(who, {"cp.async.{0}.shared.global [{1}+{2}*l], [{3}+{4}+{2}*l], {2}{5}",
                bytes == 16 && !draw.one_in(3) ? "cg" : "ca", target, bytes, source, 16 * draw.below(8), limit});
  return {target, bytes};
}

void read_copied(PartWriter& out, const Who& who, const SmallCopy& copy) {
  if (copy.bytes == kPieceBytes) return read_tile(out, who, copy.target, 32 * kPieceBytes);
  out.add(who, {"ld.shared.b{} {}, [{}+{}*l]", 8 * copy.bytes, out.reg(copy.bytes), copy.target, copy.bytes});
}

/// A wait that leaves some groups pending frees the others' targets. An empty group counts.
void copy_in_groups(PartWriter& out, const Who& who, const std::string& source) {
  std::vector<std::vector<SmallCopy>> groups(out.draw.from_to(1, 3));
  for (std::vector<SmallCopy>& group : groups) {
    if (&group == &groups.front() || !out.draw.one_in(4)) group.push_back(add_small_copy(out, who, source));
    out.add(who, {"cp.async.commit_group"});
  }
  for (std::size_t done = 0; done < groups.size();) {
    const std::size_t pending = out.draw.below(groups.size() - done);
    out.add(who,
            pending == 0 && out.draw.one_in(2) ? Text{"cp.async.wait_all"} : Text{"cp.async.wait_group {}", pending});
    for (; done < groups.size() - pending; ++done) {
      for (const SmallCopy& copy : groups[done]) {
        read_copied(out, who, copy);
      }
    }
  }
}

void copy_on_mbarrier(PartWriter& out, const Who& who, const std::string& source) {
  const std::string mbarrier = new_mbarrier(out, out.one_lane_of(who), std::popcount(who.lanes));
  out.sync_blocks(who.blocks);
  const SmallCopy copy = add_small_copy(out, who, source);
  const bool counts = out.draw.one_in(2);
  out.add(who, {"cp.async.mbarrier.arrive{}.shared.b64 [{}]", counts ? ".noinc" : "", mbarrier});
  if (!counts) out.add(who, {"mbarrier.arrive.shared.b64 {}, [{}]", out.name('t'), mbarrier});
  const Who readers{who.blocks, out.draw.bit_of(out.full_warps()), who.lanes};
  await_parity(out, readers, mbarrier, 0);
  read_copied(out, readers, copy);
}

}  // namespace

void read_tile(PartWriter& out, const Who& warp, const std::string& tile, unsigned bytes) {
  out.add(warp.with_lanes(warp.lanes & lowest_bits(bytes / kPieceBytes)),
          {"ld.shared.v2.b64 {}, [{}+16*l]", out.registers('d', 2), tile});
}

void fill_tile(PartWriter& out, const Who& warp, const std::string& tile, unsigned bytes) {
  out.add(warp.with_lanes(lowest_bits(bytes / kPieceBytes)),
          {"st.shared.v2.b64 [{}+16*l], {{{}, {}}}", tile, out.varied(8), out.varied(8)});
}

Who publish_to_async_proxy(PartWriter& out, const Who& warp) {
  const Who leader = out.one_lane_of(warp);
  const Text fence{"fence.proxy.async{}", out.draw.among({"", ".shared::cta"})};
  const bool writers_fence = out.draw.one_in(2);
  if (writers_fence) out.add(warp, fence);
  out.sync_lanes(warp);
  if (!writers_fence) out.add(leader, fence);
  return leader;
}

void write_small_copies(PartWriter& out) {
  const Who who{out.draw.few_of(out.everyone.blocks, 2), out.draw.bit_of(out.full_warps()), out.draw.few_of(kAll, 12)};
  const std::string source = out.random_global(640);
  out.draw.one_in(3) ? copy_on_mbarrier(out, who, source) : copy_in_groups(out, who, source);
}

/// The bytes may be announced before the copies or after them.
void write_bulk_load(PartWriter& out) {
  Draw& draw = out.draw;
  const Who leader = out.one_lane_of(out.warp_in_some_blocks());
  const unsigned pieces = draw.from_to(1, 12);
  const unsigned bytes = kPieceBytes * pieces;
  const std::string source = out.random_global(512);
  const std::string tile = out.shared(bytes);
  const std::string mbarrier = new_mbarrier(out, leader, 1);
  if (draw.one_in(2)) out.add(leader, {draw.among({"fence.proxy.async", "fence.mbarrier_init.release.cluster"})});
  out.sync_blocks(leader.blocks);
  const Text announce{"mbarrier.arrive.expect_tx.shared.b64 _, [{}], {}", mbarrier, bytes};
  const bool announces_first = !draw.one_in(3);
  if (announces_first) out.add(leader, announce);
  for (unsigned done = 0; done < bytes;) {
    const unsigned size = done == 0 ? kPieceBytes * draw.from_to(1, pieces) : bytes - done;
    out.add(leader, {"cp.async.bulk.shared::{}.global.mbarrier::complete_tx::bytes [{}+{}], [{}+{}], {}, [{}]",
                     draw.among({"cluster", "cta"}), tile, done, source, kPieceBytes * draw.below(16), size, mbarrier});
    done += size;
  }
  if (!announces_first) out.add(leader, announce);
  const Who readers{leader.blocks, draw.bit_of(out.full_warps()), lowest_bits(pieces)};
  await_parity(out, readers, mbarrier, 0);
  read_tile(out, readers, tile, bytes);
}

void write_bulk_store(PartWriter& out) {
  Draw& draw = out.draw;
  const Who warp = out.warp_in_some_blocks();
  const unsigned bytes = kPieceBytes * draw.from_to(1, 16);
  const AtomicForm form = draw_bulk_reduction(out, true);
  const std::size_t all_bytes = std::size_t{256} * out.shape.blocks;
  const std::uint64_t edge = edge_value(draw, form);
  const bool is_near_edges = draw.one_in(2);
  const std::uint64_t repeated = edge * (~std::uint64_t{0} / (~std::uint64_t{0} >> (64 - 8 * form.bytes)));
  const std::string target = is_near_edges ? out.global(all_bytes, repeated) : out.random_global(all_bytes);
  const std::string tile = out.shared(256);
  fill_tile(out, warp, tile, bytes);
  if (is_near_edges) {
    out.sync_lanes(warp);
    out.add(warp, {"st.shared.b{} [{}+{}*l], {}", 8 * form.bytes, tile, form.bytes,
                   values_near(draw, form.wraps() ? edge : edge_value(draw, form), form)});
  }
  const Who leader = publish_to_async_proxy(out, warp);
  const bool reduces = !draw.one_in(3);
  out.add(leader, {"cp{}.async.bulk.global.shared::cta.bulk_group{} [{}+256*b], [{}], {}", reduces ? ".reduce" : "",
                   reduces ? '.' + form.spelling() : "", target, tile, bytes});
  const unsigned groups = draw.from_to(1, 2);
  for (unsigned group = 0; group < groups; ++group) {
    out.add(leader, {"cp.async.bulk.commit_group"});
  }
  const bool frees_only_source = draw.one_in(2);
  out.add(leader, {"cp.async.bulk.wait_group{} {}", frees_only_source ? ".read" : "", draw.below(groups)});
  out.add(leader, {"st.shared.u32 [{}], 0", tile});
  if (!frees_only_source) out.add(leader, {"ld.global.b64 {}, [{}+{}+256*b]", out.name('d'), target, bytes - 8});
}

}  // namespace gridlock::fuzz
