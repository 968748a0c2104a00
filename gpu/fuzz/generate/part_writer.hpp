// What every kind of part is written with: names, statements, and the many spellings of one meaning.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "gpu/fuzz/generate/draw.hpp"
#include "gpu/fuzz/program.hpp"

namespace gridlock::fuzz {

/// Formatted text. It is written in braces, so that the draws in it keep their order.
struct Text {
  template <class... Values>
  Text(std::string_view format, const Values&... values)
      : text(fmt::vformat(format, fmt::make_format_args(values...))) {}

  std::string text;
};

/// Statements are added in an order in which they could run, so a wait never comes before what it waits for.
class PartWriter {
 public:
  PartWriter(const Shape& its_shape, Draw& its_draw)
      : shape(its_shape), draw(its_draw), everyone(everyone_in(its_shape)) {}

  void begin_part(std::string_view feature);
  [[nodiscard]] std::string text() const { return earlier_parts_ + variables_ + statements_; }

  // Each of these returns a new name.
  std::string global(std::size_t bytes, std::uint64_t fill = 0);
  std::string random_global(std::size_t bytes);
  std::string scratch(std::size_t bytes);
  std::string shared(std::size_t bytes);
  std::string name(char letter);
  std::string reg(unsigned bytes);

  /// "{r0, r1}"
  std::string registers(char letter, unsigned count);

  /// A named barrier that nothing else in the program uses.
  unsigned new_barrier() { return ++barriers_; }

  void add(const Who& who, const Text& statement);
  void add_poll(const Who& who, std::uint64_t until, const Text& statement);

  [[nodiscard]] bool is_hopper() const { return shape.target != Target::sm_80; }

  /// Those that have all 32 lanes.
  [[nodiscard]] std::uint32_t full_warps() const { return lowest_bits(shape.threads / 32); }

  /// One full warp in each of some blocks.
  Who warp_in_some_blocks();
  Who one_lane_of(const Who& who) { return who.with_lanes(draw.bit_of(who.lanes)); }

  /// The blocks that have this rank in their cluster.
  [[nodiscard]] std::uint32_t blocks_of_rank(unsigned rank) const;

  /// Any scope that holds these blocks.
  std::string_view scope_for(std::uint32_t blocks);

  /// A value of this size that differs from thread to thread.
  std::string varied(unsigned bytes);

  /// "{u32:..., u32:...}"
  std::string varied_words(unsigned count);
  std::string varied_predicate();

  void sync_lanes(const Who& who) { add(who, {"bar.warp.sync {:#x}", who.lanes}); }
  void sync_blocks(std::uint32_t blocks);
  void sync_cluster();

  const Shape shape;
  Draw& draw;
  const Who everyone;

 private:
  std::string declare(std::string_view kind, char letter, std::size_t bytes, std::string_view fill);

  std::string earlier_parts_;
  std::string variables_;
  std::string statements_;
  std::map<char, unsigned> names_;
  unsigned barriers_ = 0;
};

}  // namespace gridlock::fuzz
