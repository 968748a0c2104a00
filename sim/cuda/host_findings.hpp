// The findings about the host's own calls. Unless it is given a call, each is about the one being served.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

// `verb` is "reads" or "writes".
void report_use_after_free(std::string_view verb, const Allocation& allocation, const HostCall& freed_by);
void report_out_of_bounds(std::string_view verb, const Allocation& allocation, Pointer first, std::uint64_t bytes);

void report_use_of_device_heap(std::string_view verb, const Allocation& allocation);
void report_second_free(const Allocation& allocation, const HostCall& freed_by);

/// `holder` is the allocation that `pointer` lies in, if any.
void report_invalid_free(Pointer pointer, const Allocation* holder);

/// The instruction that this thread was stopped at touched the allocation.
void report_host_access(const Allocation& allocation);

void report_overlapping_copy();
void report_overlapping_product();
void report_address_outside_device_memory(std::string_view verb);

/// `reason` says which devices differ.
void report_wrong_device(const HostCall& call, const std::string& reason);

/// What a call does that a stream capture does not allow.
struct CaptureMisuse {
  std::string_view reason;
  std::string_view fix;
};

void report_invalidated_capture(const HostCall& call, const CaptureMisuse& misuse, std::string_view error_name,
                                const HostCall& begun_by);
void report_capture_of_legacy_stream();
void report_unjoined_capture(const HostCall& unjoined, const HostCall& begun_by);
void report_captured_event(const HostCall& recorded_by);
void report_invalid_graph(std::string_view reason, std::string_view fix, const HostCall* node = nullptr);

void report_invalid_tensor_map(const std::string& rule);
void report_cooperative_launch(const HostCall& launch, std::uint64_t blocks, unsigned capacity);
void warn_of_refused_launch(const HostCall& launch, std::string_view error_name, const std::string& reason);
void report_unread_refusal(const HostCall& launch, std::string_view error_name, const std::string& reason);

/// `end` is "source" or "destination".
void warn_of_refused_copy(std::string_view end);

/// `kind` is "stream", "event" or "pool".
void warn_of_bad_handle(std::string_view kind);

void warn_of_refused_blas_call(std::string_view status_name);

}  // namespace gridlock::sim::cuda
