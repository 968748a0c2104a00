# Writes generated.cpp from the toolkit's headers: the names of the error codes, and a weak definition of every function
# of the runtime, the driver and the libraries, which refuses it by name. The real definitions replace these.

function(_gridlock_names_in files pattern result)
  set(names "")
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(TRANSFORM matches REPLACE "${pattern}" "\\1")
    list(APPEND names ${matches})
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# Adds to `stubs` the functions of those `headers` that exist. Their names start with `prefix`, and follow `before`.
function(_gridlock_refuse prefix before)
  list(TRANSFORM ARGN PREPEND ${GRIDLOCK_CUDA_HEADERS}/ OUTPUT_VARIABLE patterns)
  file(GLOB headers ${patterns})
  set(name "${prefix}[A-Za-z0-9_]+")
  _gridlock_names_in("${headers}" "${before}[ \n]+(${name}) *\\(" declared)
  _gridlock_names_in("${headers}" "#define +${name} +(${name}_v[0-9])" renamed)
  _gridlock_names_in("${headers}" "_API_PTSZ\\((${name})\\)" with_ptsz)
  _gridlock_names_in("${headers}" "_API_PTDS\\((${name})\\)" with_ptds)
  set(symbols ${declared} ${renamed} ${with_ptsz} ${with_ptds})
  list(TRANSFORM with_ptsz APPEND _ptsz)
  list(TRANSFORM with_ptds APPEND _ptds)
  list(APPEND symbols ${with_ptsz} ${with_ptds})
  list(REMOVE_DUPLICATES symbols)
  foreach(symbol IN LISTS symbols)
    string(REGEX REPLACE "_v[0-9]|_pt(sz|ds)$" "" function ${symbol})
    string(APPEND stubs "extern \"C\" [[gnu::weak]] int ${symbol}() { return refuse_function(\"${function}\"); }\n")
  endforeach()
  set(stubs "${stubs}" PARENT_SCOPE)
endfunction()

set(stubs "")
_gridlock_refuse(cuda CUDARTAPI cuda_runtime_api.h cuda_profiler_api.h cuda_*_interop.h)
_gridlock_refuse(cu CUDAAPI cuda.h cudaProfiler.h)
_gridlock_refuse(cublas CUBLASWINAPI cublas_api.h cublasLt.h cublasXt.h)
_gridlock_refuse(cufft CUFFTAPI cufft.h cufftXt.h)
_gridlock_refuse(curand CURANDAPI curand.h)
_gridlock_refuse(cusparse CUSPARSEAPI cusparse.h)
_gridlock_refuse(cusolver CUSOLVERAPI cusolver*.h)
_gridlock_refuse(cudnn CUDNNWINAPI cudnn*.h)
_gridlock_refuse(nccl "[t*]" nccl.h)

_gridlock_names_in(${GRIDLOCK_CUDA_HEADERS}/driver_types.h "\n +((cudaSuccess|cudaError[A-Za-z0-9]+) *= *[0-9]+)" errors)
list(TRANSFORM errors REPLACE "([A-Za-z0-9]+) *= *([0-9]+)" "    case \\2: return \"\\1\"")
list(JOIN errors ";\n" cases)

file(CONFIGURE OUTPUT generated.cpp @ONLY CONTENT "#include \"sim/cuda/generated.hpp\"

using gridlock::sim::cuda::refuse_function;

const char* gridlock::sim::cuda::name_of_error(int code) {
  switch (code) {
${cases};
    default: return nullptr;
  }
}

${stubs}")
