// Some bytes of a storage: those of a strided view, or those that a kernel has touched.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/device/host_accesses.hpp"

namespace gridlock::sim::tensors {

/// As torch describes a tensor. The offset and the strides count elements.
struct Layout {
  std::uint64_t offset = 0;
  std::uint64_t element_bytes = 1;
  std::vector<std::uint64_t> lengths{};
  std::vector<std::uint64_t> strides{};
};

class ByteSet {
 public:
  ByteSet() = default;
  explicit ByteSet(const Layout& layout);

  /// Runs come in ascending order.
  void append(ByteRange run);

  [[nodiscard]] bool empty() const { return runs_.empty(); }

  /// In ascending order, and none touches the next.
  [[nodiscard]] std::vector<ByteRange> runs() const;
  [[nodiscard]] std::optional<std::uint64_t> first_in_common(const ByteSet& other) const;

  /// It may say no for a set that it does hold.
  [[nodiscard]] bool plainly_holds(const ByteSet& other) const;

 private:
  struct Repeat {
    std::uint64_t stride = 0;
    std::uint64_t count = 0;

    auto operator<=>(const Repeat&) const = default;
  };

  [[nodiscard]] ByteRange hull() const;

  // A view is one run that repeats. It is spelled out only when another stream's work may overlap it.
  std::vector<ByteRange> runs_;
  std::vector<Repeat> repeats_;
};

}  // namespace gridlock::sim::tensors
