// Generates litmus tests without loops. Each choice shrinks towards 0, which is the plainest.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "tests/sim/litmus_text.hpp"

namespace gridlock::testing_support {

class TestGenerator {
 public:
  /// `below(n)` gives a number from 0 to n - 1.
  explicit TestGenerator(std::function<unsigned(unsigned)> below) : below_(std::move(below)) {}

  std::string generate() {
    columns_.resize(pick({2, 2, 3, 3, 4}));
    const unsigned ctas = 1 + below_(3);
    const unsigned gpus = pick({1, 1, 2});
    for (Column& column : columns_) {
      column.cta = below_(ctas);
      column.gpu = below_(gpus);
    }
    is_careless_ = below_(4) == 3;
    const unsigned shape = below_(4);
    for (thread_ = 0; thread_ < columns_.size(); ++thread_) {
      registers_ = 0;
      if (shape <= 1) add_link_of_ring();
      if (shape == 2) add_link_of_handoff();
      if (shape == 3) add_anything();
    }
    return litmus_text(columns_);
  }

 private:
  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below_(static_cast<unsigned>(items.size()))];
  }

  /// Whether to add an optional instruction. Large tests get fewer.
  bool has_extra() { return below_(static_cast<unsigned>(columns_.size()) + 1) == 2; }

  static std::string location(std::size_t number) { return fmt::format("x{}", number); }

  // Each thread shares a location with the next, as in all the classic shapes.
  void add_link_of_ring() {
    add_access(location(thread_));
    if (below_(2) == 1) add_fence();
    if (has_extra()) add_access(location(below_(2)));
    add_access(location((thread_ + 1) % columns_.size()));
  }

  // Each thread touches plain data once it has seen the flag of the one before. Whether that races is up to the orders.
  void add_link_of_handoff() {
    const bool is_first = thread_ == 0;
    if (!is_first) {
      add_read(location(0));
      add(fmt::format("bne r0, {}, out", thread_));
      if (has_extra()) add_read(location(0));
      if (below_(2) == 1) add_fence();
    }
    if (is_first || below_(4) != 0) add(pick({true, false}) ? "st.weak d, " + fresh() : "ld.weak " + result() + ", d");
    if (has_extra()) add_access(location(below_(2)));
    if (below_(2) == 1) add_fence();
    add_write(location(0), std::to_string(thread_ + 1));
    if (!is_first) add("out:");
  }

  void add_anything() {
    bool has_jump = false;
    for (unsigned count = 1 + below_(columns_.size() == 2 ? 4 : 3); count != 0; --count) {
      if (registers_ != 0 && below_(4) == 3) {
        add(fmt::format("{} r{}, 0, out", pick({"beq", "bne"}), registers_ - 1));
        has_jump = true;
      }
      if (below_(4) == 3) add_fence();
      add_access(location(below_(2)));
    }
    if (has_jump) add("out:");
  }

  void add_access(const std::string& name) {
    const bool stores_register = registers_ != 0 && below_(6) == 5;
    if (pick({true, false})) return add_write(name, stores_register ? "r0" : fresh());
    add_read(name);
  }

  void add_read(const std::string& name) {
    const unsigned kind = below_(8);
    if (kind == 7) return add(fmt::format("atom.{}.add {}, {}, 0", atomic_order(), result(), name));
    if (kind == 6) return add_compare_and_swap(name, fresh());
    const std::string order = is_weak() ? "weak" : scoped(pick({"relaxed", "acquire"}));
    add(fmt::format("ld.{} {}, {}", order, result(), name));
  }

  void add_write(const std::string& name, const std::string& value) {
    const unsigned kind = below_(10);
    if (kind == 9) return add_compare_and_swap(name, value);
    if (kind >= 6) {
      const std::string order = atomic_order();
      const char* const op = pick({"add", "max", "or", "sub"});
      if (kind == 8) return add(fmt::format("red.{}.{} {}, {}", order, op, name, value));
      return add(fmt::format("atom.{}.{} {}, {}, {}", order, kind == 7 ? op : "exch", result(), name, value));
    }
    add(fmt::format("st.{} {}, {}", is_weak() ? "weak" : scoped(pick({"relaxed", "release"})), name, value));
  }

  void add_compare_and_swap(const std::string& name, const std::string& value) {
    const std::string order = atomic_order();
    add(fmt::format("atom.{}.cas {}, {}, {}, {}", order, result(), name, pick({0, 1, 11}), value));
  }

  // A fence of any scope makes no race by itself.
  void add_fence() {
    const char* const order = pick({"acq_rel", "sc", "sc", "acquire", "release"});
    add(fmt::format("fence.{}.{}", order, pick({"sys", "gpu", "cta"})));
  }

  bool is_weak() { return is_careless_ && below_(4) == 3; }
  std::string atomic_order() { return scoped(pick({"relaxed", "acq_rel", "acquire", "release"})); }

  /// Unless the test is careless, the scope holds every thread.
  std::string scoped(const char* order) {
    const char* scope = pick({"sys", "gpu", "cta"});
    for (const Column& other : columns_) {
      if (is_careless_) break;
      if (other.gpu != columns_[0].gpu) scope = "sys";
      if (other.cta != columns_[0].cta && scope == std::string("cta")) scope = "gpu";
    }
    return fmt::format("{}.{}", order, scope);
  }

  std::string fresh() { return std::to_string(++last_value_); }
  std::string result() { return fmt::format("r{}", registers_++); }
  void add(const std::string& cell) { columns_[thread_].code += cell + ";"; }

  std::function<unsigned(unsigned)> below_;
  std::vector<Column> columns_;
  bool is_careless_ = false;
  std::size_t thread_ = 0;
  unsigned registers_ = 0;
  unsigned last_value_ = 10;
};

}  // namespace gridlock::testing_support
