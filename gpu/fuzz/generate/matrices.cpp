// The matrix instructions, which make a warp or a warpgroup meet. They work on integers, so every bit is defined.
#include "gpu/fuzz/generate/parts.hpp"
#include "gpu/fuzz/ptx_writer.hpp"

namespace gridlock::fuzz {
namespace {

const char* byte_type(Draw& draw) {
  return draw.among({"s8", "u8"});
}

void add_matrix_moves(PartWriter& out, const Who& warp) {
  Draw& draw = out.draw;
  const std::string tile = out.shared(512);
  const auto shape = [&](unsigned count) { return fmt::format("m8n8.x{}{}", count, draw.among({"", ".trans"})); };
  const std::string rows = fmt::format("{}+{}+{}*l&0x1f0", tile, 16 * draw.below(32), draw.one_in(2) ? 16 : 48);
  fill_tile(out, warp, tile, 512);
  out.sync_lanes(warp);
  if (out.is_hopper() && !draw.one_in(3)) {
    const unsigned count = draw.among({1, 2, 4});
    out.add(warp, {"stmatrix.sync.aligned.{}.shared.b16 [{}], {}", shape(count), rows, out.varied_words(count)});
    out.sync_lanes(warp);
  }
  const unsigned count = draw.among({1, 2, 4});
  out.add(warp, {"ldmatrix.sync.aligned.{}.shared.b16 {}, [{}+16*l]", shape(count), out.registers('r', count), tile});
  if (draw.one_in(2)) out.add(warp, {"movmatrix.sync.aligned.m8n8.trans.b16 {}, r0", out.name('r')});
}

void add_mma(PartWriter& out, const Who& warp) {
  Draw& draw = out.draw;
  const unsigned rows = draw.among({8, 16});
  const unsigned depth = rows == 8 ? 16 : draw.among({16, 32});
  out.add(warp, {"mma.sync.aligned.m{}n8k{}.row.col{}.s32.{}.{}.s32 {}, {}, {}, {}", rows, depth,
                 draw.among({"", ".satfinite"}), byte_type(draw), byte_type(draw), out.registers('r', rows / 4),
                 out.varied_words(rows * depth / 128), out.varied_words(depth / 16), out.varied_words(rows / 4)});
}

/// A fragment's layout is not defined, so only the stored matrix is compared.
void add_wmma(PartWriter& out, const Who& warp) {
  Draw& draw = out.draw;
  const char* type = byte_type(draw);
  const auto layout = [&] { return draw.among({"row", "col"}); };
  const std::array<const char*, 2> layouts{layout(), layout()};
  const std::array<std::string, 3> fragments{out.registers('x', 2), out.registers('x', 2), out.registers('x', 8)};
  for (std::size_t index = 0; index < layouts.size(); ++index) {
    out.add(warp, {"wmma.load.{}.sync.aligned.{}.m16n16k16.global.{} {}, [{}]", index == 0 ? 'a' : 'b',
                   layouts.at(index), type, fragments.at(index), out.random_global(256)});
  }
  out.add(warp, {"wmma.load.c.sync.aligned.{}.m16n16k16.global.s32 {}, [{}]", layout(), fragments[2],
                 out.random_global(1024)});
  out.add(warp, {"wmma.mma.sync.aligned.{0}.{1}.m16n16k16.s32.{2}.{2}.s32 {3}, {4}, {5}, {3}", layouts[0], layouts[1],
                 type, fragments[2], fragments[0], fragments[1]});
  out.add(warp,
          {"wmma.store.d.sync.aligned.{}.m16n16k16.global.s32 [{}], {}", layout(), out.global(1024), fragments[2]});
}

}  // namespace

void write_matrices(PartWriter& out) {
  const Who warp{out.draw.bit_of(out.everyone.blocks), out.draw.bit_of(out.full_warps())};
  if (out.draw.one_in(3)) return add_wmma(out, warp);
  add_matrix_moves(out, warp);
  if (out.draw.one_in(2)) add_mma(out, warp);
}

void write_warpgroup(PartWriter& out) {
  // A descriptor holds the distances between core matrices, along k and then across it, in units of 16 bytes.
  constexpr std::uint64_t kRowsTogether = std::uint64_t{8} << 16 | std::uint64_t{16} << 32;
  constexpr std::uint64_t kHalvesApart = std::uint64_t{64} << 16 | std::uint64_t{8} << 32;
  Draw& draw = out.draw;
  const Who group{draw.bit_of(out.everyone.blocks), 0xf};
  const std::string tile = out.shared(2048);
  const bool lends_registers = draw.one_in(2);
  if (lends_registers)
    out.add(group, {"setmaxnreg.dec.sync.aligned.u32 {}", kThreadRegisters - (8 * draw.from_to(1, 4))});
  out.add(group, {"st.shared.v2.b64 [{}+16*t], {{{}, {}}}", tile, out.varied(8), out.varied(8)});
  out.add(group, {"fence.proxy.async"});
  out.add(group, {"bar.sync {}, 128", out.new_barrier()});
  if (lends_registers) out.add(group, {"setmaxnreg.inc.sync.aligned.u32 {}", kThreadRegisters});
  out.add(group, {"wgmma.fence.sync.aligned"});
  const std::string sums = out.registers('r', 4);
  const unsigned products = draw.from_to(1, 2);
  for (unsigned product = 0; product < products; ++product) {
    out.add(group, {"wgmma.mma_async.sync.aligned.m64n8k32.s32.{0}.{1} {2}, desc:{3}+{4:#x}, desc:{3}+{5:#x}, pred:{6}",
                    byte_type(draw), byte_type(draw), sums, tile, draw.among({kRowsTogether, kHalvesApart}),
                    kRowsTogether + (std::uint64_t{16} * draw.below(8)), draw.among({0, 1, 1})});
    if (product + 1 == products || draw.one_in(2)) out.add(group, {"wgmma.commit_group.sync.aligned"});
  }
  const unsigned empty_groups = draw.below(2);
  if (empty_groups != 0) out.add(group, {"wgmma.commit_group.sync.aligned"});
  out.add(group, {"wgmma.wait_group.sync.aligned {}", empty_groups});
}

}  // namespace gridlock::fuzz
