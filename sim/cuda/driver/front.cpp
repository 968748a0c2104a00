#include "sim/cuda/driver/front.hpp"

#include <algorithm>
#include <utility>

#include "sim/cuda/called_as.hpp"
#include "sim/cuda/driver/tables.hpp"
#include "sim/cuda/run_tables.hpp"

namespace gridlock::sim::cuda {
namespace {

thread_local const Front* innermost_front = nullptr;
const RunTable kFrontTable = fresh_table([]() -> auto& { return innermost_front; });

}  // namespace

// The headers add _v2, _ptsz and the like to the name that the program's source has.
Front::Front(std::string_view function, Needs needs)
    : function_(function.substr(0, function.find('_'))),
      needs_(needs),
      outer_(std::exchange(innermost_front, this)),
      last_error_(last_error()) {}

Front::~Front() {
  innermost_front = outer_;
  last_error() = last_error_;
}

const Front* Front::current() {
  return innermost_front;
}

std::string_view called_as(std::string_view function) {
  return innermost_front != nullptr ? innermost_front->function() : function;
}

// The two APIs number their errors alike, but the runtime tells more kinds of bad arguments apart.
CUresult driver_result(cudaError_t error) {
  if (error == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  return name_of_driver_error(error) != nullptr ? static_cast<CUresult>(error) : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace gridlock::sim::cuda
