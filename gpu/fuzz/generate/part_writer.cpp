#include "gpu/fuzz/generate/part_writer.hpp"

#include <bit>
#include <vector>

#include "gpu/fuzz/program_text.hpp"

namespace gridlock::fuzz {
namespace {

template <class Element>
std::string braced_list(unsigned count, const Element& element) {
  std::string list = "{";
  for (unsigned index = 0; index < count; ++index) {
    list.append(index == 0 ? "" : ", ").append(element());
  }
  return list + '}';
}

}  // namespace

void PartWriter::begin_part(std::string_view feature) {
  earlier_parts_ = text();
  variables_ = fmt::format("part {}\n", feature);
  statements_.clear();
  names_.clear();
}

std::string PartWriter::name(char letter) {
  return fmt::format("{}{}", letter, names_[letter]++);
}

std::string PartWriter::reg(unsigned bytes) {
  if (bytes == 2) return name('h');
  return name(bytes == 4 ? 'r' : 'd');
}

std::string PartWriter::registers(char letter, unsigned count) {
  return braced_list(count, [&] { return name(letter); });
}

std::string PartWriter::declare(std::string_view kind, char letter, std::size_t bytes, std::string_view fill) {
  std::string variable = name(letter);
  variables_ += fmt::format("{} {} {} {}\n", kind, variable, bytes, fill);
  return variable;
}

std::string PartWriter::global(std::size_t bytes, std::uint64_t fill) {
  return declare("global", 'g', bytes, std::to_string(fill));
}

std::string PartWriter::random_global(std::size_t bytes) {
  return declare("global", 'g', bytes, fmt::format("~{}", draw.below(100'000)));
}

std::string PartWriter::scratch(std::size_t bytes) {
  return declare("scratch", 'g', bytes, "");
}

std::string PartWriter::shared(std::size_t bytes) {
  return declare("shared", 's', bytes, "");
}

void PartWriter::add(const Who& who, const Text& statement) {
  const auto shortened = [](std::uint32_t mask, std::uint32_t all) { return (mask & all) == all ? kAll : mask & all; };
  if ((who & everyone).count() == 0) return;
  const Who written{shortened(who.blocks, everyone.blocks), shortened(who.warps, everyone.warps),
                    shortened(who.lanes, everyone.lanes)};
  statements_ += fmt::format("{} {}\n", to_string(written), statement.text);
}

void PartWriter::add_poll(const Who& who, std::uint64_t until, const Text& statement) {
  add(who, {"until {} {}", until, statement.text});
}

Who PartWriter::warp_in_some_blocks() {
  return {draw.some_of(everyone.blocks), draw.bit_of(full_warps())};
}

std::uint32_t PartWriter::blocks_of_rank(unsigned rank) const {
  std::uint32_t blocks = 0;
  for (unsigned block = rank; block < shape.blocks; block += shape.cluster) {
    blocks |= 1U << block;
  }
  return blocks;
}

std::string_view PartWriter::scope_for(std::uint32_t blocks) {
  const unsigned first = std::countr_zero(blocks);
  const unsigned last = std::bit_width(blocks) - 1;
  std::vector<std::string_view> scopes{"gpu", "gpu", "sys"};
  if (is_hopper() && first / shape.cluster == last / shape.cluster) scopes.insert(scopes.end(), 2, "cluster");
  if (first == last) scopes.insert(scopes.end(), 3, "cta");
  return draw.from(scopes);
}

std::string PartWriter::varied(unsigned bytes) {
  const std::uint64_t step = (draw.long_word() >> (64 - 8 * bytes)) | 1;
  return Text{"u{}:{}+{:#x}*t{}", 8 * bytes, draw.below(100), step, shape.blocks > 1 ? "+77*b" : ""}.text;
}

std::string PartWriter::varied_words(unsigned count) {
  return braced_list(count, [&] { return varied(4); });
}

std::string PartWriter::varied_predicate() {
  if (draw.one_in(4)) return fmt::format("pred:{}", draw.below(2));
  // With more bits it is seldom false.
  return Text{"pred:{}+{}*t&{:#x}", draw.below(256), draw.below(256), draw.among({0x1, 0x20, 0x80, 0x1f, 0xff})}.text;
}

void PartWriter::sync_blocks(std::uint32_t blocks) {
  add({.blocks = blocks}, {"{} 0", draw.among({"bar.sync", "barrier.sync", "barrier.sync.aligned", "bar.cta.sync"})});
}

void PartWriter::sync_cluster() {
  const char* aligned = draw.among({"", ".aligned"});
  if (draw.one_in(4)) {
    add({}, {"fence.{}.cluster", draw.among({"acq_rel", "sc", "release"})});
    add({}, {"barrier.cluster.arrive.relaxed{}", aligned});
  } else {
    add({}, {"barrier.cluster.arrive{}{}", draw.among({"", ".release"}), aligned});
  }
  add({}, {"barrier.cluster.wait{}{}", draw.among({"", ".acquire"}), aligned});
}

}  // namespace gridlock::fuzz
