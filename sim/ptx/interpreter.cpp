// Which lanes run, and where they go.
#include "sim/ptx/interpreter.hpp"

#include <fmt/core.h>

#include "sim/base/vector_loops.hpp"

namespace gridlock::ptx {
namespace {

using model::LaneMask;
using Pace = sim::WarpTurn::Pace;

/// Rounds of a loop, or calls, after which lanes give way. A spin on a plain load would otherwise never end its step.
constexpr int kRoundsPerStep = 1024;

GRIDLOCK_VECTOR_LOOPS LaneMask true_lanes(const Row& predicates) {
  std::uint64_t lanes = 0;
  for (std::uint64_t lane = 0; lane < model::kWarpSize; ++lane) {
    lanes |= (predicates[lane] & 1) << lane;
  }
  return static_cast<LaneMask>(lanes);
}

unsigned first_of(LaneMask lanes) {
  return static_cast<unsigned>(std::countr_zero(lanes));
}

}  // namespace

void Interpreter::begin_run() {
  grids_.clear();
  for (const std::unique_ptr<WarpContext>& warp : warps_) {
    if (warp) warp->live = 0;
  }
}

std::optional<sim::Variable> Interpreter::shared_variable(sim::RegionId region) const {
  return around_.tables.shared_variables.at(region - sim::kFirstSharedVariable);
}

bool Interpreter::is_one_call(sim::SiteId first, sim::SiteId second) const {
  return around_.tables.sites.are_one_call(first, second);
}

WarpContext& Interpreter::context_of(const sim::State& state, sim::Slot slot, sim::ActorId thread) {
  const std::size_t index = slot / model::kWarpSize;
  if (index >= warps_.size()) warps_.resize(index + 1);
  if (!warps_[index]) warps_[index] = std::make_unique<WarpContext>();
  WarpContext& warp = *warps_[index];
  if (warp.live != 0) return warp;

  const sim::Block& block = state.block_at(slot);
  warp.begin(grids_.at(block.grid));
  warp.place(thread, slot);
  warp.live = block.warps[sim::warp_of(thread)].present;
  warp.positions.move(model::kAllLanes, {});
  return warp;
}

const sim::Operation& Interpreter::resume(sim::Engine& engine, sim::Slot slot, sim::ActorId thread,
                                          std::uint64_t /*result*/) {
  return resume_warp(engine, context_of(engine.state(), slot, thread), sim::lane_of(thread));
}

const sim::Operation& Interpreter::resume_warp(sim::Engine& engine, WarpContext& warp, unsigned lane) {
  engine_ = &engine;
  warp_ = &warp;
  halted_ = 0;
  loop_rounds_left_ = kRoundsPerStep;
  operation_.lanes = 0;
  operation_.taints = {};
  operation_.tile = nullptr;
  if (warp.awaiting != 0) take_results(engine.turn().ready & warp.awaiting);
  run_ready_lanes(lane);
  return operation_;
}

void Interpreter::run_ready_lanes(unsigned own_lane) {
  const sim::WarpTurn& turn = engine_->turn();
  const Positions& positions = warp_->positions;
  LaneMask lanes = turn.ready;
  if (turn.coming == 0 && positions.are_one()) {
    at_ = positions.of(own_lane);
    run(lanes, kNowhere);
    if (operation_.lanes != 0) return;
  }
  const Position coming = positions.furthest_behind(turn.pace == Pace::together ? turn.coming : 0);
  if (turn.pace == Pace::stopped_waiting) lanes = positions.lanes_at(positions.of(own_lane), lanes);
  while (operation_.lanes == 0 && (lanes &= ~halted_) != 0) {
    if (turn.pace == Pace::apart) lanes = positions.lanes_at(positions.of(own_lane), lanes);
    const Position& behind = positions.furthest_behind(lanes);
    if (coming <= behind) return;
    at_ = behind;
    const LaneMask group = positions.lanes_at(behind, lanes);
    run(group, group == lanes ? coming : std::min(positions.furthest_behind(lanes & ~group), coming));
  }
}

/// Runs `group` from `at_` until it issues an operation, parts, or reaches or passes the nearest of the other lanes.
void Interpreter::run(LaneMask group, const Position& others) {
  const Step* const steps = warp_->grid->program->routines[at_.routine].steps.data();
  const bool may_meet = others.height == at_.height && others.routine == at_.routine;
  const std::uint32_t meeting = may_meet ? others.pc : ~std::uint32_t{0};
  while (at_.pc < meeting && (group &= ~halted_) != 0) {
    const Step& step = steps[at_.pc];
    ++tally_.steps;
    const LaneMask active = step.guard == kNoReg ? group : guarded(step, group);
    if (active != 0 && step.kind == Step::Kind::branch) {
      if (branch(step, group, active)) continue;
      return;
    }
    if (active != 0 && step.kind == Step::Kind::compute) {
      compute(step, active);
    } else if (active != 0 && !execute(step, active)) {
      if (group != active) warp_->positions.move(group & ~active, at_.next());
      return;
    }
    ++at_.pc;
  }
  warp_->positions.move(group, at_);
}

/// For a step that neither branches nor only computes. False if it has moved the active lanes itself.
bool Interpreter::execute(const Step& step, LaneMask active) {
  const auto each_lane = [&](void (Interpreter::*action)(unsigned, const Step&)) {
    model::for_each_lane(active, [&](unsigned lane) { (this->*action)(lane, step); });
  };
  switch (step.kind) {
    case Step::Kind::special:
      // Where no lane takes another along, only the engine can say which are here together.
      if (step.special == Special::activemask && step.matters && engine_->state().machine.lanes_alone) {
        issue(step, active);
        return false;
      }
      read_special(step, active);
      return true;
    case Step::Kind::load:
      if (step.idle_threads != 0) active &= ~harmless_idle_lanes(step, active);
      if (active != 0) access(step, active);
      return true;
    case Step::Kind::store: access(step, active); return true;
    case Step::Kind::pending_count: count_pending(step, active); return true;
    case Step::Kind::matrix: return run_matrix_step(step, active);
    case Step::Kind::system_call: each_lane(&Interpreter::system_call); return true;
    case Step::Kind::trap: each_lane(&Interpreter::trap); return true;
    case Step::Kind::operation:
      // Mostly the access that it waits for was not late.
      if (std::holds_alternative<sim::op::Await>(step.operation) && lanes_owed(step, active) == 0) return true;
      issue(step, active);
      return false;
    case Step::Kind::call:
      each_lane(&Interpreter::call);
      pause_if_due(step, active & ~halted_);
      return false;
    case Step::Kind::ret: each_lane(&Interpreter::return_from_call); return false;
    default: break;
  }
  std::string what = fmt::format("the instruction `{}`", step.statement->mnemonic);
  for (const Operand& operand : step.statement->operands) {
    if (operand.kind == Operand::Kind::special) what += fmt::format(" with `{}`", operand.name);
    if (operand.kind != Operand::Kind::symbol || operand.symbol.kind != Symbol::Kind::function) continue;
    what = fmt::format("a call of `{}`", demangled(warp_->grid->program->module->functions[operand.symbol.index].name));
  }
  refuse(step, what);
}

LaneMask Interpreter::guarded(const Step& step, LaneMask group) {
  const LaneMask set = true_lanes(warp_->row(step.guard));
  const LaneMask active = group & (step.guard_negated ? ~set : set);
  const LaneMask tainted = warp_->tainted_lanes(step.guard) & group;
  if (tainted == 0) return active;
  if (step.kind != Step::Kind::compute) {
    require_defined(step, step.guard, Type::pred, tainted, "decides a branch");
    return active;
  }
  // Like a selection, this only makes the results undefined.
  const PerLane<sim::Taint> guards = warp_->taints[step.guard];
  compute(step, active & tainted);
  model::for_each_lane(tainted, [&](unsigned lane) {
    const sim::Taint taint = guards[lane].spread();
    std::ranges::for_each(step.results, [&](Reg result) { warp_->set_taint(result, lane, taint); });
  });
  return active & ~tainted;
}

/// True if the whole group has gone to `at_`, and runs on from there.
bool Interpreter::branch(const Step& step, LaneMask group, LaneMask taken) {
  Position target = at_;
  target.pc = step.targets.front();
  const bool goes_back = target.pc <= at_.pc;
  if (taken == group && step.sources.empty() && (!goes_back || --loop_rounds_left_ > 0)) {
    at_ = target;
    return true;
  }
  ++at_.pc;
  if (taken != group) warp_->positions.move(group & ~taken, at_);
  if (step.sources.empty()) {
    warp_->positions.move(taken, target);
    if (goes_back) pause_if_due(step, taken);
    return false;
  }
  require_defined(step, step.sources.front(), Type::u32, taken, "decides a branch");
  model::for_each_lane(taken, [&](unsigned lane) {
    const std::uint64_t index = warp_->get(step.sources.front(), lane, Type::u32).bits;
    if (index >= step.targets.size()) {
      return fail(lane, step, {.violation = model::Violation::invalid_call, .text = "a jump goes past its table"});
    }
    target.pc = step.targets[index];
    warp_->positions.move(model::lane_bit(lane), target);
  });
  pause_if_due(step, taken & ~halted_);
  return false;
}

void Interpreter::pause_if_due(const Step& step, LaneMask lanes) {
  if (--loop_rounds_left_ > 0 || lanes == 0) return;
  operands_.assign(1, {});
  operation_ = {.instruction = sim::op::Pause{}, .site = site_of(step, lanes), .lanes = lanes, .operands = operands_};
}

sim::SiteId Interpreter::site_of(const Step& step, LaneMask lanes) {
  if (at_.height == 0) return step.site;
  const std::vector<Frame>& frames = warp_->stacks[first_of(lanes)].frames;
  return frames.empty() ? step.site : around_.tables.sites.in_call(step.site, frames.back().site);
}

void Interpreter::fail(unsigned lane, const Step& step, sim::Fault fault) {
  if (model::has_lane(halted_, lane)) return;
  fault.site = site_of(step, model::lane_bit(lane));
  engine_->fail(warp_->first_slot + lane, fault);
  if (!fault.goes_on()) halted_ |= model::lane_bit(lane);
}

void Interpreter::trap(unsigned lane, const Step& step) {
  const char* hint =
      warp_->found_no_workspace ? " (as a grid barrier does, unless the launch is cooperative)" : nullptr;
  fail(lane, step, {.violation = model::Violation::trap, .text = hint});
}

void Interpreter::report_use(unsigned lane, const Step& step, const sim::Taint& taint, const char* use,
                             bool only_warns) {
  sim::Fault fault{.violation = model::Violation::undefined_shuffle_used,
                   .warning = only_warns,
                   .value = taint.offset,
                   .text = use,
                   .other = {{.thread = warp_->first_thread + lane, .site = taint.site}}};
  if (taint.region != sim::kNullRegion) {
    fault.violation = model::Violation::undefined_value_used;
    fault.address = sim::Address{.region = taint.region, .offset = taint.offset};
  }
  fail(lane, step, fault);
}

void Interpreter::report_uses(const Step& step, Reg reg, Type type, LaneMask tainted, const char* use) {
  model::for_each_lane(tainted, [&](unsigned lane) {
    if (const sim::Taint taint = warp_->get(reg, lane, type).taint) report_use(lane, step, taint, use);
  });
}

void Interpreter::refuse(const Step& step, const std::string& what) {
  const Location where = sim::own_lines(around_.tables.sites.stack(step.site)).front();
  throw sim::Unsupported(fmt::format("{}:{}: {} is not supported", where.file, where.line, what));
}

std::uint64_t Interpreter::fingerprint(sim::Slot slot) {
  const std::size_t index = slot / model::kWarpSize;
  const unsigned lane = slot % model::kWarpSize;
  if (index >= warps_.size() || !warps_[index] || !model::has_lane(warps_[index]->live, lane)) return 0;
  const WarpContext& warp = *warps_[index];
  sim::Hasher hasher;
  // Hashing every frame at each poll would make an endless recursion quadratic. So no such state ever recurs.
  constexpr std::size_t kDeepestSpin = 64;
  if (!warp.stacks.empty() && warp.stacks[lane].frames.size() > kDeepestSpin) return hasher.add(++too_deep_).value();
  hasher.add(warp.positions.of(lane).routine, warp.positions.of(lane).pc, warp.novelties[lane]);
  mattering_.for_each(warp, lane, [&](Reg reg) { hasher.add(warp.rows[reg][lane]); });
  if (warp.stacks.empty()) return hasher.value();
  for (const Frame& frame : warp.stacks[lane].frames) {
    hasher.add(frame.call.routine, frame.call.pc);
    std::ranges::for_each(frame.saved, [&](const Value& value) { hasher.add(value.bits); });
  }
  return hasher.add_bytes(warp.stacks[lane].bytes).value();
}

}  // namespace gridlock::ptx
