// Finding the bytes that an access means, and plain loads and stores.
#pragma once

#include "sim/engine/steps/step_context.hpp"

namespace gridlock::sim::engine {

/// How much of a region an access may touch.
enum class Extent : std::uint8_t { declared, whole_words };

Region* find_region(StepContext& step, Block& block, Address address);
bool is_the_hosts(StepContext& step, const Bytes& bytes);
std::optional<Bytes> locate(StepContext& step, const Lane& lane, SiteId site, Address address, std::size_t size,
                            std::size_t alignment, Extent extent = Extent::declared);
std::optional<Bytes> locate_data(StepContext& step, const Lane& lane, SiteId site, Address address, std::size_t size,
                                 std::size_t alignment, bool overwrites = false);
[[nodiscard]] Access access_of(const StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes,
                               AccessKind kind, std::optional<model::Scope> scope);
void announce_access(StepContext& step, const Lane& lane, const Access& access, const Clock& clock);
void announce_plain(StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes, AccessKind kind,
                    bool keeps_value = false);
void count_plain_access(StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes, AccessKind kind);
void log_access(StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes, AccessKind kind);
void mark_undefined(StepContext& step, const Bytes& bytes, const Taint& taint);
bool require_defined(StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes);
bool write_bytes(StepContext& step, const Bytes& target, std::span<const std::byte> data);
bool load_plainly(StepContext& step, Slot slot, SiteId site, Address address, std::span<std::byte> value,
                  std::size_t alignment, std::span<Taint> taints);
bool store_plainly(StepContext& step, Slot slot, SiteId site, Address address, std::span<const std::byte> value,
                   std::size_t alignment, std::span<const Taint> taints);
AddressSpace& space_of(StepContext& step, const Bytes& bytes);

}  // namespace gridlock::sim::engine
