// Tensor copies, by a map that the kernel makes itself.

#include "gpu/fuzz/generate/parts.hpp"
#include "model/tensor_map.hpp"

namespace gridlock::fuzz {
namespace {

using model::TensorMap;

constexpr unsigned kMostTileBytes = 512;
constexpr unsigned kMostTensorBytes = 4096;
constexpr unsigned kRowGranule = 16;

/// Returns the tensor's bytes.
std::uint64_t draw_dimensions(Draw& draw, TensorMap& map) {
  const unsigned row_bytes = map.swizzle != 0 ? map.swizzle_span() : kRowGranule * draw.from_to(1, 4);
  map.box[0] = row_bytes / map.element_bytes();
  std::uint64_t bytes = std::uint64_t{kRowGranule} * draw.from_to(1, 9);
  map.sizes[0] = bytes / map.element_bytes();
  for (unsigned axis = 1; axis < map.rank; ++axis) {
    map.strides.at(axis - 1) = bytes + (draw.one_in(4) ? kRowGranule : 0);
    map.sizes.at(axis) = draw.from_to(1, 6);
    map.box.at(axis) = draw.from_to(1, 8);
    map.steps.at(axis) = draw.among({1, 1, 1, 2});
    bytes = map.strides.at(axis - 1) * map.sizes.at(axis);
  }
  return bytes;
}

/// In shared memory, from which it is copied to the returned variable.
std::string make_map(PartWriter& out, const Who& warp, const TensorMap& map, const std::string& tensor) {
  const std::string draft = out.shared(model::kTensorMapBytes);
  std::string finished = out.scratch(model::kTensorMapBytes);
  const Who editor = out.one_lane_of(warp);
  const auto replace = [&](const char* field, unsigned bits, const Text& operands) {
    out.add(editor, {"tensormap.replace.tile.{}.shared::cta.b1024.b{} [{}], {}", field, bits, draft, operands.text});
  };
  out.add(warp, {"st.shared.u32 [{}+4*l], 0", draft});
  out.sync_lanes(warp);
  replace("global_address", 64, {"{}", tensor});
  replace("rank", 32, {"{}", map.rank - 1});
  replace("elemtype", 32, {"{}", static_cast<unsigned>(map.type)});
  for (unsigned axis = 0; axis < map.rank; ++axis) {
    replace("box_dim", 32, {"{}, {}", axis, map.box.at(axis)});
    replace("global_dim", 32, {"{}, {}", axis, map.sizes.at(axis)});
    if (axis != 0) replace("global_stride", 64, {"{}, {}", axis - 1, map.strides.at(axis - 1)});
    if (map.steps.at(axis) != 1) replace("element_stride", 32, {"{}, {}", axis, map.steps.at(axis)});
  }
  if (map.swizzle != 0) replace("swizzle_mode", 32, {"{}", map.swizzle});
  if (map.fill != 0) replace("fill_mode", 32, {"{}", map.fill});
  out.sync_lanes(warp);
  out.add(warp,
          {"tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [{}], [{}], 128",
           finished, draft});
  out.add(warp, {"fence.proxy.tensormap::generic.acquire.gpu [{}], 128", finished});
  return finished;
}

/// Only a load may begin before the tensor.
std::string draw_corner(Draw& draw, const TensorMap& map, bool loads) {
  std::string corner;
  for (unsigned axis = 0; axis < map.rank; ++axis) {
    const unsigned unit = axis == 0 ? kRowGranule / map.element_bytes() : 1;
    const unsigned start = unit * (draw.below(map.sizes.at(axis) / unit) - (loads && draw.one_in(4) ? 1 : 0));
    corner += fmt::format("{}u32:{:#x}", axis == 0 ? "" : ", ", start);
  }
  return corner;
}

std::string draw_tensor_reduction(Draw& draw, model::TensorType type) {
  constexpr std::array kWords{"add", "min", "max", "inc", "dec", "and", "or", "xor"};
  const unsigned op = draw.below(kWords.size());
  return model::reduction_for(type, static_cast<model::AtomicOp>(op)) ? fmt::format(".{}", kWords.at(op)) : "";
}

}  // namespace

void write_tensor_copy(PartWriter& out) {
  Draw& draw = out.draw;
  const Who warp{draw.bit_of(out.everyone.blocks), draw.bit_of(out.full_warps())};
  const bool loads = draw.one_in(2);
  TensorMap map;
  std::uint64_t tensor_bytes = 0;
  do {
    map = {.type = static_cast<model::TensorType>(draw.below(model::kTensorTypes.size())),
           .rank = draw.among({1U, 1U, 2U, 2U, 2U, 2U, 3U, 3U, 4U, 5U}),
           .swizzle = draw.among({0U, 0U, 1U, 2U, 3U}),
           .fill = loads && draw.one_in(3) ? 1U : 0U};
    tensor_bytes = draw_dimensions(draw, map);
  } while (model::broken_rule(map) || map.box_bytes() > kMostTileBytes || tensor_bytes > kMostTensorBytes);
  const auto bytes = static_cast<unsigned>(map.box_bytes());
  const std::string tile = out.shared(kMostTileBytes);
  const std::string finished = make_map(out, warp, map, out.random_global(tensor_bytes));
  const std::string box = fmt::format("[{}, {{{}}}]", finished, draw_corner(draw, map, loads));
  if (loads) {
    const Who leader = out.one_lane_of(warp);
    const std::string mbarrier = new_mbarrier(out, leader, 1);
    out.add(leader, {"mbarrier.arrive.expect_tx.shared.b64 _, [{}], {}", mbarrier, bytes});
    out.add(leader, {"cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes [{}], {}, [{}]",
                     map.rank, tile, box, mbarrier});
    await_parity(out, leader, mbarrier, 0);
    out.sync_lanes(warp);
    return read_tile(out, warp, tile, bytes);
  }
  fill_tile(out, warp, tile, bytes);
  const Who leader = publish_to_async_proxy(out, warp);
  const std::string reduction = draw.one_in(5) ? "" : draw_tensor_reduction(draw, map.type);
  out.add(leader, {"cp{}.async.bulk.tensor.{}d.global.shared::cta{}.bulk_group {}, [{}]",
                   reduction.empty() ? "" : ".reduce", map.rank, reduction, box, tile});
  out.add(leader, {"cp.async.bulk.commit_group"});
  out.add(leader, {"cp.async.bulk.wait_group 0"});
}

}  // namespace gridlock::fuzz
