// Checks of the driver API and of cuBLAS.
#include "check_main.cuh"
#include "driver_answers.cuh"
#include "driver_orders.cuh"

#if __has_include(<cublasLt.h>)
#include "blas_answers.cuh"
#include "blas_orders.cuh"
#endif

#if defined(HAS_NVRTC) && __has_include(<nvrtc.h>)
#include "run_time_compilation.cuh"
#endif
