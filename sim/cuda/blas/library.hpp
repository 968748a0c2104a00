// What every function of cuBLAS goes through, and its handles. A toolkit may lack cuBLAS's headers, so each file that
// includes this one is empty without them.
#pragma once

#include <cublas_v2.h>

#include <map>

#include "sim/cuda/blas/blas_covers.hpp"
#include "sim/cuda/blas/jobs.hpp"
#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/handles.hpp"

namespace gridlock::sim::cuda::blas {

cublasStatus_t status_of(cudaError_t error);

/// It grows with each finding and warning.
std::size_t reports_so_far();

/// Warns of an error, unless the call has made a report of its own.
cublasStatus_t status_of_call(BlasWord function, cudaError_t error, std::size_t reports_before);

/// `body` fails with the runtime's errors.
template <class Body>
cublasStatus_t serve_blas(BlasWord function, const Body& body) {
  const Front front(function.name, Needs::runtime);
  std::size_t reports_before = 0;
  const cudaError_t error = serve_call(function, [&] {
    reports_before = reports_so_far();
    body();
  });
  return status_of_call(function, error, reports_before);
}

/// The objects of one kind that the program has made.
template <class Handle, class Object>
class Objects {
 public:
  explicit Objects(cudaError_t error_for_bad_handle) : error_(error_for_bad_handle) {}

  Handle add(Object object) { return objects_.emplace(new_handle<Handle>(), std::move(object)).first->first; }

  Object& operator[](Handle handle) {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), error_);
    return found->second;
  }

  void remove(Handle handle) { require(objects_.erase(handle) != 0, error_); }

 private:
  std::map<Handle, Object> objects_;
  cudaError_t error_;
};

struct Settings {
  Queueing where{};
  unsigned device = 0;
  std::uint32_t math_mode = CUBLAS_DEFAULT_MATH;
  std::uint32_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
};

Objects<cublasHandle_t, Settings>& handles();

/// Ends the run unless the handle's device is the current one.
Queueing queueing_of(cublasHandle_t handle);

bool is_transposing(std::uint32_t operation);

struct GemmTypes {
  cudaDataType a;
  cudaDataType b;
  cudaDataType c;
  std::uint32_t compute;
};

/// The type of alpha and beta. Fails the call for a combination that cuBLAS does not have.
cudaDataType factor_type_of(const GemmTypes& types);

}  // namespace gridlock::sim::cuda::blas
