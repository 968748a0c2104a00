// Binary relations over the events of one execution, and the algebra in which the model is written.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace gridlock::axiomatic {

constexpr std::size_t kMaxEvents = 128;

class Relation {
 public:
  using Pair = std::pair<std::size_t, std::size_t>;

  Relation() = default;
  explicit Relation(std::size_t events) : rows_(events) {}

  [[nodiscard]] std::size_t events() const { return rows_.size(); }
  [[nodiscard]] bool has(std::size_t from, std::size_t to) const { return (rows_[from] >> to & 1) != 0; }
  [[nodiscard]] bool has_successor(std::size_t from) const { return rows_[from] != 0; }
  void add(std::size_t from, std::size_t to) { rows_[from] |= Row{1} << to; }

  /// The pairs (x, z) for which this has some (x, y), and `next` has (y, z).
  [[nodiscard]] Relation then(const Relation& next) const;
  [[nodiscard]] Relation inverse() const;
  [[nodiscard]] Relation transitive_closure() const;

  [[nodiscard]] std::optional<Pair> first_pair() const;
  [[nodiscard]] bool is_empty() const { return !first_pair(); }
  [[nodiscard]] bool is_acyclic() const;

  /// Whether it holds some pair of `other` the other way round.
  [[nodiscard]] bool contradicts(const Relation& other) const;

  friend Relation operator|(Relation left, const Relation& right);
  friend Relation operator&(Relation left, const Relation& right);
  friend Relation operator-(Relation left, const Relation& right);

 private:
  using Row = __uint128_t;  ///< A bit for each event.

  static std::size_t lowest(Row row) {
    const auto low = static_cast<std::uint64_t>(row);
    return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<std::uint64_t>(row >> 64));
  }

  std::vector<Row> rows_;
};

}  // namespace gridlock::axiomatic
