#include "sim/engine/steps/repeated_copies.hpp"

#include <algorithm>
#include <utility>

#include "sim/engine/steps/copies_in_flight.hpp"

namespace gridlock::sim::engine {
namespace {

bool overlap(const Copy::Piece& first, const Copy::Piece& second) {
  return first.target.region == second.target.region && first.target.offset < second.target.offset + second.bytes &&
         second.target.offset < first.target.offset + first.bytes;
}

bool would_write(StepContext& step, const Copy& copy, const Copy::Piece& piece, std::span<const std::byte> values) {
  if (!piece.source) return std::ranges::all_of(values, [](std::byte each) { return each == std::byte{}; });
  const std::optional<Bytes> source = bytes_of_piece(step, copy.source_place, *piece.source, piece.bytes);
  return source && std::ranges::equal(source->data, values);
}

/// Whether `other` makes the same moves, or is the same bulk store from another buffer with equal contents. Once it has
/// read its sources, they may have been written again.
bool repeats_copy(StepContext& step, const Copy& copy, std::span<const Copy::Piece> pieces, const Copy& other) {
  if (other.agent != copy.agent || other.pieces.empty() || other.request.as<op::Copy>()->reduces) return false;
  const bool sources_may_differ = copy.agent == Agent::bulk_store_write && other.request.site == copy.request.site;
  const auto found =
      std::ranges::search(other.pieces, pieces, [&](const Copy::Piece& first, const Copy::Piece& second) {
        return first == second || (sources_may_differ && first.target == second.target && first.bytes == second.bytes);
      });
  if (found.empty()) return false;
  if (!other.has_read) {
    return std::ranges::equal(found, pieces, [&](const Copy::Piece& earlier, const Copy::Piece& piece) {
      if (earlier == piece) return true;
      if (!earlier.source) return false;
      const std::optional<Bytes> source = bytes_of_piece(step, other.source_place, *earlier.source, earlier.bytes);
      return source && would_write(step, copy, piece, source->data);
    });
  }
  std::size_t start = 0;
  for (const Copy::Piece& piece : std::ranges::subrange(other.pieces.begin(), found.begin())) {
    start += piece.bytes;
  }
  return std::ranges::all_of(pieces, [&](const Copy::Piece& piece) {
    return would_write(step, copy, piece,
                       std::span(other.data).subspan(std::exchange(start, start + piece.bytes), piece.bytes));
  });
}

}  // namespace

bool keeps_values(StepContext& step, const Copy& copy, std::size_t first) {
  const std::span<const Copy::Piece> earlier = std::span(copy.pieces).first(first);
  const std::span<const Copy::Piece> own = std::span(copy.pieces).subspan(first);
  if (own.empty() || copy.request.as<op::Copy>()->reduces) return false;
  const auto is_repeated = [&](Slot slot) { return repeats_copy(step, copy, own, step.state.copy_at(slot)); };
  if (!std::ranges::search(earlier, own).empty() ||
      std::ranges::any_of(step.state.blocks[copy.place].copies, is_repeated)) {
    return true;
  }
  const auto is_there = [&](const Copy::Piece& piece) {
    const std::optional<Bytes> target = bytes_of_piece(step, copy.place, piece.target, piece.bytes);
    return target && (target->any_flags() & flag::undefined) == 0 && would_write(step, copy, piece, target->data);
  };
  const auto hits_own = [&](std::span<const Copy::Piece> pieces) {
    return std::ranges::find_first_of(pieces, own, overlap) != pieces.end();
  };
  const auto interferes = [&](const Copy& other) {
    return (other.place == copy.place || !own.front().target.is_shared()) && hits_own(other.pieces);
  };
  return std::ranges::all_of(own, is_there) && !hits_own(earlier) &&
         std::ranges::none_of(step.state.copies, interferes);
}

}  // namespace gridlock::sim::engine
