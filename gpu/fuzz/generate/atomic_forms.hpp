// The atomic operations that PTX has, and the values at which they are easiest to get wrong.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "gpu/fuzz/generate/part_writer.hpp"

namespace gridlock::fuzz {

struct AtomicForm {
  std::string_view op;
  std::string_view type;
  unsigned bytes = 4;

  [[nodiscard]] bool is_float() const { return type.starts_with('f') || type.starts_with("bf"); }
  [[nodiscard]] bool is_half() const { return is_float() && type.find("16") != std::string_view::npos; }
  [[nodiscard]] bool wraps() const { return op == "inc" || op == "dec"; }

  /// `red` has these, and any order of them gives one result if all have the same operand.
  [[nodiscard]] bool reduces() const { return op != "exch" && op != "cas"; }

  /// "add.noftz.f16"
  [[nodiscard]] std::string spelling() const;
};

using FormFilter = std::function<bool(const AtomicForm&)>;

/// Of `atom`.
AtomicForm draw_atomic(PartWriter& out, const FormFilter& is_wanted);

/// Of `cp.reduce.async.bulk` and `red.async`.
AtomicForm draw_bulk_reduction(PartWriter& out, bool to_global);

std::uint64_t edge_value(Draw& draw, const AtomicForm& form);

/// Values that begin near `edge`, and differ from lane to lane.
std::string values_near(Draw& draw, std::uint64_t edge, const AtomicForm& form);

/// ".acquire.gpu", in any order and scope that holds these blocks. Either may be left to its default.
std::string any_semantics(PartWriter& out, bool is_reduction, std::uint32_t blocks);

}  // namespace gridlock::fuzz
