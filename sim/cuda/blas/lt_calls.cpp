// cublasLt: its descriptors, and its product with a bias and an activation.
#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#include <fmt/core.h>

#include <cstring>
#include <variant>

#include "sim/cuda/blas/library.hpp"
#include "sim/cuda/blas/products.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"

using namespace gridlock::sim::cuda;
using namespace gridlock::sim::cuda::blas;

namespace {

/// It has from the start all the attributes that gridlock supports.
class Descriptor {
 public:
  template <class Value>
  Descriptor&& with(std::uint32_t name, Value value) && {
    values_[name] = {.bytes = sizeof value};
    set(name, &value, sizeof value);
    return std::move(*this);
  }

  void set(std::uint32_t name, const void* value, std::size_t bytes) {
    std::memcpy(&entry(name, value, bytes).bits, value, bytes);
  }

  void get(std::uint32_t name, void* value, std::size_t bytes, std::size_t* written) {
    require(bytes != 0 || written != nullptr);
    if (bytes != 0) std::memcpy(value, &entry(name, value, bytes).bits, bytes);
    if (written != nullptr) *written = entry(name).bytes;
  }

  [[nodiscard]] std::int64_t wide(std::uint32_t name) const { return values_.at(name).bits; }
  [[nodiscard]] std::int32_t narrow(std::uint32_t name) const { return static_cast<std::int32_t>(wide(name)); }

 private:
  struct Entry {
    std::int64_t bits = 0;
    std::size_t bytes = 0;
  };

  Entry& entry(std::uint32_t name) {
    if (!values_.contains(name)) device().refuse(fmt::format("the attribute {} of {}", name, current_function()));
    return values_.at(name);
  }

  Entry& entry(std::uint32_t name, const void* value, std::size_t bytes) {
    require(value != nullptr && entry(name).bytes == bytes);
    return entry(name);
  }

  std::map<std::uint32_t, Entry> values_;
};

struct LtObjects {
  Objects<cublasLtHandle_t, std::monostate> handles{cudaErrorInitializationError};
  Objects<cublasLtMatmulPreference_t, std::monostate> preferences{cudaErrorInvalidValue};
  Objects<cublasLtMatmulDesc_t, Descriptor> operations{cudaErrorInvalidValue};
  Objects<cublasLtMatrixLayout_t, Descriptor> layouts{cudaErrorInvalidValue};
};

LtObjects& lt() {
  static LtObjects the_objects;
  return the_objects;
}

const RunTable kLtTable = inherited_table(lt);

/// A handle of cuBLAS serves as one of cublasLt too, so only null is refused.
void require_lt_handle(cublasLtHandle_t handle) {
  require(handle != nullptr, cudaErrorInitializationError);
}

Batched batch_of(const void* start, cublasLtMatrixLayout_t handle, std::uint32_t operation = CUBLAS_OP_N) {
  const Descriptor& layout = lt().layouts[handle];
  const std::int32_t order = layout.narrow(CUBLASLT_MATRIX_LAYOUT_ORDER);
  if (order != CUBLASLT_ORDER_COL && order != CUBLASLT_ORDER_ROW) device().refuse("a tiled layout of cublasLt");
  Operand first = matrix(start, counterpart<cudaDataType>(layout.narrow(CUBLASLT_MATRIX_LAYOUT_TYPE)),
                         layout.wide(CUBLASLT_MATRIX_LAYOUT_ROWS), layout.wide(CUBLASLT_MATRIX_LAYOUT_COLS),
                         layout.wide(CUBLASLT_MATRIX_LAYOUT_LD), order == CUBLASLT_ORDER_ROW);
  first.is_transposed ^= is_transposing(operation);
  return {.first = first, .stride = layout.wide(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)};
}

void add_epilogue(const Descriptor& operation, Product& product) {
  const std::int32_t epilogue = operation.narrow(CUBLASLT_MATMUL_DESC_EPILOGUE);
  switch (epilogue & ~(CUBLASLT_EPILOGUE_BIAS | CUBLASLT_EPILOGUE_DEFAULT)) {
    case 0: break;
    case CUBLASLT_EPILOGUE_RELU: product.activation = Activation::relu; break;
    case CUBLASLT_EPILOGUE_GELU: product.activation = Activation::gelu; break;
    default: device().refuse(fmt::format("the epilogue {} of cublasLt", epilogue));
  }
  if ((epilogue & CUBLASLT_EPILOGUE_BIAS) == 0) return;
  const std::int32_t given = operation.narrow(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE);
  const cudaDataType type = given < 0 ? product.d.first.type : counterpart<cudaDataType>(given);
  const void* const start = address_of(operation.wide(CUBLASLT_MATMUL_DESC_BIAS_POINTER));
  require(start != nullptr && bytes_of(type) != 0);
  product.bias = {.first = vector(start, type, product.d.first.height(), 1),
                  .stride = operation.wide(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE)};
}

void queue_matmul(const Descriptor& operation, Product product, cudaStream_t stream) {
  const std::int32_t mode = operation.narrow(CUBLASLT_MATMUL_DESC_POINTER_MODE);
  if (mode > CUBLASLT_POINTER_MODE_DEVICE) device().refuse("a vector of factors in cublasLt");
  if (product.c.first.type != product.d.first.type)
    device().refuse("a product of cublasLt whose C and D differ in type");
  product.factor_type =
      factor_type_of({product.a.first.type, product.b.first.type, product.d.first.type,
                      static_cast<std::uint32_t>(operation.narrow(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE))});
  require(operation.narrow(CUBLASLT_MATMUL_DESC_SCALE_TYPE) == product.factor_type, cudaErrorNotSupported);
  add_epilogue(operation, product);
  queue_product({.stream = stream, .has_scalars_on_device = mode == CUBLASLT_POINTER_MODE_DEVICE}, product);
}

}  // namespace

