#include "learn/play.hpp"

#include <algorithm>

namespace gridlock::learn {

using namespace sim;

unsigned number_of_thread(const State& state, ActorId thread) {
  unsigned number = rank_of(thread);
  for (const Grid& grid : state.grids) {
    const unsigned blocks_before =
        std::clamp(block_of(thread), grid.first_block, grid.first_block + grid.blocks()) - grid.first_block;
    number += blocks_before * grid.threads_per_block();
  }
  return number;
}

Play::Play(Simulator& simulator, Logging logging)
    : simulator_(simulator),
      run_(simulator.new_run(StaticSharedBytes(simulator.subject().launches.size()))),
      driver_(run_, simulator.front_end(), *this, logging) {
  if (run_.ending == Ending::does_not_fit) throw InputError(simulator.refusal(run_).message);
  simulator.front_end().begin_run();
  go_to_next_decision();
}

// The whole order is chosen first, since the engine starts a block in the middle of another's last step.
std::vector<Move> Play::block_starts() const {
  std::vector<Move> moves;
  if (run_.state.machine.block_order == BlockOrder::index) return moves;
  for (unsigned block = 0; block < run_.state.grids.front().blocks(); ++block) {
    if (std::ranges::count(starts_, block) == 0) moves.push_back({.kind = Move::Kind::start, .number = block});
  }
  if (moves.size() == 1) moves.clear();
  return moves;
}

std::vector<Move> Play::moves() const {
  if (!has_begun_) return block_starts();
  const State& state = run_.state;
  std::vector<Move> moves;
  for (std::size_t index = 0; index < state.runnable.size() && !run_.failed(); ++index) {
    const Slot slot = state.runnable[index];
    moves.push_back(state.is_copy(slot) ? Move{.kind = Move::Kind::copy, .number = state.copy_at(slot).number}
                                        : Move{.number = number_of_thread(state, state.threads[slot].id)});
  }
  std::ranges::sort(moves, {}, [](const Move& move) { return std::pair(move.kind, move.number); });
  return moves;
}

std::optional<Slot> Play::slot_of(const Move& move) const {
  const State& state = run_.state;
  if (move.kind == Move::Kind::copy) return state.slot_of_copy(move.number);
  for (Slot slot = 0; slot < state.threads.size() && move.kind == Move::Kind::thread; ++slot) {
    if (state.runnable.contains(slot) && number_of_thread(state, state.threads[slot].id) == move.number) return slot;
  }
  return std::nullopt;
}

unsigned Play::make(const Move& move) {
  variants_ = 0;
  if (const std::optional<Slot> slot = slot_of(move)) {
    const Request request = move.kind == Move::Kind::thread ? run_.state.threads[*slot].request : Request{};
    variant_ = move.variant;
    step(*slot);
    variant_ = 0;
    const unsigned variants = variants_;
    if (move.kind == Move::Kind::thread && (move.variant == 0 || move.variant > variants))
      poll_until_parked(*slot, request);
    go_to_next_decision();
    return variants;
  }
  starts_.push_back(move.number);
  go_to_next_decision();
  return 0;
}

void Play::step(Slot slot) {
  next_ = slot;
  if (const auto ending = driver_.step(simulator_.subject().max_steps(), [] { return false; })) {
    if (!run_.failed()) throw InputError("the kernel takes too many steps to be played");
  }
}

// It takes a few polls to prove a spin, and a player would think the first one enough.
void Play::poll_until_parked(Slot slot, const Request& polled) {
  constexpr unsigned kMostPolls = 8;
  const State& state = run_.state;
  for (unsigned polls = 0; polls < kMostPolls && state.runnable.contains(slot) && !run_.failed(); ++polls) {
    const Request& next = state.threads[slot].request;
    const bool is_the_same = next.site == polled.site && next.instruction.index() == polled.instruction.index() &&
                             next.operands.address == polled.operands.address &&
                             next.operands.value == polled.operands.value;
    if (!is_the_same || state.last_progress == state.steps) return;
    step(slot);
  }
}

std::optional<Slot> Play::thread_with_no_decision() const {
  const State& state = run_.state;
  for (Slot slot = 0; slot < state.threads.size(); ++slot) {
    const Instruction& next = state.threads[slot].request.instruction;
    if (state.runnable.contains(slot) && is_any_of<op::Start, op::Continue, op::Exit>(next)) return slot;
  }
  return std::nullopt;
}

void Play::go_to_next_decision() {
  if (!has_begun_ && !block_starts().empty()) return;
  if (!std::exchange(has_begun_, true)) driver_.drive(0, [] { return false; });
  for (auto slot = thread_with_no_decision(); slot && !run_.failed(); slot = thread_with_no_decision()) {
    step(*slot);
  }
  if (run_.checker.failed()) {
    run_.ending = Ending::cut_short;
  } else if (run_.state.runnable.empty()) {
    run_.ending = run_.state.finished() ? Ending::finished : Ending::stuck;
    simulator_.judge_results(run_);
  }
}

unsigned Play::choose(Choice kind, unsigned alternatives) {
  return kind == Choice::lane_split ? choose_store(run_.state, alternatives) : 0;
}

unsigned Play::choose_store(const State& /*state*/, unsigned alternatives) {
  variants_ = std::min(alternatives - 1, Move::kMostVariants);
  return variant_ <= variants_ ? variant_ : 0;
}

unsigned Play::next_block(const Grid& grid) {
  const auto chosen =
      std::ranges::find_if(starts_, [&](unsigned block) { return grid.first_block == 0 && !grid.has_started(block); });
  return chosen == starts_.end() ? grid.first_unstarted : *chosen;
}

}  // namespace gridlock::learn
