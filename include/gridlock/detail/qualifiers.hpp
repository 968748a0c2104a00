// The qualifiers that a kernel's asynchronous words take, under either compiler. Needs C++17.
#pragma once

#include <cstdint>
#include <type_traits>

#include "gridlock/detail/opcodes.hpp"

namespace gridlock {

/// The scope of an mbarrier operation. Unless it is relaxed, an arrival releases and a wait acquires.
enum class MbarrierScope : std::uint8_t { block, cluster, relaxed_block, relaxed_cluster };

/// `add`, `min`, `max`, `inc`, `dec`, `bit_and`, `bit_or` or `bit_xor`.
using Reduction = model::AtomicOp;

namespace detail {

/// A wait for groups that would leave more than this pending leaves this many, as `__pipeline_wait_prior` does.
constexpr unsigned kMostPendingGroups = 8;

template <class T, unsigned Bytes>
constexpr bool kIsInteger = std::is_integral_v<T> && sizeof(T) == Bytes;

// NOLINTBEGIN(modernize-avoid-c-style-cast): it takes each substituted `Op` for a cast.
/// PTX ISA, "cp.reduce.async.bulk". `red.async` has the same types.
template <Reduction Op, class T>
constexpr bool kReducesInShared =
    Op == Reduction::inc || Op == Reduction::dec ? std::is_same_v<T, unsigned>
    : Op == Reduction::add                       ? kIsInteger<T, 4> || (kIsInteger<T, 8> && std::is_unsigned_v<T>)
                                                 : Op < Reduction::exchange && kIsInteger<T, 4>;

template <Reduction Op, class T>
constexpr bool kReducesInGlobal =
    kReducesInShared<Op, T> || (Op == Reduction::add ? std::is_same_v<T, float> || std::is_same_v<T, double>
                                                     : kReducesInShared<Op, int> && kIsInteger<T, 8>);
// NOLINTEND(modernize-avoid-c-style-cast)

template <class T>
constexpr bool kCanStoreAsync =
    std::is_trivially_copyable_v<T> && (sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);

}  // namespace detail
}  // namespace gridlock
