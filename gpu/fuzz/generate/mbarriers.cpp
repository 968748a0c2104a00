// The mbarrier: its counts as one thread sees them, and its phases between many.
#include <array>
#include <utility>

#include "gpu/fuzz/generate/parts.hpp"
#include "model/mbarrier.hpp"

namespace gridlock::fuzz {
namespace {

using model::MbarrierOp;

struct MbarrierChange {
  MbarrierOp op;
  std::string_view spelling;
};

constexpr auto kMbarrierChanges = std::to_array<MbarrierChange>({
    {MbarrierOp::arrive, "arrive"},
    {MbarrierOp::arrive, "arrive"},
    {MbarrierOp::arrive_drop, "arrive_drop"},
    {MbarrierOp::arrive_no_complete, "arrive.noComplete"},
    {MbarrierOp::arrive_drop_no_complete, "arrive_drop.noComplete"},
    {MbarrierOp::arrive_expect_tx, "arrive.expect_tx"},
    {MbarrierOp::arrive_drop_expect_tx, "arrive_drop.expect_tx"},
    {MbarrierOp::expect_tx, "expect_tx.relaxed.cta"},
    {MbarrierOp::complete_tx, "complete_tx.relaxed.cta"},
    {MbarrierOp::complete_tx, "complete_tx.relaxed.cta"},
});

/// One thread's legal changes to an mbarrier, each followed by a look at it.
class MbarrierWalk {
 public:
  explicit MbarrierWalk(PartWriter& out)
      : out_(out),
        draw_(out.draw),
        who_(out.one_lane_of(out.warp_in_some_blocks())),
        state_(model::init_mbarrier(draw_.among<unsigned>({1, 2, 2, 3, 5, model::kMbarrierMaxCount})).value()),
        name_(new_mbarrier(out, who_, state_.expected)) {}

  void write() {
    for (unsigned left = draw_.from_to(3, 6); left != 0;) {
      left -= try_change(draw_.from(kMbarrierChanges)) ? 1 : 0;
    }
    if (draw_.one_in(3)) out_.add(who_, {"mbarrier.inval.shared.b64 [{}]", name_});
  }

 private:
  unsigned draw_operand(MbarrierOp op) {
    if (model::is_arrival(op) && !model::expects_bytes(op)) {
      return static_cast<unsigned>(draw_.among<std::int64_t>({1, 1, 2, state_.pending, state_.pending - 1}));
    }
    const auto settling = static_cast<unsigned>(op == MbarrierOp::complete_tx ? state_.tx : -state_.tx);
    return draw_.among<unsigned>({settling, settling, settling, 1, 16, 48, model::kMbarrierMaxCount});
  }

  bool try_change(const MbarrierChange& change) {
    const unsigned operand = draw_operand(change.op);
    if (operand == 0 || (!out_.is_hopper() && model::needs_sm90(change.op, operand))) return false;
    const model::Result<model::Mbarrier> next = model::update(state_, change.op, operand);
    if (!next.ok() || next.value().expected < 1) return false;
    const bool has_count = change.spelling.ends_with("noComplete");
    if (model::is_arrival(change.op)) {
      const bool leaves_it_out = operand == 1 && !has_count && !model::expects_bytes(change.op);
      token_ = out_.name('t');
      token_phase_ = state_.phase;
      out_.add(who_, {"mbarrier.{}.shared.b64 {}, [{}]{}", change.spelling, token_, name_,
                      leaves_it_out ? "" : fmt::format(", {}", operand)});
    } else {
      out_.add(who_, {"mbarrier.{}.shared.b64 [{}], {}", change.spelling, name_, operand});
    }
    if (has_count) out_.add(who_, {"mbarrier.pending_count.b64 {}, {}", out_.name('r'), token_});
    const std::int64_t phase = std::exchange(state_, next.value()).phase;
    test(phase);
    return true;
  }

  /// A phase that has ended must be seen to before the next arrival.
  void test(std::int64_t phase) {
    const bool has_ended = phase != state_.phase;
    const bool by_token = !token_.empty() && token_phase_ == phase && draw_.one_in(2);
    const bool may_ask_of_last = !has_ended && draw_.one_in(4);
    const std::string operand = by_token ? token_ : std::to_string((phase + (may_ask_of_last ? 1 : 0)) % 2);
    // `try_wait` may fail for no reason, so its answer is sure only while the phase lasts.
    const bool tries = out_.is_hopper() && !has_ended && !may_ask_of_last && draw_.one_in(4);
    out_.add(who_, {"mbarrier.{}_wait{}.shared.b64 {}, [{}], {}{}", tries ? "try" : "test", by_token ? "" : ".parity",
                    out_.name('p'), name_, operand, tries ? ", 100" : ""});
  }

  PartWriter& out_;
  Draw& draw_;
  Who who_;
  model::Mbarrier state_;
  std::string name_;
  std::string token_;
  std::int64_t token_phase_ = 0;
};

const char* wait_word(PartWriter& out) {
  return out.is_hopper() && !out.draw.one_in(3) ? "try_wait" : "test_wait";
}

}  // namespace

std::string new_mbarrier(PartWriter& out, const Who& owner, unsigned count) {
  std::string name = out.shared(model::kMbarrierBytes);
  out.add(owner, {"mbarrier.init.shared.b64 [{}], {}", name, count});
  return name;
}

void await_parity(PartWriter& out, const Who& who, const std::string& mbarrier, unsigned parity,
                  std::string_view semantics) {
  out.add_poll(
      who, 1,
      {"mbarrier.{}.parity{}.shared.b64 {}, [{}], {}", wait_word(out), semantics, out.name('p'), mbarrier, parity});
}

void write_mbarrier_counts(PartWriter& out) {
  MbarrierWalk(out).write();
}

/// In each phase one warp writes, and all arrive, wait and read. Another warp may drop out for good.
void write_mbarrier_phases(PartWriter& out) {
  Draw& draw = out.draw;
  Who members{draw.bit_of(out.everyone.blocks), draw.few_of(out.full_warps(), 3), draw.few_of(kAll, 6)};
  const std::string mbarrier = new_mbarrier(out, {members.blocks, 1, draw.bit_of(kAll)}, members.count());
  out.sync_blocks(members.blocks);
  const unsigned phases = draw.from_to(1, 3);
  for (unsigned phase = 0; phase < phases; ++phase) {
    const std::uint32_t writer = draw.bit_of(members.warps);
    const std::string words = out.shared(128);
    const std::string token = out.name('t');
    out.add({members.blocks, writer, members.lanes}, {"st.shared.u32 [{}+4*l], {}", words, out.varied(4)});
    if (members.warps != writer && draw.one_in(2)) {
      const std::uint32_t leaver = draw.bit_of(members.warps);
      out.add({members.blocks, leaver, members.lanes}, {"mbarrier.arrive_drop.shared.b64 {}, [{}]", token, mbarrier});
      members.warps &= ~leaver;
    }
    const char* semantics = out.is_hopper() ? draw.among({"", ".release.cta", ".release.cluster"}) : "";
    out.add(members, {"mbarrier.arrive{}.shared.b64 {}, [{}]", semantics, token, mbarrier});
    if (draw.one_in(2)) {
      await_parity(out, members, mbarrier, phase % 2);
    } else {
      out.add_poll(members, 1, {"mbarrier.{}.shared.b64 {}, [{}], {}", wait_word(out), out.name('p'), mbarrier, token});
    }
    out.add(members, {"ld.shared.u32 {}, [{}+4*l]", out.name('r'), words});
  }
}

}  // namespace gridlock::fuzz
