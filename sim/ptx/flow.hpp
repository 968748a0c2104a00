// What can be learned from a function's control flow before it runs.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/ptx/program.hpp"

namespace gridlock::ptx {

class Dataflow;

struct BasicBlock {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  std::vector<std::uint32_t> next{};
};

inline bool only_computes(const Step& step) {
  return step.kind == Step::Kind::compute || step.kind == Step::Kind::special;
}

/// Whether the step after this one can follow it.
bool falls_through(const Step& step);
std::vector<BasicBlock> blocks_of(const std::vector<Step>& steps);

/// After steps have moved. `moved_to` has the new place of each old one that a branch names.
void retarget_branches(std::vector<Step>& steps, const std::vector<std::uint32_t>& moved_to);

/// Puts each new step before the old one at its key, so that branches to that one reach it too.
void insert_steps(std::vector<Step>& steps, std::multimap<std::uint32_t, Step> added);

/// Adds the steps that keep `WgmmaRegisters` up to date, if the function has a wgmma.
void watch_wgmma_registers(Routine& routine, const Module& module);

/// Puts each block after those that lead to it, and the blocks of a loop together. Drops those that nothing reaches.
void order_blocks(std::vector<Step>& steps);

/// For each register, as in Step.
struct Influence {
  std::vector<bool> matters;
  std::vector<bool> steers_a_loop;
};

/// Sets `Step::matters` and `Step::steers_a_loop`.
Influence find_what_matters(Routine& routine, const std::vector<BasicBlock>& blocks);

/// Sets `Step::traits` and `Step::shuffles_acquired_value`.
void find_idioms(Routine& routine, const Dataflow& flow, const Module& module);

/// Whether both have one line and column of the source.
bool are_from_one_expression(const Module& module, const Step& first, const Step& second);

/// Sets `Step::role` and `Step::is_returned`, and the role in the Usage of each strong access.
void find_roles(Routine& routine, const Dataflow& flow);

/// Sets `Step::idle_threads`.
void find_idle_loads(Routine& routine, const Dataflow& flow, const Module& module);

/// Sets `Step::home`.
void find_homes(Routine& routine, const Program& program);

/// Gives a receipt to each access that a later store can pass, and adds the steps that wait for their results.
void let_accesses_be_late(Routine& routine, Program& program);

/// Runs the passes above. Then it gives each register a row, from `Routine::first_row`.
void arrange(Routine& routine, Program& program);

/// The rows whose values can affect what a thread does from `pc` on.
std::vector<Reg> mattering_rows(const Routine& routine, std::uint32_t pc);

/// Those of them that can affect what it does while it is in a loop. A count of tries that is stored afterwards cannot.
std::vector<Reg> steering_rows(const Routine& routine, std::uint32_t pc);

template <class Visit>
void for_each_read(const Step& step, Visit visit) {
  if (is_register(step.guard)) visit(step.guard);
  for (const Reg reg : step.sources) {
    if (is_register(reg)) visit(reg);
  }
}

}  // namespace gridlock::ptx
