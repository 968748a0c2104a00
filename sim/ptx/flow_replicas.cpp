// Where a tensor has fewer elements than its block has threads, Triton has several threads load each element, and only
// one of them store it. If the others drop what they compute, their loads can do no harm, even beside that store.
#include <algorithm>
#include <bit>
#include <ranges>

#include "model/collective.hpp"
#include "sim/ptx/dataflow.hpp"
#include "sim/ptx/flow.hpp"

namespace gridlock::ptx {
namespace {

/// A set of the bits of `%tid.x`. It stands for the threads that have any of them.
using ThreadBits = std::uint16_t;
constexpr ThreadBits kAllThreadBits = (1U << sim::kThreadBits) - 1;
constexpr ThreadBits kUnused = 0xffff;
constexpr int kDeepestExpression = 8;

const Step* unguarded_writer(Reg reg, const Dataflow& flow) {
  const Step* writer = flow.sole_writer(reg);
  return writer != nullptr && writer->guard == kNoReg && writer->results.size() == 1 ? writer : nullptr;
}

/// Those in which `reg` is not 0, if it is some bits of `%tid.x`.
ThreadBits bits_held_by(Reg reg, const Dataflow& flow, int depth = 0) {
  const Step* writer = unguarded_writer(reg, flow);
  if (writer == nullptr || depth == kDeepestExpression) return 0;
  if (writer->kind == Step::Kind::special) return writer->special == Special::tid_x ? kAllThreadBits : 0;
  if (computes(*writer, "mov.") && writer->sources.size() == 1)
    return bits_held_by(writer->sources[0], flow, depth + 1);
  if (!computes(*writer, "and.b32") || is_register(writer->sources[1])) return 0;
  return bits_held_by(writer->sources[0], flow, depth + 1) & flow.constant(writer->sources[1]);
}

/// Threads in which it is sure to be false.
ThreadBits threads_failing(Reg predicate, const Dataflow& flow, int depth = 0) {
  const Step* writer = unguarded_writer(predicate, flow);
  if (writer == nullptr || writer->sources.size() != 2 || depth == kDeepestExpression) return 0;
  const Reg left = writer->sources[0];
  const Reg right = writer->sources[1];
  if (computes(*writer, "and.pred") && std::ranges::none_of(writer->statement->operands, &Operand::negated))
    return threads_failing(left, flow, depth + 1) | threads_failing(right, flow, depth + 1);
  if (is_register(right)) return 0;
  const std::uint64_t bound = flow.constant(right);
  if (computes(*writer, "setp.eq.") && bound == 0) return bits_held_by(left, flow);
  return computes(*writer, "setp.lt.") && std::has_single_bit(bound) ? bits_held_by(left, flow) & ~(bound - 1) : 0;
}

bool is_tritons_global_load(const Step& step, const Module& module) {
  return step.kind == Step::Kind::load && step.address.space == Space::global &&
         language_of(module, step.statement->position) == sim::Language::triton;
}

/// The bits that a lane may have although a lane with none of `idle` takes its value.
ThreadBits bits_crossed_by(const Step& shuffle, model::CollectiveOp op, ThreadBits idle, const Dataflow& flow) {
  constexpr unsigned kLaneBits = model::kWarpSize - 1;
  const Reg selector = shuffle.sources[2];
  if (op == model::CollectiveOp::shuffle_xor && !is_register(selector)) return flow.constant(selector) & kLaneBits;
  const bool are_last_lanes_idle = std::has_single_bit(model::kWarpSize - (idle & kLaneBits));
  return op == model::CollectiveOp::shuffle_up && are_last_lanes_idle ? 0 : kLaneBits;
}

/// The threads in which the step's inputs make no difference, given those in which its results make none.
ThreadBits idle_threads_of(const Step& step, ThreadBits of_results, const Dataflow& flow, const Module& module) {
  if (only_computes(step)) return of_results;
  if (is_tritons_global_load(step, module)) return step.idle_threads;
  if (const auto* collective = std::get_if<sim::op::Collective>(&step.operation))
    return model::is_shuffle(collective->op)
               ? of_results & kAllThreadBits & ~bits_crossed_by(step, collective->op, of_results, flow)
               : 0;
  return step.guard_negated ? 0 : threads_failing(step.guard, flow);
}

}  // namespace

void find_idle_loads(Routine& routine, const Dataflow& flow, const Module& module) {
  const std::optional<Dim3> block = routine.source->required_threads;
  if (module.is_from_nvvm || !block || block->count() != block->x) return;
  std::vector<ThreadBits> idle(routine.rows, kUnused);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (Step& step : routine.steps | std::views::reverse) {
      ThreadBits of_results = kUnused;
      std::ranges::for_each(step.results, [&](Reg reg) { of_results &= idle[reg]; });
      // If no store takes its value, nothing shows that its threads are copies of one another.
      if (is_tritons_global_load(step, module)) step.idle_threads = of_results != kUnused ? of_results : 0;
      const ThreadBits of_inputs = idle_threads_of(step, of_results, flow, module);
      for_each_read(step, [&](Reg reg) {
        has_changed |= (idle[reg] & ~of_inputs) != 0;
        idle[reg] &= of_inputs;
      });
    }
  }
}

}  // namespace gridlock::ptx
