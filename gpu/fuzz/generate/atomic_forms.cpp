#include "gpu/fuzz/generate/atomic_forms.hpp"

#include <array>

namespace gridlock::fuzz {
namespace {

// `inc` and `dec` stand twice, since they have one type and the most edges.
// clang-format off
constexpr auto kAtomicForms = std::to_array<AtomicForm>({
    {"add", "u32"}, {"add", "s32"}, {"add", "u64", 8}, {"add", "f32"}, {"add", "f64", 8},
    {"add", "f16", 2}, {"add", "f16x2"}, {"add", "bf16", 2}, {"add", "bf16x2"},
    {"min", "u32"}, {"min", "s32"}, {"min", "u64", 8}, {"min", "s64", 8},
    {"max", "u32"}, {"max", "s32"}, {"max", "u64", 8}, {"max", "s64", 8},
    {"inc", "u32"}, {"inc", "u32"}, {"dec", "u32"}, {"dec", "u32"},
    {"and", "b32"}, {"and", "b64", 8}, {"or", "b32"}, {"or", "b64", 8}, {"xor", "b32"}, {"xor", "b64", 8},
    {"exch", "b32"}, {"exch", "b64", 8}, {"cas", "b16", 2}, {"cas", "b32"}, {"cas", "b64", 8},
});
// clang-format on

/// Zero, a subnormal, the least normal number, one, the greatest, infinity and two NaNs, with either sign.
std::uint64_t edge_float(Draw& draw, unsigned bits, unsigned fraction_bits) {
  const std::uint64_t sign = std::uint64_t{1} << (bits - 1);
  const std::uint64_t least_normal = std::uint64_t{1} << fraction_bits;
  const std::uint64_t infinity = sign - least_normal;
  const std::uint64_t one = (infinity >> 1) & infinity;
  const auto magnitude = draw.among<std::uint64_t>({0, 3, least_normal, least_normal, one, one, one + least_normal / 2,
                                                    infinity - 1, infinity, infinity + 1, sign - 1});
  return draw.one_in(3) ? magnitude | sign : magnitude;
}

}  // namespace

std::string AtomicForm::spelling() const {
  return fmt::format("{}{}.{}", op, is_half() && op == "add" ? ".noftz" : "", type);
}

AtomicForm draw_atomic(PartWriter& out, const FormFilter& is_wanted) {
  for (;;) {
    const AtomicForm form = out.draw.from(kAtomicForms);
    if (is_wanted(form) && (out.is_hopper() || !form.type.starts_with("bf"))) return form;
  }
}

AtomicForm draw_bulk_reduction(PartWriter& out, bool to_global) {
  if (to_global && out.draw.one_in(8)) return {out.draw.among({"min", "max"}), out.draw.among({"f16", "bf16"}), 2};
  return draw_atomic(out, [&](const AtomicForm& form) {
    if (!form.reduces() || form.type.ends_with("x2")) return false;
    return to_global || (!form.is_float() && (form.bytes == 4 || form.op == "add"));
  });
}

std::uint64_t edge_value(Draw& draw, const AtomicForm& form) {
  if (form.is_half()) {
    const unsigned fraction_bits = form.type.starts_with("bf") ? 7 : 10;
    const std::uint64_t high = form.bytes == 4 ? edge_float(draw, 16, fraction_bits) : 0;
    return high << 16 | edge_float(draw, 16, fraction_bits);
  }
  if (form.is_float()) return edge_float(draw, 8 * form.bytes, form.bytes == 4 ? 23 : 52);
  const std::uint64_t all_ones = ~std::uint64_t{0} >> (64 - 8 * form.bytes);
  return all_ones & draw.among<std::uint64_t>({0, 1, draw.below(40), all_ones, all_ones - 1, all_ones / 2,
                                               (all_ones / 2) + 1, 0xffffffff, draw.long_word()});
}

std::string values_near(Draw& draw, std::uint64_t edge, const AtomicForm& form) {
  const unsigned bits = 8 * form.bytes;
  const std::uint64_t all_ones = ~std::uint64_t{0} >> (64 - bits);
  switch (draw.below(4)) {
    case 0: return fmt::format("u{}:{:#x}", bits, edge);
    case 1: return fmt::format("u{}:{:#x}+{:#x}*l", bits, edge, draw.long_word() & all_ones);
    default: return fmt::format("u{}:{:#x}+1*l", bits, (edge - draw.below(16)) & all_ones);
  }
}

std::string any_semantics(PartWriter& out, bool is_reduction, std::uint32_t blocks) {
  const char* order = is_reduction ? out.draw.among({"", ".relaxed", ".release"})
                                   : out.draw.among({"", ".relaxed", ".release", ".acquire", ".acq_rel"});
  return out.draw.one_in(4) ? order : fmt::format("{}.{}", order, out.scope_for(blocks));
}

}  // namespace gridlock::fuzz
