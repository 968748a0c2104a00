// Liveness. nvcc never reuses a register, and a full device has 270,336 threads, so registers must share rows.
#include <algorithm>
#include <numeric>
#include <queue>
#include <set>

#include "sim/ptx/dataflow.hpp"
#include "sim/ptx/flow.hpp"

namespace gridlock::ptx {
namespace {

struct Lifetime {
  std::uint32_t first = ~std::uint32_t{0};
  std::uint32_t last = 0;

  void cover(std::uint32_t pc) {
    first = std::min(first, pc);
    last = std::max(last, pc);
  }
};

/// Follows each register back from its uses, so the cost is the size of the answer.
class Liveness {
 public:
  Liveness(const Routine& routine, const std::vector<BasicBlock>& blocks)
      : lifetimes(routine.rows),
        at_end(blocks.size()),
        blocks_(blocks),
        before_(blocks.size()),
        read_first_(routine.rows),
        written_(routine.rows) {
    for (std::uint32_t index = 0; index < blocks.size(); ++index) {
      std::ranges::for_each(blocks[index].next, [&](std::uint32_t next) { before_[next].push_back(index); });
      for (std::uint32_t pc = blocks[index].first; pc < blocks[index].end; ++pc) {
        note(routine.steps[pc], pc, index);
      }
    }
    for (const Passed& argument : routine.signature.arguments) {
      if (argument.reg != kNoReg) lifetimes[argument.reg].cover(0);
    }
    find_outermost_loops();
    std::vector<Reg> entered(blocks.size(), kNoReg);
    for (Reg reg = 0; reg < routine.rows; ++reg) {
      spread(reg, entered);
    }
  }

  std::vector<Lifetime> lifetimes;
  std::vector<std::vector<Reg>> at_end;

 private:
  void note(const Step& step, std::uint32_t pc, std::uint32_t block) {
    const auto is_written_here = [&](Reg reg) { return !written_[reg].empty() && written_[reg].back() == block; };
    for_each_read(step, [&](Reg reg) {
      lifetimes[reg].cover(pc);
      if (!is_written_here(reg)) read_first_[reg].push_back(block);
    });
    for (const Reg reg : step.results) {
      lifetimes[reg].cover(pc);
      if (step.guard == kNoReg && !is_written_here(reg)) written_[reg].push_back(block);
    }
  }

  void find_outermost_loops() {
    loop_starts_.resize(blocks_.size());
    auto lowest = static_cast<std::uint32_t>(blocks_.size());
    for (std::uint32_t index = lowest; index-- > 0;) {
      lowest = std::min(lowest, index);
      std::ranges::for_each(blocks_[index].next, [&](std::uint32_t next) { lowest = std::min(lowest, next); });
      loop_starts_[index] = lowest;
    }
    for (std::uint32_t& start : loop_starts_) {
      start = loop_starts_[start];
    }
  }

  // A register that is set on only some paths would be live from the entry, but holds nothing before its first write.
  void spread(Reg reg, std::vector<Reg>& entered) {
    const auto first_use = std::ranges::upper_bound(blocks_, lifetimes[reg].first, {}, &BasicBlock::first);
    const std::uint32_t earliest = loop_starts_[first_use - blocks_.begin() - 1];
    for (std::vector<std::uint32_t>& left = read_first_[reg]; !left.empty();) {
      const std::uint32_t block = left.back();
      left.pop_back();
      if (std::exchange(entered[block], reg) == reg) continue;
      lifetimes[reg].cover(blocks_[block].first);
      for (const std::uint32_t earlier : before_[block]) {
        if (earlier < earliest) continue;
        if (!at_end[earlier].empty() && at_end[earlier].back() == reg) continue;
        at_end[earlier].push_back(reg);
        lifetimes[reg].cover(blocks_[earlier].end - 1);
        if (!std::ranges::binary_search(written_[reg], earlier)) left.push_back(earlier);
      }
    }
  }

