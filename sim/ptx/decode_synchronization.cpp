// Barriers, warp collectives and mbarriers. Their meaning is in model/.
#include "model/mbarrier.hpp"
#include "sim/ptx/decoder.hpp"

namespace gridlock::ptx {

using model::BarrierOp;
using model::CollectiveOp;
using model::MbarrierOp;

/// The sources are the mask and the value, and then a shuffle's selector and control.
void Decoder::emit_collective(CollectiveOp op, Type type, Regs written, Regs operands) {
  model::ValueType value_type = bytes_of(type) == 8 ? model::ValueType::u64 : model::ValueType::u32;
  if (type == Type::s32) value_type = model::ValueType::s32;
  emit({.kind = Step::Kind::operation,
        .results = std::move(written),
        .sources = std::move(operands),
        .type = type,
        .operation = sim::op::Collective{op, value_type, 0}});
}

/// The sources are the barrier's number, its count and the vote.
void Decoder::decode_barrier() {
  if (qualifiers_.take("cluster")) return decode_cluster_barrier();
  const bool is_aligned = qualifiers_.take("aligned") || statement_->mnemonic.starts_with("bar.");
  qualifiers_.take("cta");
  if (qualifiers_.take("warp") && qualifiers_.take("sync")) {
    return emit_collective(CollectiveOp::sync, Type::b32, {}, {source(operand(0), Type::b32), constant(0)});
  }
  const bool reduces = qualifiers_.take("red");
  const BarrierOp op =
      known(reduces ? qualifiers_.take_one<BarrierOp>(
                          {{"popc", BarrierOp::count}, {"and", BarrierOp::all}, {"or", BarrierOp::any}})
                    : qualifiers_.take_one<BarrierOp>({{"sync", BarrierOp::sync}, {"arrive", BarrierOp::arrive}}));
  if (reduces) qualifiers_.take_type();
  const std::size_t first = reduces ? 1 : 0;
  Step step{.kind = Step::Kind::operation, .operation = sim::op::Barrier{op, is_aligned, false}};
  step.sources = {source(operand(first), Type::u32)};
  step.sources.push_back(operand_count() == (reduces ? 4 : 2) ? source(operand(first + 1), Type::u32) : constant(0));
  step.sources.push_back(reduces ? source(operand(operand_count() - 1), Type::pred) : constant(0));
  if (reduces) step.results = {result(operand(0))};
  emit(std::move(step));
}

void Decoder::decode_shuffle() {
  if (!qualifiers_.take("sync")) throw Unknown{};
  const CollectiveOp op = known(qualifiers_.take_one<CollectiveOp>({{"idx", CollectiveOp::shuffle_index},
                                                                    {"up", CollectiveOp::shuffle_up},
                                                                    {"down", CollectiveOp::shuffle_down},
                                                                    {"bfly", CollectiveOp::shuffle_xor}}));
  qualifiers_.take("b32");
  const auto word = [&](std::size_t index) { return source(operand(index), Type::b32); };
  emit_collective(op, Type::b32, results(operand(0)), {word(4), word(1), word(2), word(3)});
}

void Decoder::decode_vote() {
  if (!qualifiers_.take("sync")) throw Unknown{};
  const CollectiveOp op = known(qualifiers_.take_one<CollectiveOp>({{"ballot", CollectiveOp::ballot},
                                                                    {"all", CollectiveOp::all},
                                                                    {"any", CollectiveOp::any},
                                                                    {"uni", CollectiveOp::uniform}}));
  qualifiers_.take_type();
  emit_collective(op, Type::pred, {result(operand(0))},
                  {source(operand(2), Type::b32), source(operand(1), Type::pred)});
}

void Decoder::decode_match() {
  qualifiers_.take("sync");
  const CollectiveOp op =
      known(qualifiers_.take_one<CollectiveOp>({{"any", CollectiveOp::match_any}, {"all", CollectiveOp::match_all}}));
  const Type type = known(qualifiers_.take_type());
  const Regs written = results(operand(0));
  emit_collective(op, type, {written.front()}, {source(operand(2), Type::b32), source(operand(1), type)});
  if (written.size() == 2) assign(written.back(), compute("setp.ne.u32", {written.front(), constant(0)}));
}

void Decoder::decode_redux() {
  qualifiers_.take("sync");
  const CollectiveOp op = known(qualifiers_.take_one<CollectiveOp>({{"add", CollectiveOp::reduce_add},
                                                                    {"min", CollectiveOp::reduce_min},
                                                                    {"max", CollectiveOp::reduce_max},
                                                                    {"and", CollectiveOp::reduce_and},
                                                                    {"or", CollectiveOp::reduce_or},
                                                                    {"xor", CollectiveOp::reduce_xor}}));
  const Type type = known(qualifiers_.take_one<Type>({{"u32", Type::u32}, {"s32", Type::s32}, {"b32", Type::b32}}));
  emit_collective(op, type, {result(operand(0))}, {source(operand(2), Type::b32), source(operand(1), type)});
}

void Decoder::decode_activemask() {
  qualifiers_.take("b32");
  emit({.kind = Step::Kind::special,
        .special = Special::activemask,
        .results = {result(operand(0))},
        .operation = sim::op::ActiveMask{}});
}

void Decoder::decode_dependency() {
  emit({.kind = Step::Kind::operation,
        .operation = known(qualifiers_.take_one<sim::Instruction>(
            {{"launch_dependents", sim::op::LaunchDependents{}}, {"wait", sim::op::WaitForGrids{}}}))});
}

MbarrierOp Decoder::take_mbarrier_op() {
  if (qualifiers_.take("arrive")) {
    return qualifiers_
        .take_one<MbarrierOp>(
            {{"noComplete", MbarrierOp::arrive_no_complete}, {"expect_tx", MbarrierOp::arrive_expect_tx}})
        .value_or(MbarrierOp::arrive);
  }
  if (qualifiers_.take("arrive_drop")) {
    return qualifiers_
        .take_one<MbarrierOp>(
            {{"noComplete", MbarrierOp::arrive_drop_no_complete}, {"expect_tx", MbarrierOp::arrive_drop_expect_tx}})
        .value_or(MbarrierOp::arrive_drop);
  }
  const bool on_parity = qualifiers_.take("parity");
  return known(
      qualifiers_.take_one<MbarrierOp>({{"init", MbarrierOp::init},
                                        {"inval", MbarrierOp::inval},
                                        {"expect_tx", MbarrierOp::expect_tx},
                                        {"complete_tx", MbarrierOp::complete_tx},
                                        {"test_wait", on_parity ? MbarrierOp::test_wait_parity : MbarrierOp::test_wait},
                                        {"try_wait", on_parity ? MbarrierOp::try_wait_parity : MbarrierOp::try_wait}}));
}

void Decoder::decode_mbarrier() {
  qualifiers_.take("b64");
  if (qualifiers_.take("pending_count")) {
    emit({.kind = Step::Kind::pending_count,
          .results = {result(operand(0))},
          .sources = {source(operand(1), Type::b64)}});
    return;
  }
  const MbarrierOp op = take_mbarrier_op();
  const Space space = take_space();
  const Semantics semantics = take_semantics();
  const model::Scope scope = semantics.scope.value_or(model::Scope::block);

  const bool has_result = model::is_arrival(op) || model::is_wait(op);
  const std::size_t first = has_result ? 1 : 0;
  Step step = memory_step(Step::Kind::operation, space, operand(first));
  const bool keeps_token = model::is_arrival(op) && operand(0).kind != Operand::Kind::sink;
  step.operation = sim::op::Mbarrier{op, semantics.order == model::Order::relaxed, scope, keeps_token};
  step.type = model::is_wait(op) && !model::waits_on_parity(op) ? Type::b64 : Type::u32;
  const bool is_left_out = operand_count() == first + 1 && (model::is_arrival(op) || op == MbarrierOp::inval);
  step.sources.push_back(is_left_out ? constant(1) : source(operand(first + 1), step.type));
  if (has_result) step.results = {result(operand(0))};
  step.traits.starts_or_ends_mbarrier = op == MbarrierOp::init || op == MbarrierOp::inval;
  emit(std::move(step));
}

}  // namespace gridlock::ptx
