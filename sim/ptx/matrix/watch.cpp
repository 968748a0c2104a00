// Puts a step that watches them before each that touches the registers of a wgmma, or copies of those.
#include <algorithm>

#include "sim/ptx/flow.hpp"
#include "sim/ptx/matrix/matrix_step.hpp"
#include "sim/ptx/sites.hpp"

namespace gridlock::ptx {
namespace {

constexpr std::uint32_t kNotWatched = ~std::uint32_t{0};

bool is_wgmma(const Step& step) {
  return step.matrix != nullptr && step.matrix->action == MatrixStep::Action::start_wgmma;
}

bool is_wait(const Step& step) {
  return step.matrix != nullptr && step.matrix->action == MatrixStep::Action::wait;
}

RegisterUse::Kind kind_of_use(const Step& step) {
  if (is_wgmma(step)) return RegisterUse::Kind::wgmma;
  if (step.kind != Step::Kind::compute) return RegisterUse::Kind::other;
  const std::string_view mnemonic = step.statement->mnemonic;
  const std::string_view name = mnemonic.substr(0, mnemonic.find('.'));
  if (name == "mov") return RegisterUse::Kind::move;
  const bool packs = name == "cvt" || name == "prmt" || name == "bfi" || name == "or";
  return packs ? RegisterUse::Kind::pack : RegisterUse::Kind::other;
}

/// A wgmma's descriptors are read at once, and its accumulators are among its results.
std::span<const Reg> watched_sources(const Step& step) {
  constexpr std::size_t kRegistersOfA = 4;
  if (!is_wgmma(step)) return {step.sources.data(), step.sources.size()};
  return {step.sources.data(), step.matrix->a_is_shared ? 0 : kRegistersOfA};
}

/// For each register, its number among those that are watched. One that only ever holds a constant is not: a compiler
/// uses it for whatever needs that constant.
std::vector<std::uint32_t> number_registers(const Routine& routine) {
  std::vector<Regs> copies(routine.rows);
  std::vector<bool> varies(routine.rows);
  std::vector<Reg> left;
  for (const Step& step : routine.steps) {
    const bool moves = kind_of_use(step) == RegisterUse::Kind::move;
    for (const Reg result : step.results) {
      if (!moves || std::ranges::any_of(step.sources, is_register)) varies[result] = true;
    }
    for (const Reg source : step.sources) {
      if (!moves || !is_register(source)) continue;
      copies[source].push_back(step.results.front());
      copies[step.results.front()].push_back(source);
    }
    if (!is_wgmma(step)) continue;
    left.insert(left.end(), step.results.begin(), step.results.end());
    std::ranges::copy_if(watched_sources(step), std::back_inserter(left), is_register);
  }
  std::vector<std::uint32_t> numbers(routine.rows, kNotWatched);
  for (std::uint32_t next = 0; !left.empty();) {
    const Reg reg = left.back();
    left.pop_back();
    if (numbers[reg] != kNotWatched || !varies[reg]) continue;
    numbers[reg] = next++;
    left.insert(left.end(), copies[reg].begin(), copies[reg].end());
  }
  return numbers;
}

RegisterUse use_by(const Step& step, const std::vector<std::uint32_t>& numbers) {
  const auto watched = [&](std::span<const Reg> regs) {
    std::vector<std::uint32_t> found;
    for (const Reg reg : regs) {
      if (is_register(reg) && numbers[reg] != kNotWatched) found.push_back(numbers[reg]);
    }
    return found;
  };
  return {.kind = kind_of_use(step),
          .read = watched(watched_sources(step)),
          .written = watched({step.results.data(), step.results.size()}),
          .shape = is_wgmma(step) ? step.matrix->product.shape : model::MatrixShape{}};
}

/// Whether this is a wgmma with A in registers, whose wait comes from the same expression of Triton's. Where the user
/// writes the wait, as in Gluon, it is a call of its own, in another line or column.
bool is_pipelined_by_compiler(const Step& step, const Routine& routine, const Module& module) {
  if (!is_wgmma(step) || step.matrix->a_is_shared) return false;
  if (language_of(module, step.statement->position) != sim::Language::triton) return false;
  const auto wait = std::find_if(routine.steps.begin() + (&step - routine.steps.data()), routine.steps.end(), is_wait);
  return wait != routine.steps.end() && are_from_one_expression(module, step, *wait);
}

/// Triton adds up a dot's partial sums between its wgmmas, if `max_num_imprecise_acc` asks for that.
bool is_part_of_dot(const Step& step, const Step* wgmma, const Module& module) {
  return wgmma != nullptr && are_from_one_expression(module, step, *wgmma) &&
         language_of(module, step.statement->position) == sim::Language::triton;
}

}  // namespace

void watch_wgmma_registers(Routine& routine, const Module& module) {
  if (std::ranges::none_of(routine.steps, is_wgmma)) return;
  const std::vector<std::uint32_t> numbers = number_registers(routine);
  std::multimap<std::uint32_t, Step> watches;
  const Step* last_wgmma = nullptr;
  for (const Step& step : routine.steps) {
    if (is_wgmma(step)) last_wgmma = &step;
    RegisterUse use = use_by(step, numbers);
    if (use.read.empty() && use.written.empty()) continue;
    use.is_pipelined_by_compiler = is_pipelined_by_compiler(step, routine, module);
    use.is_part_of_dot = is_part_of_dot(step, last_wgmma, module);
    const MatrixStep watch{.action = MatrixStep::Action::watch_registers, .use = std::move(use)};
    watches.emplace(&step - routine.steps.data(), Step{.kind = Step::Kind::matrix,
                                                       .guard_negated = step.guard_negated,
                                                       .guard = step.guard,
                                                       .matrix = std::make_shared<MatrixStep>(watch),
                                                       .statement = step.statement});
  }
  insert_steps(routine.steps, std::move(watches));
}

}  // namespace gridlock::ptx
