// The rules that a kernel can break, and the result of a transition that may break one.
#pragma once

#include <cstdint>
#include <variant>

namespace gridlock::model {

enum class Violation : std::uint8_t {
  null_pointer,
  out_of_bounds,
  misaligned,
  use_after_free,
  invalid_free,
  invalid_address,
  read_only_memory,
  invalid_call,
  call_stack_overflow,
  local_out_of_bounds,
  undefined_value_used,
  undefined_shuffle_used,
  uninitialised_read,
  exchange_of_uninitialised,
  stack_overflow,
  host_crash,

  failed_assertion,
  trap,

  not_a_cooperative_launch,
  needs_sm90,
  invalid_memory_order,

  barrier_id_out_of_range,
  barrier_count_invalid,
  barrier_counts_differ,
  barrier_reduction_mixed,
  barrier_arrived_twice,
  barrier_divergent,

  lane_not_in_mask,
  shuffle_width_invalid,
  shuffle_from_missing_lane,

  mbarrier_not_in_shared_memory,
  mbarrier_not_initialised,
  mbarrier_invalidated,
  mbarrier_count_out_of_range,
  mbarrier_too_many_arrivals,
  mbarrier_bytes_out_of_range,
  mbarrier_no_complete_completes,
  mbarrier_parity_out_of_range,
  mbarrier_token_has_no_count,
  mbarrier_token_invalid,
  mbarrier_ordinary_access,
  mbarrier_retired_under_copy,
  mbarrier_reinitialised,
  mbarrier_phase_never_tested,
  mbarrier_token_too_old,
  mbarrier_in_another_block,  ///< Only arrivals and byte counts may go there.

  copy_operands_invalid,
  copy_outlives_block,
  copy_misaligned,
  copy_mask_invalid,
  tensor_map_invalid,

  cluster_rank_invalid,
  cluster_arrived_twice,
  peer_not_started,
  peer_has_exited,
  peer_access_outlives_block,

  warpgroup_divergent,
  warp_incomplete,
  wgmma_without_fence,
  wgmma_register_in_use,
  wgmma_descriptor_invalid,
  register_count_invalid,
  copy_to_own_block,
  async_store_without_cluster,
  vector_atomic_not_global,
  miscompiled_atomic,
  barriers_differ,
  waits_for_unstarted_block,
  stack_limit_exceeded,
  needs_sm80,
  no_peer_access,
  spare_mbarrier_overwritten,
  overwritten_mbarrier_used,
  miscompiled_dot,

  count,  ///< Not a violation: how many there are.
};

/// The next state, or the rule that the transition breaks.
template <class T>
class [[nodiscard]] Result {
 public:
  constexpr Result(T value) : content_(value) {}
  constexpr Result(Violation violation) : content_(violation) {}

  [[nodiscard]] constexpr bool ok() const { return std::holds_alternative<T>(content_); }
  [[nodiscard]] constexpr const T& value() const { return std::get<T>(content_); }
  [[nodiscard]] constexpr Violation violation() const { return std::get<Violation>(content_); }
  bool operator==(const Result&) const = default;

 private:
  std::variant<T, Violation> content_;
};

}  // namespace gridlock::model
