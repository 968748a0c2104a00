#include "sim/cuda/blas/jobs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "sim/base/unsupported.hpp"
#include "sim/cuda/call_site.hpp"
#include "sim/cuda/copies.hpp"
#include "sim/cuda/current_device.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"
#include "sim/program/run_channel.hpp"

namespace gridlock::sim::cuda::blas {
namespace {

/// From the first byte to the last. It saturates.
std::uint64_t span_of(const Operand& operand) {
  if (operand.rows == 0 || operand.columns == 0) return 0;
  std::uint64_t span = 0;
  const bool overflows = __builtin_mul_overflow(operand.columns - 1, std::abs(operand.step), &span) ||
                         __builtin_add_overflow(span, operand.rows, &span) ||
                         __builtin_mul_overflow(span, bytes_of(operand.type), &span);
  return overflows ? ~std::uint64_t{0} : span;
}

work::Rows rows_of(const Operand& operand) {
  const std::uint64_t element = bytes_of(operand.type);
  if (std::abs(operand.step) <= operand.rows) return {.base = operand.base, .bytes = span_of(operand)};
  return {.base = operand.base,
          .bytes = operand.rows * element,
          .rows = static_cast<std::uint64_t>(operand.columns),
          .pitch = std::abs(operand.step) * element};
}

/// Both must lie within their allocations, which bounds the walk over their columns.
bool overlap(const Operand& first, const Operand& second) {
  if (span_of(first) == 0 || span_of(second) == 0) return false;
  const work::Rows ones = rows_of(first);
  const work::Rows others = rows_of(second);
  for (std::uint64_t in_ones = 0, in_others = 0; in_ones < ones.rows && in_others < others.rows;) {
    const Pointer one = ones.base + (in_ones * ones.pitch);
    const Pointer other = others.base + (in_others * others.pitch);
    if (one < other + others.bytes && other < one + ones.bytes) return true;
    ++(one < other ? in_ones : in_others);
  }
  return false;
}

/// A GPU computes the elements of a product, and the products of a batch, in no fixed order.
bool has_overlapping_product(const std::vector<Step>& steps) {
  std::vector<Operand> outputs;
  for (const Step& step : steps) {
    const auto is_overwritten = [&](const Operand& input) { return overlap(input, step.output); };
    if (std::ranges::any_of(std::span(step.inputs).first(step.multiplied), is_overwritten)) return true;
    outputs.push_back(step.output);
  }
  std::ranges::sort(outputs, {}, &Operand::base);
  return std::ranges::adjacent_find(outputs, overlap) != outputs.end();
}

/// An aligned operand that lies in one allocation, which a kernel on this device can reach.
bool is_plainly_usable(const Operand& operand, unsigned ordinal) {
  const Allocation* const holder = device().allocation_at(operand.base);
  return span_of(operand) == 0 ||
         (holder != nullptr && span_of(operand) <= holder->base + holder->bytes - operand.base &&
          operand.base % bytes_of(operand.type) == 0 &&
          (is_host_accessible(holder->kind) || holder->device == ordinal));
}

void require_usable(const Operand& operand, std::string_view verb) {
  if (span_of(operand) == 0) return;
  if (known_allocation_at(operand.base) == nullptr && known_allocation_at(operand.base - 1) == nullptr) {
    report_address_outside_device_memory(verb);
    fail(cudaErrorIllegalAddress);
  }
  require_usable_by_device(address_of(operand.base), span_of(operand), verb);
  if (is_plainly_usable(operand, current_device())) return;
  device().refuse(fmt::format("{} on memory that is misaligned, or on another device,", current_function()));
}

work::Computation computation_of(std::vector<Step> steps) {
  work::Computation computation;
  for (const Step& step : steps) {
    std::ranges::transform(step.inputs, std::back_inserter(computation.reads), rows_of);
    computation.writes.push_back(rows_of(step.output));
  }
  computation.run = [steps = std::move(steps)](std::span<std::byte* const> inputs,
                                               std::span<std::byte* const> outputs) {
    auto input = inputs.begin();
    auto output = outputs.begin();
    for (const Step& step : steps) {
      std::vector<Values> values;
      std::ranges::for_each(step.inputs, [&](const Operand& operand) { values.push_back(load(operand, *input++)); });
      store(step.compute(values), step.output, *output++);
    }
  };
  return computation;
}

double factor_at(const std::byte* start, cudaDataType type) {
  return load({.type = type}, start).by_columns.front();
}

/// `factors` is empty if they are on the device.
work::Computation deferred_computation(Job job, std::vector<double> factors) {
  work::Computation first;
  std::vector<Operand> read = job.address_arrays;
  for (const void* const factor : factors.empty() ? job.factors : std::vector<const void*>{}) {
    read.push_back({.base = pointer_of(factor), .type = job.factor_type});
  }
  std::ranges::for_each(read, [](const Operand& operand) { require_usable(operand, "reads"); });
  std::ranges::transform(read, std::back_inserter(first.reads), rows_of);
  first.rest = [job = std::move(job), factors = std::move(factors), ordinal = current_device(),
                function = std::string(current_function())](std::span<std::byte* const> inputs) {
    std::vector<Values> addresses;
    addresses.reserve(job.address_arrays.size());
    std::vector<double> known = factors;
    for (const Operand& array : job.address_arrays) {
      addresses.push_back(load(array, inputs[addresses.size()]));
    }
    for (const std::byte* const factor : inputs.subspan(addresses.size())) {
      known.push_back(factor_at(factor, job.factor_type));
    }
    std::vector<Step> steps = job.plan(known, addresses);
    const auto is_usable = [&](const Operand& operand) { return is_plainly_usable(operand, ordinal); };
    if (!std::ranges::all_of(steps, [&](const Step& step) {
          return std::ranges::all_of(step.inputs, is_usable) && is_usable(step.output);
        })) {
      throw Unsupported(
          fmt::format("{} is given a matrix that does not lie within one allocation of its device", function));
    }
    if (has_overlapping_product(steps))
      throw Unsupported(
          fmt::format("a result of {} overlaps one of its factors or another result, so it is undefined", function));
    return computation_of(std::move(steps));
  };
  return first;
}

void queue_known_steps(cudaStream_t stream, std::vector<Step> steps, bool is_output_on_host) {
  for (const Step& step : steps) {
    std::ranges::for_each(step.inputs, [](const Operand& operand) { require_usable(operand, "reads"); });
    if (!is_output_on_host) require_usable(step.output, "writes");
  }
  if (steps.empty()) return;
  if (has_overlapping_product(steps)) report_overlapping_product();
  if (is_output_on_host) {
    require(steps.front().output.base != 0);
    // The host writes it, so a pointer to device memory crashes the program.
    const OnProgramsBehalf programs_pointer;
    *static_cast<volatile char*>(address_of(steps.front().output.base)) = 0;
  }
  queue(stream, computation_of(std::move(steps)), this_call());
  if (is_output_on_host) synchronize_stream(stream);
}

}  // namespace

void queue_job(const Queueing& where, Job job) {
  require(std::ranges::count(job.factors, nullptr) == 0);
  note_launch();
  std::vector<double> factors;
  for (const void* const factor : where.has_scalars_on_device ? std::vector<const void*>{} : job.factors) {
    const OnProgramsBehalf programs_pointer;
    factors.push_back(factor_at(static_cast<const std::byte*>(factor), job.factor_type));
  }
  if (factors.size() == job.factors.size() && job.address_arrays.empty()) {
    return queue_known_steps(where.stream, job.plan(factors, {}), job.gives_scalar && !where.has_scalars_on_device);
  }
  queue(where.stream, deferred_computation(std::move(job), std::move(factors)), this_call());
}

Values combination(double left, Values* first, double right, const Values* second, const Operand& shape) {
  Values sum = left != 0 ? std::move(*first)
                         : Values{.rows = shape.height(),
                                  .columns = shape.width(),
                                  .by_columns = std::vector<double>(shape.rows * shape.columns)};
  for (std::size_t index = 0; index < sum.by_columns.size(); ++index) {
    sum.by_columns[index] = (left * sum.by_columns[index]) + (right != 0 ? right * second->by_columns[index] : 0);
  }
  return sum;
}

}  // namespace gridlock::sim::cuda::blas
