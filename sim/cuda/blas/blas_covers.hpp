// Which functions of cuBLAS a proof covers. A new one does not compile until it is added here.
#pragma once

#include "sim/engine/proof_cover.hpp"

namespace gridlock::sim::cuda::blas {

inline constexpr auto kBlasCalls = std::to_array<Declaration>({
    {kFixed,
     "cublasCreate cublasDestroy cublasGetVersion cublasSetStream cublasGetStream cublasSetPointerMode "
     "cublasGetPointerMode cublasSetMathMode cublasGetMathMode cublasSetAtomicsMode cublasGetAtomicsMode "
     "cublasSetWorkspace cublasLtCreate cublasLtDestroy cublasLtMatrixLayoutCreate cublasLtMatmulDescCreate "
     "cublasLtMatrixLayoutDestroy cublasLtMatrixLayoutSetAttribute cublasLtMatrixLayoutGetAttribute "
     "cublasLtMatmulDescDestroy cublasLtMatmulDescSetAttribute cublasLtMatmulDescGetAttribute "
     "cublasLtMatmulPreferenceCreate cublasLtMatmulPreferenceDestroy cublasLtMatmulPreferenceSetAttribute "
     "cublasLtMatmulAlgoGetHeuristic"},
    {approximated("cuBLAS computes a result, whose last bits can differ on a GPU"),
     "cublasSgemm cublasSgemmStridedBatched cublasSgemmBatched cublasDgemm cublasDgemmStridedBatched "
     "cublasDgemmBatched cublasHgemm cublasHgemmStridedBatched cublasHgemmBatched cublasSgemmEx cublasGemmEx "
     "cublasGemmStridedBatchedEx cublasGemmBatchedEx cublasSgemv cublasDgemv cublasSaxpy cublasSscal cublasScopy "
     "cublasSgeam cublasSdot cublasSnrm2 cublasSasum cublasIsamax cublasDaxpy cublasDscal cublasDcopy cublasDgeam "
     "cublasDdot cublasDnrm2 cublasDasum cublasIdamax cublasLtMatmul"},
});

using BlasWord = Declared<kBlasCalls>;

}  // namespace gridlock::sim::cuda::blas
