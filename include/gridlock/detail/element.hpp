// What reports need to know about an array's elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace gridlock::detail {

struct Element {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, floating, other };

  std::size_t size = 1;
  Kind kind = Kind::other;
};

template <class T>
constexpr Element element_of() {
  if (std::is_floating_point_v<T>) return {sizeof(T), Element::Kind::floating};
  if (std::is_signed_v<T>) return {sizeof(T), Element::Kind::signed_integer};
  return {sizeof(T), std::is_unsigned_v<T> ? Element::Kind::unsigned_integer : Element::Kind::other};
}

}  // namespace gridlock::detail
