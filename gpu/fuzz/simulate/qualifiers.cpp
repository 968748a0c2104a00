#include "gpu/fuzz/simulate/qualifiers.hpp"

namespace gridlock::fuzz {

std::optional<model::Order> order_of(const Operation& operation) {
  using enum model::Order;
  const std::optional<model::Order> named = word_among<model::Order>(
      operation,
      {{"relaxed", relaxed}, {"acquire", acquire}, {"release", release}, {"acq_rel", acq_rel}, {"sc", seq_cst}});
  if (named) return named;
  return word_among<model::Order>(
      operation, {{"volatile", relaxed}, {"atom", relaxed}, {"red", relaxed}, {"membar", seq_cst}, {"fence", acq_rel}});
}

model::Scope scope_of(const Operation& operation) {
  using enum model::Scope;
  return word_among<model::Scope>(operation,
                                  {{"cta", block}, {"cluster", cluster}, {"sys", system}, {"volatile", system}})
      .value_or(operation.opcode() == "mbarrier" ? block : device);
}

model::AtomicOp atomic_op_of(const Operation& operation) {
  using enum model::AtomicOp;
  return word_among<model::AtomicOp>(operation, {{"min", min},
                                                 {"max", max},
                                                 {"inc", inc},
                                                 {"dec", dec},
                                                 {"and", bit_and},
                                                 {"or", bit_or},
                                                 {"xor", bit_xor},
                                                 {"exch", exchange},
                                                 {"cas", compare_and_swap}})
      .value_or(add);
}

std::optional<model::ValueType> type_of(const Operation& operation) {
  using enum model::ValueType;
  // clang-format off
  return word_among<model::ValueType>(operation, {
      {"b16", u16}, {"u16", u16}, {"b32", u32}, {"u32", u32}, {"s32", s32}, {"b64", u64}, {"u64", u64}, {"s64", s64},
      {"f16", f16}, {"f16x2", f16x2}, {"bf16", bf16}, {"bf16x2", bf16x2}, {"f32", f32}, {"f64", f64}});
  // clang-format on
}

bool is_vector(const Operation& operation) {
  return operation.has("v2") || operation.has("v4") || operation.has("v8");
}

}  // namespace gridlock::fuzz