  const std::vector<BasicBlock>& blocks_;
  std::vector<std::vector<std::uint32_t>> before_;
  std::vector<std::uint32_t> loop_starts_;              ///< For each block, the first that it can lead back to.
  std::vector<std::vector<std::uint32_t>> read_first_;  ///< For each register, the blocks that read what it came with.
  std::vector<std::vector<std::uint32_t>> written_;
};

/// Returns each register's row, and sets `Routine::rows`.
std::vector<Reg> assign_rows(Routine& routine, const std::vector<Lifetime>& lifetimes) {
  std::vector<Reg> by_start(lifetimes.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::erase_if(by_start, [&](Reg reg) { return lifetimes[reg].first > lifetimes[reg].last; });
  std::ranges::sort(by_start, {}, [&](Reg reg) { return std::pair(lifetimes[reg].first, reg); });
  using Taken = std::pair<std::uint32_t, Reg>;
  std::priority_queue<Taken, std::vector<Taken>, std::greater<>> taken_until;
  std::vector<Reg> rows(lifetimes.size(), routine.first_row);
  routine.rows = 0;
  for (const Reg reg : by_start) {
    if (!taken_until.empty() && taken_until.top().first < lifetimes[reg].first) {
      rows[reg] = taken_until.top().second;
      taken_until.pop();
    } else {
      rows[reg] += routine.rows++;
    }
    taken_until.emplace(lifetimes[reg].last, rows[reg]);
  }
  return rows;
}

void rename(Routine& routine, const std::vector<Reg>& rows) {
  const auto to_row = [&](Reg& reg) { reg = is_register(reg) ? rows[reg] : reg; };
  for (Step& step : routine.steps) {
    to_row(step.guard);
    std::ranges::for_each(step.results, to_row);
    std::ranges::for_each(step.sources, to_row);
  }
  const auto rename_call = [&](Call& call) {
    std::ranges::for_each(call.arguments, to_row, &Passed::reg);
    std::ranges::for_each(call.results, to_row, &Passed::reg);
  };
  rename_call(routine.signature);
  std::ranges::for_each(routine.calls, rename_call);
  for (auto* at_block_end : {&routine.mattering_at_block_end, &routine.steering_at_block_end}) {
    std::ranges::for_each(*at_block_end, [&](std::vector<Reg>& live) { std::ranges::for_each(live, to_row); });
  }
}

std::vector<Reg> rows_live_at(const Routine& routine, std::uint32_t pc,
                              const std::vector<std::vector<Reg>>& at_block_end, bool Step::* counts) {
  const auto next_block = std::ranges::upper_bound(routine.block_starts, pc);
  const std::vector<Reg>& at_end = at_block_end[next_block - routine.block_starts.begin() - 1];
  std::set<Reg> live(at_end.begin(), at_end.end());
  for (std::size_t at = next_block != routine.block_starts.end() ? *next_block : routine.steps.size(); at-- > pc;) {
    const Step& step = routine.steps[at];
    if (step.guard == kNoReg) std::ranges::for_each(step.results, [&](Reg reg) { live.erase(reg); });
    if (step.*counts) for_each_read(step, [&](Reg reg) { live.insert(reg); });
  }
  return {live.begin(), live.end()};
}

}  // namespace

void arrange(Routine& routine, Program& program) {
  watch_wgmma_registers(routine, *program.module);
  order_blocks(routine.steps);
  const Dataflow flow(routine, program);
  find_roles(routine, flow);
  find_idioms(routine, flow, *program.module);
  find_idle_loads(routine, flow, *program.module);
  if (program.has_narrow_gaps) find_homes(routine, program);
  let_accesses_be_late(routine, program);
  const std::vector<BasicBlock> blocks = blocks_of(routine.steps);
  const Influence influence = find_what_matters(routine, blocks);
  Liveness liveness(routine, blocks);
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    routine.block_starts.push_back(blocks[index].first);
    std::erase_if(liveness.at_end[index], [&](Reg reg) { return !influence.matters[reg]; });
    std::ranges::copy_if(liveness.at_end[index], std::back_inserter(routine.steering_at_block_end.emplace_back()),
                         [&](Reg reg) { return influence.steers_a_loop[reg]; });
  }
  routine.mattering_at_block_end = std::move(liveness.at_end);
  rename(routine, assign_rows(routine, liveness.lifetimes));
}

std::vector<Reg> mattering_rows(const Routine& routine, std::uint32_t pc) {
  return rows_live_at(routine, pc, routine.mattering_at_block_end, &Step::matters);
}

std::vector<Reg> steering_rows(const Routine& routine, std::uint32_t pc) {
  return rows_live_at(routine, pc, routine.steering_at_block_end, &Step::steers_a_loop);
}

}  // namespace gridlock::ptx
