#include "sim/cuda/host_findings.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/report/findings.hpp"

namespace gridlock::sim::cuda {
namespace {

enum class Severity : std::uint8_t { finding, warning };

/// One call's part in a finding. The first is the one to blame.
struct Part {
  const HostCall& call;
  std::string text;
};

void add_part(Finding& finding, const Part& part) {
  const std::vector<Location> lines = part.call.locate ? part.call.locate() : std::vector<Location>{};
  Role role{.who = fmt::format("host: {}", part.call.function)};
  for (const Location& line : lines) {
    role.notes.push_back({.location = line, .text = role.notes.empty() ? part.text : "called from here"});
    finding.locations.push_back(line);
  }
  if (finding.roles.empty() || !lines.empty()) finding.roles.push_back(std::move(role));
}

std::set<std::pair<std::string, Location>> reported_calls;
const RunTable kReportedCallTable = fresh_table([]() -> auto& { return reported_calls; });

void submit(Severity severity, Finding finding, std::initializer_list<Part> parts) {
  for (const Part& part : parts) {
    add_part(finding, part);
  }
  // A call in a loop is one fault.
  const Location blamed = finding.locations.empty() ? Location{} : finding.locations.front();
  if (!reported_calls.emplace(finding.code, blamed).second) return;
  if (severity == Severity::finding) {
    device().add_finding(std::move(finding));
  } else {
    device().add_warning(std::move(finding));
  }
  send_interim_result();
}

void submit_memory_fault(std::string code, std::string message, std::string fix, std::initializer_list<Part> parts) {
  submit(Severity::finding,
         {.kind = FindingClass::memory, .code = std::move(code), .message = std::move(message), .fix = std::move(fix)},
         parts);
}

void submit_misuse(std::string code, std::string message, std::string_view fix, std::initializer_list<Part> parts) {
  submit(
      Severity::finding,
      {.kind = FindingClass::misuse, .code = std::move(code), .message = std::move(message), .fix = std::string(fix)},
      parts);
}

Part origin_of(const Allocation& allocation) {
  return {allocation.made_by, "allocates it"};
}

std::string how_to_free(const Allocation& allocation) {
  switch (allocation.kind) {
    case MemoryKind::pinned: return "give cudaFreeHost exactly the pointer that the allocation returned";
    case MemoryKind::registered: return "call cudaHostUnregister, and then free the memory as it was allocated";
    case MemoryKind::variable:
    case MemoryKind::constant: return "remove this call: a variable lasts as long as the program";
    default: return "give cudaFree exactly the pointer that the allocation returned";
  }
}

void warn_of_refused_call(std::string_view reason, std::string fix) {
  const HostCall call = this_call();
  submit(Severity::warning,
         {.kind = FindingClass::misuse,
          .code = "call-refused",
          .message = fmt::format("{} does nothing, because {}", call.function, reason),
          .fix = std::move(fix)},
         {{call, "returns an error"}});
}

}  // namespace

void report_use_after_free(std::string_view verb, const Allocation& allocation, const HostCall& freed_by) {
  const HostCall call = this_call();
  submit_memory_fault("use-after-free",
                      fmt::format("{} {} {} after it was freed", call.function, verb, device().describe(allocation)),
                      "free the memory after its last use",
                      {{call, fmt::format("{} freed memory", verb)}, {freed_by, "frees it"}, origin_of(allocation)});
}

void report_out_of_bounds(std::string_view verb, const Allocation& allocation, Pointer first, std::uint64_t bytes) {
  const HostCall call = this_call();
  const std::uint64_t offset = first - allocation.base;
  submit_memory_fault(
      "out-of-bounds", fmt::format("{} {} past the end of {}", call.function, verb, device().describe(allocation)),
      fmt::format("keep within the {} bytes that are left from there, or allocate more", allocation.bytes - offset),
      {{call, fmt::format("{} a range of {} bytes from offset {}", verb, bytes, offset)}, origin_of(allocation)});
}

// CUDA C++ Programming Guide, "Interoperability with Host Memory API". An H100 refuses such a copy.
void report_use_of_device_heap(std::string_view verb, const Allocation& allocation) {
  const HostCall call = this_call();
  submit_memory_fault(
      "host-uses-device-heap",
      fmt::format("{} {} {}, which only kernels may use", call.function, verb, device().describe(allocation)),
      "let a kernel copy it to or from memory allocated with cudaMalloc",
      {{call, fmt::format("{} the device heap", verb)}, origin_of(allocation)});
}

void report_second_free(const Allocation& allocation, const HostCall& freed_by) {
  const HostCall call = this_call();
  submit_memory_fault("invalid-free",
                      fmt::format("{} frees {} a second time", call.function, device().describe(allocation)),
                      "free it once; a copied object that owns the pointer is a common cause",
                      {{call, "frees it again"}, {freed_by, "frees it first"}, origin_of(allocation)});
}

void report_invalid_free(Pointer pointer, const Allocation* holder) {
  const HostCall call = this_call();
  if (holder == nullptr) {
    submit_memory_fault("invalid-free", fmt::format("{} is given a pointer that CUDA did not allocate", call.function),
                        "pass the pointer that the allocation returned; CUDA cannot free memory from malloc or new",
                        {{call, "frees a pointer that is not an allocation"}});
    return;
  }
  const std::string place =
      pointer == holder->base ? "" : fmt::format("a pointer {} bytes into ", pointer - holder->base);
  submit_memory_fault("invalid-free",
                      fmt::format("{} cannot free {}{}", call.function, place, device().describe(*holder)),
                      how_to_free(*holder), {{call, "tries to free it"}, origin_of(*holder)});
}

void report_host_access(const Allocation& allocation) {
  const HostCall access = call_from_here("the program's own code");
  const std::string memory = device().describe(allocation);
  if (allocation.freed_by) {
    submit_memory_fault("use-after-free", fmt::format("the host touches {} after it was freed", memory),
                        "free the memory after its last use",
                        {{access, "crashes here"}, {*allocation.freed_by, "frees it"}, origin_of(allocation)});
    return;
  }
  submit_memory_fault("host-access", fmt::format("the host touches {}, which only the device can access", memory),
                      "copy the data with cudaMemcpy, or allocate it with cudaMallocManaged",
                      {{access, "crashes here"}, origin_of(allocation)});
}

// CUDA Runtime API, cudaMemcpyAsync and cudaMemcpy2D: "The memory areas may not overlap".
void report_overlapping_copy() {
  const HostCall call = this_call();
  submit_memory_fault(
      "overlapping-copy",
      fmt::format("the source and the destination of {} overlap, so the result is undefined", call.function),
      "copy through a second buffer; CUDA has no counterpart of memmove",
      {{call, "overwrites bytes that it also reads"}});
}

void report_overlapping_product() {
  const HostCall call = this_call();
  submit_memory_fault(
      "overlapping-copy",
      fmt::format("a result of {} overlaps one of its factors or another result, so it is undefined", call.function),
      "give each result memory of its own; cuBLAS does not multiply in place",
      {{call, "overwrites bytes that it still needs"}});
}

void report_address_outside_device_memory(std::string_view verb) {
  const HostCall call = this_call();
  submit_memory_fault(
      "invalid-address", fmt::format("{} {} an address that is not in device memory", call.function, verb),
      "pass memory from cudaMalloc; a factor such as alpha may be on the host only in CUBLAS_POINTER_MODE_HOST",
      {{call, fmt::format("{} it", verb)}});
}

void report_wrong_device(const HostCall& call, const std::string& reason) {
  submit_misuse("wrong-device", fmt::format("{} fails and does nothing: {}", call.function, reason),
                "call cudaSetDevice before you create a stream or an event, and again before you launch in that stream",
                {{call, "fails with cudaErrorInvalidResourceHandle"}});
}

void report_invalidated_capture(const HostCall& call, const CaptureMisuse& misuse, std::string_view error_name,
                                const HostCall& begun_by) {
  submit_misuse("capture-invalidated", fmt::format("{} invalidates a stream capture: {}", call.function, misuse.reason),
                misuse.fix, {{call, fmt::format("fails with {}", error_name)}, {begun_by, "begins the capture"}});
}

void report_capture_of_legacy_stream() {
  const HostCall call = this_call();
  submit_misuse("capture-invalidated", "the legacy default stream cannot be captured, so its work runs at once",
                "capture a stream from cudaStreamCreate, or cudaStreamPerThread",
                {{call, "fails with cudaErrorStreamCaptureUnsupported"}});
}

void report_unjoined_capture(const HostCall& unjoined, const HostCall& begun_by) {
  const HostCall call = this_call();
  submit_misuse(
      "capture-not-joined", "a stream capture gives no graph, because a stream that it forked to was not joined",
      "record an event after the other stream's last work, and make the stream that began the capture wait for it",
      {{call, "fails with cudaErrorStreamCaptureUnjoined"},
       {unjoined, "the stream that began the capture does not wait for this"},
       {begun_by, "begins the capture"}});
}

void report_captured_event(const HostCall& recorded_by) {
  const HostCall call = this_call();
  submit_misuse(
      "captured-event",
      fmt::format("{} fails, because its event was last recorded in a stream capture and marks no work", call.function),
      "record the event outside the capture, or in it with cudaEventRecordWithFlags and cudaEventRecordExternal",
      {{call, "uses the event"}, {recorded_by, "records it in a capture"}});
}

void report_invalid_graph(std::string_view reason, std::string_view fix, const HostCall* node) {
  const HostCall call = this_call();
  const HostCall none;
  submit_misuse("invalid-graph", fmt::format("{} fails and does nothing: {}", call.function, reason), fix,
                {{call, "fails with cudaErrorInvalidValue"}, {node != nullptr ? *node : none, "makes the node"}});
}

void report_invalid_tensor_map(const std::string& rule) {
  const HostCall call = this_call();
  submit(
      Severity::finding,
      {.kind = FindingClass::misuse,
       .code = "invalid-tensor-map",
       .message = fmt::format("{} refuses this tensor map: {}", call.function, rule),
       .fix =
           "change that argument, and check the call's result: if the call fails, any copy that uses the map faults"},
      {{call, "fails with CUDA_ERROR_INVALID_VALUE"}});
}

void report_cooperative_launch(const HostCall& launch, std::uint64_t blocks, unsigned capacity) {
  submit(Severity::finding, cooperative_launch_too_large(blocks, device().limits().name, capacity),
         {{launch, fmt::format("asks for {} blocks at once", blocks)}});
}

void warn_of_refused_launch(const HostCall& launch, std::string_view error_name, const std::string& reason) {
  submit(Severity::warning,
         {.kind = FindingClass::misuse,
          .code = "launch-refused",
          .message = fmt::format("the device refuses a launch, so its kernel does not run: {}", reason),
          .fix = "change the launch, and check cudaGetLastError after it"},
         {{launch, fmt::format("fails with {}", error_name)}});
}

void report_unread_refusal(const HostCall& launch, std::string_view error_name, const std::string& reason) {
  device().withdraw_warning("launch-refused", launch.locate());
  submit(
      Severity::finding,
      {.kind = FindingClass::misuse,
       .code = "launch-error-never-read",
       .message = fmt::format("a kernel does not run, and the program never finds out: {}", reason),
       .fix =
           "change the launch, and call cudaGetLastError after it; cudaDeviceSynchronize does not return this error"},
      {{launch, fmt::format("fails with {}", error_name)}});
}

void warn_of_refused_copy(std::string_view end) {
  const HostCall call = this_call();
  submit(Severity::warning,
         {.kind = FindingClass::misuse,
          .code = "copy-refused",
          .message = fmt::format("{} does nothing, because its {} is not memory that the device can reach",
                                 call.function, end),
          .fix = "check the order of the pointers, the direction, and the error that the call returns"},
         {{call, "fails with cudaErrorInvalidValue"}});
}

void warn_of_bad_handle(std::string_view kind) {
  warn_of_refused_call(
      fmt::format("its {} was destroyed, or never created", kind),
      fmt::format("destroy the {} only after its last use; on a GPU, such a call can also crash", kind));
}

void warn_of_refused_blas_call(std::string_view status_name) {
  warn_of_refused_call(fmt::format("cuBLAS refuses it with {}", status_name),
                       "check its handle, sizes, leading dimensions and types, and the status that it returns");
}

}  // namespace gridlock::sim::cuda