extern "C" {

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return serve_blas(__func__, [&] { at(handle) = lt().handles.add({}); });
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return serve_blas(__func__, [&] { lt().handles.remove(handle); });
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  return serve_blas(__func__, [&] {
    at(layout) = lt().layouts.add(Descriptor()
                                      .with(CUBLASLT_MATRIX_LAYOUT_TYPE, number_of(type))
                                      .with(CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_COL)
                                      .with(CUBLASLT_MATRIX_LAYOUT_ROWS, rows)
                                      .with(CUBLASLT_MATRIX_LAYOUT_COLS, columns)
                                      .with(CUBLASLT_MATRIX_LAYOUT_LD, leading)
                                      .with(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1)
                                      .with(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, std::int64_t{0}));
  });
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  return serve_blas(__func__, [&] {
    at(operation) = lt().operations.add(Descriptor()
                                            .with(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, number_of(compute))
                                            .with(CUBLASLT_MATMUL_DESC_SCALE_TYPE, number_of(scale))
                                            .with(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_HOST)
                                            .with(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N)
                                            .with(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_N)
                                            .with(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DEFAULT)
                                            .with(CUBLASLT_MATMUL_DESC_BIAS_POINTER, std::int64_t{0})
                                            .with(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, std::int64_t{0})
                                            .with(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, -1)
                                            .with(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 0));
  });
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return serve_blas(__func__, [&] {
    if (layout != nullptr) lt().layouts.remove(layout);
  });
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t name,
                                                const void* value, size_t bytes) {
  return serve_blas(__func__, [&] { lt().layouts[layout].set(number_of(name), value, bytes); });
}

cublasStatus_t cublasLtMatrixLayoutGetAttribute(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t name,
                                                void* value, size_t bytes, size_t* written) {
  return serve_blas(__func__, [&] { lt().layouts[layout].get(number_of(name), value, bytes, written); });
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return serve_blas(__func__, [&] {
    if (operation != nullptr) lt().operations.remove(operation);
  });
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name,
                                              const void* value, size_t bytes) {
  return serve_blas(__func__, [&] { lt().operations[operation].set(number_of(name), value, bytes); });
}

cublasStatus_t cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name,
                                              void* value, size_t bytes, size_t* written) {
  return serve_blas(__func__, [&] { lt().operations[operation].get(number_of(name), value, bytes, written); });
}

// There is one algorithm, which needs no workspace, so preferences change nothing.

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return serve_blas(__func__, [&] { at(preference) = lt().preferences.add({}); });
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return serve_blas(__func__, [&] {
    if (preference != nullptr) lt().preferences.remove(preference);
  });
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t /*name*/, const void* value,
                                                    size_t /*bytes*/) {
  return serve_blas(__func__, [&] {
    lt().preferences[preference];
    require(value != nullptr);
  });
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t /*preference*/, int wanted,
                                              cublasLtMatmulHeuristicResult_t* results, int* found) {
  return serve_blas(__func__, [&] {
    require_lt_handle(handle);
    lt().operations[operation];
    for (cublasLtMatrixLayout_t layout : {a, b, c, d}) {
      lt().layouts[layout];
    }
    require(wanted > 0);
    at(results) = {};
    at(found) = 1;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* /*algorithm*/, void* /*workspace*/,
                              size_t /*workspace_bytes*/, cudaStream_t stream) {
  return serve_blas(__func__, [&] {
    require_lt_handle(handle);
    const Descriptor& operation = lt().operations[description];
    queue_matmul(operation,
                 {.alpha = alpha,
                  .beta = beta,
                  .a = batch_of(a, a_layout, operation.narrow(CUBLASLT_MATMUL_DESC_TRANSA)),
                  .b = batch_of(b, b_layout, operation.narrow(CUBLASLT_MATMUL_DESC_TRANSB)),
                  .c = batch_of(c, c_layout != nullptr ? c_layout : d_layout),
                  .d = batch_of(d, d_layout),
                  .count = lt().layouts[d_layout].narrow(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)},
                 stream);
  });
}

}  // extern "C"
#endif
