#include "sim/cuda/host/load_roles.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include "sim/cuda/host/decoding.hpp"

namespace gridlock::sim::cuda {
namespace {

std::optional<Pointer> target_of(const Decoded& decoded, Pointer code) {
  ZyanU64 target = 0;
  const bool is_direct =
      decoded.all[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
      ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded.instruction, decoded.all.data(), code, &target));
  return is_direct ? std::optional<Pointer>(target) : std::nullopt;
}

/// The category of the first jump, call or return within a few instructions.
ZydisInstructionCategory first_turn_after(Pointer code) {
  constexpr unsigned kInstructionsOfATest = 8;
  for (unsigned count = 0; count < kInstructionsOfATest; ++count) {
    const std::optional<Decoded> decoded = decode_at(code);
    if (!decoded) break;
    if (decoded->instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) return decoded->instruction.meta.category;
    code += decoded->instruction.length;
  }
  return ZYDIS_CATEGORY_INVALID;
}

bool repeats_load(const Decoded& later, const Decoded& load) {
  const auto address = [](const Decoded& decoded) {
    const auto operands = decoded.operands();
    const auto found = std::ranges::find(operands, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
    // Code that is not optimised goes through this register for every address.
    if (found == operands.end() || found->mem.base == ZYDIS_REGISTER_RAX)
      return std::tuple(ZYDIS_REGISTER_NONE, ZYDIS_REGISTER_NONE, ZyanI64{});
    return std::tuple(found->mem.base, found->mem.index, found->mem.disp.value);
  };
  return later.instruction.mnemonic == load.instruction.mnemonic && std::get<0>(address(load)) != ZYDIS_REGISTER_NONE &&
         address(later) == address(load);
}

/// The instructions on the shortest way from the load back to itself, or to the copy of it that the compiler put in a
/// loop. The load comes first. Empty if there is no such way.
std::vector<Decoded> loop_round(Pointer load, const Decoded& loading) {
  constexpr std::size_t kLongestLoop = 48;
  std::vector<std::vector<Pointer>> paths{{load, load + loading.instruction.length}};
  std::set<Pointer> seen;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    std::vector<Pointer> path = paths[index];
    const Pointer code = path.back();
    const std::optional<Decoded> decoded =
        seen.insert(code).second && path.size() < kLongestLoop ? decode_at(code) : std::nullopt;
    if (!decoded) continue;
    if (code == load || repeats_load(*decoded, loading)) {
      std::vector<Decoded> loop;
      std::transform(path.begin(), path.end() - 1, std::back_inserter(loop),
                     [](Pointer each) { return decode_at(each).value_or(Decoded{}); });
      return loop;
    }
    const auto go_to = [&](Pointer next) { paths.emplace_back(path).push_back(next); };
    const ZydisInstructionCategory category = decoded->instruction.meta.category;
    if (category != ZYDIS_CATEGORY_UNCOND_BR && category != ZYDIS_CATEGORY_RET)
      go_to(code + decoded->instruction.length);
    const bool jumps = category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
    if (const std::optional<Pointer> target = jumps ? target_of(*decoded, code) : std::nullopt) go_to(*target);
  }
  return {};
}

/// The registers and the variables that may differ from one round of a loop to the next.
class Varying {
 public:
  explicit Varying(std::span<const Decoded> loop) {
    for (const Decoded& each : loop) {
      set_outputs(each, true);
    }
    for (const Decoded& each : loop.subspan(1)) {
      const auto is_varying_input = [this](const ZydisDecodedOperand& operand) {
        const bool is_read = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        return has_varying_address(operand) || (is_read && places_.contains(place_of(operand)));
      };
      set_outputs(each, std::ranges::any_of(each.operands(), is_varying_input));
    }
  }

  [[nodiscard]] bool has_varying_address(const ZydisDecodedOperand& operand) const {
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && (places_.contains({whole(operand.mem.base), kRegister}) ||
                                                         places_.contains({whole(operand.mem.index), kRegister}));
  }

 private:
  /// A register, or memory at an offset from one.
  using Place = std::pair<ZydisRegister, ZyanI64>;
  static constexpr ZyanI64 kRegister = INT64_MIN;

  static Place place_of(const ZydisDecodedOperand& operand) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
      return {operand.mem.base, operand.mem.base == ZYDIS_REGISTER_RIP ? 0 : operand.mem.disp.value};
    return {operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? whole(operand.reg.value) : ZYDIS_REGISTER_NONE, kRegister};
  }

  void set_outputs(const Decoded& decoded, bool vary) {
    if (decoded.instruction.meta.category == ZYDIS_CATEGORY_CALL) places_.insert({ZYDIS_REGISTER_RAX, kRegister});
    for (const ZydisDecodedOperand& operand : decoded.operands().first(decoded.instruction.operand_count_visible)) {
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0 || place_of(operand).first == ZYDIS_REGISTER_NONE)
        continue;
      if (vary) {
        places_.insert(place_of(operand));
      } else {
        places_.erase(place_of(operand));
      }
    }
  }

  std::set<Place> places_;
};

}  // namespace

model::Role role_of_load(Pointer code) {
  const ZydisInstructionCategory turn = first_turn_after(code);
  // A function that only returns the value says nothing of its use.
  if (turn == ZYDIS_CATEGORY_RET) return model::Role::unclear_load;
  const std::optional<Decoded> loading = decode_at(code);
  const std::vector<Decoded> loop =
      loading && turn == ZYDIS_CATEGORY_COND_BR ? loop_round(code, *loading) : std::vector<Decoded>();
  if (loop.empty()) return model::Role::data_load;
  const Varying varying(loop);
  // It may go through results, or through an array of flags.
  const bool moves_on = std::ranges::any_of(loop.front().operands(),
                                            [&](const auto& operand) { return varying.has_varying_address(operand); });
  return moves_on ? model::Role::unclear_load : model::Role::flag;
}

}  // namespace gridlock::sim::cuda
