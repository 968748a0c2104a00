#include "model/axiomatic/relation.hpp"

namespace gridlock::axiomatic {

Relation Relation::then(const Relation& next) const {
  Relation result(events());
  for (std::size_t from = 0; from < events(); ++from) {
    for (Row rest = rows_[from]; rest != 0; rest &= rest - 1) {
      result.rows_[from] |= next.rows_[lowest(rest)];
    }
  }
  return result;
}

Relation Relation::inverse() const {
  Relation result(events());
  for (std::size_t from = 0; from < events(); ++from) {
    for (Row rest = rows_[from]; rest != 0; rest &= rest - 1) {
      result.add(lowest(rest), from);
    }
  }
  return result;
}

Relation Relation::transitive_closure() const {
  Relation result = *this;
  for (Row& row : result.rows_) {
    Row followed = 0;
    while (row != followed) {
      const std::size_t next = lowest(row & ~followed);
      followed |= Row{1} << next;
      row |= result.rows_[next];
    }
  }
  return result;
}

std::optional<Relation::Pair> Relation::first_pair() const {
  for (std::size_t from = 0; from < events(); ++from) {
    if (rows_[from] != 0) return Pair(from, lowest(rows_[from]));
  }
  return std::nullopt;
}

bool Relation::is_acyclic() const {
  const Relation paths = transitive_closure();
  for (std::size_t event = 0; event < events(); ++event) {
    if (paths.has(event, event)) return false;
  }
  return true;
}

bool Relation::contradicts(const Relation& other) const {
  return !(inverse() & other).is_empty();
}

Relation operator|(Relation left, const Relation& right) {
  for (std::size_t from = 0; from < left.events(); ++from) {
    left.rows_[from] |= right.rows_[from];
  }
  return left;
}

Relation operator&(Relation left, const Relation& right) {
  for (std::size_t from = 0; from < left.events(); ++from) {
    left.rows_[from] &= right.rows_[from];
  }
  return left;
}

Relation operator-(Relation left, const Relation& right) {
  for (std::size_t from = 0; from < left.events(); ++from) {
    left.rows_[from] &= ~right.rows_[from];
  }
  return left;
}

}  // namespace gridlock::axiomatic
