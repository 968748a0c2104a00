#include "gpu/fuzz/spread.hpp"

#include <tuple>
#include <utility>

#include "sim/toolchain/codec.hpp"

namespace gridlock::fuzz {

// None of this is in an unnamed namespace, since the codec finds each `fields_of` by its argument.

struct Question {
  Program program{};
  Checks checks{};
};

inline auto fields_of(Shape& shape) {
  auto& [target, is_exact, blocks, threads, cluster, kernels] = shape;
  return std::tie(target, is_exact, blocks, threads, cluster, kernels);
}

inline auto fields_of(Who& who) {
  auto& [blocks, warps, lanes] = who;
  return std::tie(blocks, warps, lanes);
}

inline auto fields_of(Formula& formula) {
  auto& [base, per_thread, per_lane, per_block, mask] = formula;
  return std::tie(base, per_thread, per_lane, per_block, mask);
}

inline auto fields_of(Operand& operand) {
  auto& [kind, before, name, width, formula, rank] = operand;
  return std::tie(kind, before, name, width, formula, rank);
}

inline auto fields_of(Operation& operation) {
  auto& [who, until, mnemonic, operand_text, operands, after, line] = operation;
  return std::tie(who, until, mnemonic, operand_text, operands, after, line);
}

inline auto fields_of(Variable& variable) {
  auto& [kind, name, bytes, fill, is_random] = variable;
  return std::tie(kind, name, bytes, fill, is_random);
}

inline auto fields_of(Part& part) {
  auto& [feature, variables, operations] = part;
  return std::tie(feature, variables, operations);
}

inline auto fields_of(Program& program) {
  auto& [shape, parts, origin] = program;
  return std::tie(shape, parts, origin);
}

inline auto fields_of(Effort& effort) {
  auto& [schedules, states, searches_exact] = effort;
  return std::tie(schedules, states, searches_exact);
}

inline auto fields_of(Checks& checks) {
  auto& [effort, uses_fibers] = checks;
  return std::tie(effort, uses_fibers);
}

inline auto fields_of(Question& question) {
  auto& [program, checks] = question;
  return std::tie(program, checks);
}

inline auto fields_of(Behaviour& behaviour) {
  auto& [verdict, remark, outcomes] = behaviour;
  return std::tie(verdict, remark, outcomes);
}

inline auto fields_of(Disagreement& disagreement) {
  auto& [between, detail, column] = disagreement;
  return std::tie(between, detail, column);
}

inline auto fields_of(Simulated& simulated) {
  auto& [model, allowed, ran_on_fibers, has_axioms, disagreement] = simulated;
  return std::tie(model, allowed, ran_on_fibers, has_axioms, disagreement);
}

Case simulate_among(sim::Ranks& ranks, Program program, const Checks& checks, const sim::StopCondition& should_stop) {
  const sim::Ranks::Claim claim(ranks);
  if (claim.rank() != 0) {
    const std::optional<std::string> answer =
        ranks.ask(claim.rank(), sim::encoded(Question{program, checks}), should_stop);
    if (answer) return {std::move(program), checks, sim::decoded<Simulated>(*answer)};
  }
  return {std::move(program), checks};
}

sim::Ranks::Answerer simulation_answerer() {
  return [](const std::string& question, const sim::StopCondition& /*is_withdrawn*/) {
    auto [program, checks] = sim::decoded<Question>(question);
    return sim::encoded<Simulated>(Case(std::move(program), checks));
  };
}

}  // namespace gridlock::fuzz
