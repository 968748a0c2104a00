// The patterns that idioms are known by.
#include <algorithm>

#include "model/collective.hpp"
#include "model/miscompilation.hpp"
#include "model/ordering.hpp"
#include "sim/ptx/dataflow.hpp"
#include "sim/ptx/flow.hpp"

namespace gridlock::ptx {
namespace {

bool acquires(const Step& step) {
  if (const auto* load = std::get_if<sim::op::Load>(&step.operation)) return model::acquires(load->order);
  const auto* atomic = std::get_if<sim::op::Atomic>(&step.operation);
  return atomic != nullptr && model::acquires(atomic->order);
}

void find_acquired_shuffles(Routine& routine) {
  std::vector<bool> is_acquired(routine.rows);
  for (Step& step : routine.steps) {
    bool reads_acquired = false;
    for_each_read(step, [&](Reg reg) { reads_acquired = reads_acquired || is_acquired[reg]; });
    if (const auto* collective = std::get_if<sim::op::Collective>(&step.operation)) {
      step.shuffles_acquired_value =
          model::is_shuffle(collective->op) && is_register(step.sources[1]) && is_acquired[step.sources[1]];
    }
    if (!acquires(step) && !(reads_acquired && only_computes(step))) continue;
    std::ranges::for_each(step.results, [&](Reg reg) { is_acquired[reg] = true; });
  }
}

// What counts is the last barrier before the next strong store, or else the first barrier.
void find_uses_before_barriers(Routine& routine) {
  constexpr std::size_t kNever = ~std::size_t{0};
  std::vector<std::size_t> next_use(routine.rows, kNever);
  std::size_t barrier = kNever;
  bool has_store = false;
  bool store_needs_barrier = false;
  for (std::size_t pc = routine.steps.size(); pc-- > 0;) {
    Step& step = routine.steps[pc];
    const bool may_be_global = step.address.space <= Space::global;
    step.traits.is_used_before_barrier =
        step.kind == Step::Kind::load && may_be_global &&
        std::ranges::any_of(step.results, [&](Reg reg) { return next_use[reg] < barrier; });
    for_each_read(step, [&](Reg reg) { next_use[reg] = pc; });
    if (std::holds_alternative<sim::op::Store>(step.operation) && may_be_global) has_store = store_needs_barrier = true;
    if (!std::holds_alternative<sim::op::Barrier>(step.operation)) continue;
    if (std::exchange(store_needs_barrier, false) || !has_store) barrier = pc;
  }
}

/// The CUDA guide builds an atomic from a loop of compare-and-swap, whose first guess is a plain load.
void find_seeds(const Step& swap, const Dataflow& flow) {
  constexpr std::size_t kMostRegisters = 16;
  std::vector<Reg> reached{swap.sources[2]};
  for (std::size_t next = 0; next < std::min(reached.size(), kMostRegisters); ++next) {
    for (Step* writer : flow.writers(reached[next])) {
      if (writer->kind == Step::Kind::compute) {
        reached.insert(reached.end(), writer->sources.begin(), writer->sources.end());
      }
      if (writer->kind != Step::Kind::load) continue;
      // nvcc may compute the two addresses in different ways.
      const AddressName loaded = flow.name_of_address(*writer);
      const AddressName swapped = flow.name_of_address(swap);
      writer->traits.seeds_compare_and_swap |= flow.base_and_offset(*writer) == flow.base_and_offset(swap) ||
                                               loaded == swapped ||
                                               (loaded.root == swapped.root && loaded.is_indexed && swapped.is_indexed);
    }
  }
}

/// The address that was rounded down to a word, if that is how `address` came about.
std::optional<Reg> before_rounding_to_a_word(Reg address, const Dataflow& flow) {
  for (const Step* writer : flow.writers(flow.original(address))) {
    if (!computes(*writer, "and.") || is_register(writer->sources.back())) continue;
    if (static_cast<std::int32_t>(flow.constant(writer->sources.back())) == -4) return writer->sources.front();
  }
  return std::nullopt;
}

void find_miscompilation(Step& step, const sim::op::Atomic& atomic, const Dataflow& flow) {
  if (!model::is_pair_of_halves(atomic.type) || atomic.op != model::AtomicOp::add) return;
  const Reg operand = flow.original(step.sources[1]);
  const bool has_result = !step.results.empty() && !flow.readers(step.results.front()).empty();
  if (!is_register(operand) && flow.constant(operand) == 1 && !has_result) step.miscompilation = model::kPairIncrement;
  const Step* cut = flow.sole_writer(operand);
  if (cut == nullptr || !computes(*cut, "cvt.") || !cut->statement->mnemonic.ends_with("64")) return;
  const Step* sum = flow.sole_writer(flow.original(cut->sources.front()));
  if (sum != nullptr && (computes(*sum, "add.") || computes(*sum, "mad."))) {
    step.miscompilation = model::kHalvesFromALongSum;
  }
}

/// The expression that builds a tensor map first clears its bytes, with an ordinary store.
void find_map_clearings(Routine& routine, const Module& module) {
  Step* store = nullptr;
  for (Step& step : routine.steps) {
    if (step.kind != Step::Kind::store) continue;
    if (step.traits.is_guarded_map_edit && store != nullptr && are_from_one_expression(module, *store, step)) {
      store->traits.is_guarded_map_edit = true;
    }
    store = step.guard != kNoReg ? &step : nullptr;
  }
}

}  // namespace

bool are_from_one_expression(const Module& module, const Step& first, const Step& second) {
  const auto has_position = [](const Step& step) {
    return step.statement != nullptr && step.statement->position != kNoPosition;
  };
  if (!has_position(first) || !has_position(second)) return false;
  const SourcePosition& own = module.positions[first.statement->position];
  const SourcePosition& other = module.positions[second.statement->position];
  return own.column != 0 && own.file == other.file && own.line == other.line && own.column == other.column;
}

void find_idioms(Routine& routine, const Dataflow& flow, const Module& module) {
  find_map_clearings(routine, module);
  find_acquired_shuffles(routine);
  find_uses_before_barriers(routine);
  for (Step& step : routine.steps) {
    const auto is_loaded = [](const Step* source) {
      return source->kind != Step::Kind::compute && source->kind != Step::Kind::special && !source->is_read_only &&
             source->address.space != Space::param;
    };
    if (step.is_read_only) {
      step.traits.can_move_to_start = std::ranges::none_of(flow.steps_behind({step.sources.front()}), is_loaded);
    }
    const auto* atomic = std::get_if<sim::op::Atomic>(&step.operation);
    if (atomic != nullptr && atomic->op == model::AtomicOp::compare_and_swap) find_seeds(step, flow);
    if (atomic != nullptr) find_miscompilation(step, *atomic, flow);
    if ((atomic == nullptr && !std::holds_alternative<sim::op::Load>(step.operation)) || bytes_of(step.type) != 4)
      continue;
    if (const std::optional<Reg> narrow = before_rounding_to_a_word(step.sources.front(), flow)) {
      step.traits.is_widened = true;
      step.sources.push_back(*narrow);
    }
  }
}

}  // namespace gridlock::ptx
