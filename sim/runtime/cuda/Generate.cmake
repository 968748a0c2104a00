# Run by the build, with HEADERS, the toolkit's include folder, and OUTPUT. Writes the names of the error codes, and a
# weak definition of every function of the runtime, which refuses it by name. The real definitions replace these.
cmake_minimum_required(VERSION 3.22)

function(names_in files pattern result)
  set(names "")
  foreach(file IN LISTS files)
    file(READ ${file} text)
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(TRANSFORM matches REPLACE "${pattern}" "\\1")
    list(APPEND names ${matches})
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

set(api ${HEADERS}/cuda_runtime_api.h)
file(GLOB interop ${HEADERS}/cuda_*_interop.h)
set(name "cuda[A-Za-z0-9_]+")
names_in("${api};${interop}" "CUDARTAPI +(${name}) *\\(" functions)
names_in(${api} "__CUDART_API_PTSZ\\((${name})\\)" with_ptsz)
names_in(${api} "__CUDART_API_PTDS\\((${name})\\)" with_ptds)
names_in(${HEADERS}/driver_types.h "\n +((cudaSuccess|cudaError[A-Za-z0-9]+) *= *[0-9]+)" errors)

set(stubs "")
foreach(function IN LISTS functions)
  set(symbols ${function})
  if(function IN_LIST with_ptsz)
    list(APPEND symbols ${function}_ptsz)
  elseif(function IN_LIST with_ptds)
    list(APPEND symbols ${function}_ptds)
  endif()
  foreach(symbol IN LISTS symbols)
    string(APPEND stubs "extern \"C\" [[gnu::weak]] void ${symbol}() { refuse_function(\"${function}\"); }\n")
  endforeach()
endforeach()

list(TRANSFORM errors REPLACE "([A-Za-z0-9]+) *= *([0-9]+)" "    case \\2: return \"\\1\"")
list(JOIN errors ";\n" cases)

file(WRITE ${OUTPUT} "#include \"sim/runtime/cuda/generated.hpp\"

using gridlock::sim::cuda::refuse_function;

const char* gridlock::sim::cuda::name_of_error(int code) {
  switch (code) {
${cases};
    default: return nullptr;
  }
}

${stubs}")
