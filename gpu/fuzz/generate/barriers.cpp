// Named barriers among some of a block's warps.
#include <bit>

#include "gpu/fuzz/generate/parts.hpp"

namespace gridlock::fuzz {
namespace {

/// Its number and its count of threads, either of which may be in a register.
std::string barrier_operands(PartWriter& out, std::uint32_t warps) {
  Draw& draw = out.draw;
  const std::string id = Text{"{}{}", draw.one_in(5) ? "u32:" : "", out.new_barrier()}.text;
  return fmt::format("{}, {}{}", id, draw.one_in(5) ? "u32:" : "", 32 * std::popcount(warps));
}

/// The lanes of an unaligned barrier may come to it on two lines.
void add_arrival(PartWriter& out, const Who& who, std::string_view action, const std::string& operands) {
  Draw& draw = out.draw;
  if (draw.one_in(2)) return out.add(who, {"{}.{} {}", draw.among({"bar", "bar.cta"}), action, operands});
  if (draw.one_in(3)) return out.add(who, {"barrier.{}.aligned {}", action, operands});
  const std::uint32_t first_line = draw.some_of(kAll);
  out.add(who.with_lanes(first_line), {"barrier.{} {}", action, operands});
  out.add(who.with_lanes(~first_line), {"barrier.{} {}", action, operands});
}

void add_reduction(PartWriter& out, const Who& who, const std::string& operands) {
  Draw& draw = out.draw;
  const std::string_view form = draw.among({"popc.u32", "and.pred", "or.pred"});
  out.add(who, {"{}.red.{} {}, {}, {}{}", draw.among({"bar", "barrier"}), form,
                out.name(form == "popc.u32" ? 'r' : 'p'), operands, draw.one_in(6) ? "!" : "", out.varied_predicate()});
}

}  // namespace

/// In each round one warp writes, some meet, and those that waited read.
void write_barriers(PartWriter& out) {
  Draw& draw = out.draw;
  const std::uint32_t blocks = draw.few_of(out.everyone.blocks, 2);
  for (unsigned rounds = draw.from_to(1, 3); rounds != 0; --rounds) {
    const std::uint32_t writer = draw.bit_of(out.full_warps());
    const std::uint32_t warps = writer | draw.some_of(out.everyone.warps);
    const std::string words = out.shared(128);
    const std::string operands = barrier_operands(out, warps);
    std::uint32_t waiters = warps;
    out.add({blocks, writer}, {"st.shared.u32 [{}+4*l], {}", words, out.varied(4)});
    if (draw.one_in(3)) {
      add_reduction(out, {blocks, warps}, operands);
      // All waited, so the barrier is free again at once.
      if (draw.one_in(2)) add_reduction(out, {blocks, warps}, operands);
    } else {
      if (draw.one_in(2)) waiters = draw.some_of(warps);
      add_arrival(out, {blocks, warps & ~waiters}, "arrive", operands);
      add_arrival(out, {blocks, waiters}, "sync", operands);
    }
    out.add({blocks, waiters}, {"ld.shared.u32 {}, [{}+{}+4*l&0x7c]", out.name('r'), words, 4 * draw.below(32)});
  }
}

}  // namespace gridlock::fuzz
