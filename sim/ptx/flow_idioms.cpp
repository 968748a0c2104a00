// The patterns that idioms are known by.
#include <algorithm>

#include "model/collective.hpp"
#include "model/ordering.hpp"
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

/// The steps that write each register.
class Writers {
 public:
  explicit Writers(Routine& routine) : writers_(routine.rows) {
    for (Step& step : routine.steps) {
      std::ranges::for_each(step.results, [&](Reg reg) { writers_[reg].push_back(&step); });
    }
  }

  [[nodiscard]] std::span<Step* const> of(Reg reg) const {
    return is_register(reg) ? std::span(writers_[reg]) : std::span<Step* const>();
  }

  /// The register or constant that `reg` is a copy of, perhaps in another state space.
  [[nodiscard]] Reg original(Reg reg) const {
    constexpr int kLongestChain = 8;
    for (int length = 0; length < kLongestChain && of(reg).size() == 1; ++length) {
      const Step& writer = *of(reg).front();
      const std::string_view mnemonic = writer.statement->mnemonic;
      if (writer.kind != Step::Kind::compute || (!mnemonic.starts_with("mov") && !mnemonic.starts_with("cvta"))) break;
      reg = writer.sources.front();
    }
    return reg;
  }

 private:
  std::vector<std::vector<Step*>> writers_;
};

/// A register and an offset, however the offset is split between an `add` and the instruction.
std::pair<Reg, std::int64_t> base_and_offset(const Step& access, const Writers& writers, const Program& program) {
  const Reg base = writers.original(access.sources.front());
  if (writers.of(base).size() != 1) return {base, access.address.offset};
  const Step& writer = *writers.of(base).front();
  if (writer.kind != Step::Kind::compute || !writer.statement->mnemonic.starts_with("add.") ||
      is_register(writer.sources.back())) {
    return {base, access.address.offset};
  }
  const auto added = static_cast<std::int64_t>(program.constants[writer.sources.back() - kConstant].front());
  return {writers.original(writer.sources.front()), access.address.offset + added};
}

/// The CUDA guide builds an atomic from a loop of compare-and-swap, whose first guess is a plain load.
void find_seeds(const Step& swap, const Writers& writers, const Program& program) {
  constexpr std::size_t kMostRegisters = 16;
  std::vector<Reg> reached{swap.sources.back()};
  for (std::size_t next = 0; next < std::min(reached.size(), kMostRegisters); ++next) {
    for (Step* writer : writers.of(reached[next])) {
      if (writer->kind == Step::Kind::compute) {
        reached.insert(reached.end(), writer->sources.begin(), writer->sources.end());
      }
      if (writer->kind != Step::Kind::load) continue;
      writer->traits.seeds_compare_and_swap |=
          base_and_offset(*writer, writers, program) == base_and_offset(swap, writers, program);
    }
  }
}

bool is_rounded_down_to_a_word(Reg address, const Writers& writers, const Program& program) {
  return std::ranges::any_of(writers.of(writers.original(address)), [&](const Step* writer) {
    if (!writer->statement->mnemonic.starts_with("and.") || writer->sources.empty()) return false;
    const Reg mask = writer->sources.back();
    return !is_register(mask) && static_cast<std::int32_t>(program.constants[mask - kConstant].front()) == -4;
  });
}

}  // namespace

void find_idioms(Routine& routine, const Program& program) {
  find_acquired_shuffles(routine);
  find_uses_before_barriers(routine);
  const Writers writers(routine);
  for (Step& step : routine.steps) {
    const auto* atomic = std::get_if<sim::op::Atomic>(&step.operation);
    if (atomic != nullptr && atomic->op == model::AtomicOp::compare_and_swap) find_seeds(step, writers, program);
    if (atomic == nullptr && !std::holds_alternative<sim::op::Load>(step.operation)) continue;
    step.traits.is_widened =
        bytes_of(step.type) == 4 && is_rounded_down_to_a_word(step.sources.front(), writers, program);
  }
}

}  // namespace gridlock::ptx
