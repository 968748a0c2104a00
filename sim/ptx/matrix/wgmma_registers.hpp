// Which of a warp's registers a wgmma still owns, and which need a `wgmma.fence`.
//
// Compilers copy these registers freely, and ptxas removes the copies again. So a move is no access: it passes on what
// is known of the value.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/matrix.hpp"
#include "model/violation.hpp"
#include "sim/engine/ids.hpp"

namespace gridlock::ptx {

/// What a step does with the registers that are watched. Those have numbers of their own, since rows are shared.
struct RegisterUse {
  enum class Kind : std::uint8_t {
    move,
    pack,   ///< A conversion, which a compiler may put off until after the fence.
    wgmma,  ///< It reads A, and writes its accumulators.
    other,
  };

  Kind kind = Kind::other;
  std::vector<std::uint32_t> read{};
  std::vector<std::uint32_t> written{};
  model::MatrixShape shape{};
  bool is_pipelined_by_compiler = false;  ///< Of a wgmma: its waits are not the user's.
  bool is_part_of_dot = false;            ///< The compiler made it from the same expression as the last wgmma.
};

class WgmmaRegisters {
 public:
  struct Misuse {
    model::Violation violation{};
    const char* role = nullptr;
    sim::SiteId other = 0;  ///< The wgmma in flight, or the access that no fence follows. 0 if there was no fence.
    bool only_warns = false;
  };

  [[nodiscard]] std::optional<Misuse> note(std::uint32_t routine, const RegisterUse& use, sim::SiteId site);
  void fence();
  void commit();
  void wait(std::uint64_t groups_left);

 private:
  /// A moment, as the number of fences before it, and what happened.
  struct Mark {
    std::uint64_t fences = 0;
    sim::SiteId site = 0;
  };

  /// A wgmma that may still be reading the value that a register had before.
  struct Reader {
    std::uint64_t group = 0;
    sim::SiteId site = 0;
    bool is_pipelined_by_compiler = false;
  };

  struct Register {
    std::uint64_t group = 0;  ///< Of the last wgmma that had its value, counted from 1.
    Mark wgmma{};
    Mark access{};
    Reader earlier_reader{};
    model::MatrixShape shape{};
    bool is_accumulator = false;
    bool is_pipelined_by_compiler = false;
    bool is_only_copy = false;  ///< Otherwise the value may live on elsewhere, and this may be overwritten.
  };
  using Registers = std::vector<Register>;

  [[nodiscard]] bool is_in_flight(const Register& reg) const { return reg.group > finished_; }
  [[nodiscard]] bool is_unfenced(const Mark& mark) const { return mark.fences == fences_; }
  static Misuse in_use(const Register& reg);
  std::optional<Misuse> overwrite(Register& target, Register value) const;
  std::optional<Misuse> note_move(Registers& all, const RegisterUse& use) const;
  std::optional<Misuse> note_access(Registers& all, const RegisterUse& use, sim::SiteId site) const;
  std::optional<Misuse> note_operand(Register& reg, const Register& next) const;
  std::optional<Misuse> note_wgmma(Registers& all, const RegisterUse& use, sim::SiteId site) const;

  std::vector<Registers> by_routine_;
  std::uint64_t fences_ = 0;
  std::uint64_t committed_ = 0;
  std::uint64_t committed_at_last_wait_ = 0;
  std::uint64_t finished_ = 0;
  bool fence_is_open_ = false;  ///< No commit or wait has followed it.
};

}  // namespace gridlock::ptx
