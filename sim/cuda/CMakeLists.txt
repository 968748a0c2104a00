# The library that programs link in place of cudart. It takes its types from the headers beside nvcc.
_gridlock_probe_nvcc()
if(NOT GRIDLOCK_NVCC_WORKS)
  return()
endif()
file(REAL_PATH ${GRIDLOCK_NVCC} real_nvcc)
get_filename_component(nvcc_folder ${real_nvcc} DIRECTORY)
find_path(GRIDLOCK_CUDA_HEADERS cuda_runtime_api.h HINTS ${nvcc_folder}/../include)
if(GRIDLOCK_CUDA_HEADERS)
  file(STRINGS ${GRIDLOCK_CUDA_HEADERS}/cuda_runtime_api.h is_cuda_13 REGEX "^#define CUDART_VERSION +13...$")
endif()
if(NOT is_cuda_13)
  message(STATUS "gridlock: the headers of CUDA 13 are missing, so the runtime for CUDA programs is not built")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_library(gridlock_cudart SHARED ${sources})
gridlock_compile_by_folder(gridlock_cudart)

add_library(gridlock_cudart_per_thread OBJECT api/stream_calls.cpp driver/stream_calls.cpp)
target_compile_definitions(gridlock_cudart_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)

include(Generate.cmake)
include(driver/Tables.cmake)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/generated.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_sources(gridlock_cudart PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/generated.cpp $<TARGET_OBJECTS:gridlock_cudart_per_thread>)

foreach(target gridlock_cudart gridlock_cudart_per_thread)
  target_include_directories(${target} SYSTEM PRIVATE ${GRIDLOCK_CUDA_HEADERS})
  target_link_libraries(${target} PRIVATE gridlock_program)
  gridlock_expose_folder(${target})
  # No time is spent here at run time, so spend little at build time.
  target_compile_options(${target} PRIVATE -O1)
endforeach()

# libbacktrace's header is among GCC's own, where clang does not look.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libbacktrace.a
  OUTPUT_VARIABLE libbacktrace OUTPUT_STRIP_TRAILING_WHITESPACE)
get_filename_component(gcc_folder ${libbacktrace} DIRECTORY)
target_compile_definitions(gridlock_cudart PRIVATE
  GRIDLOCK_BACKTRACE_HEADER="${gcc_folder}/include/backtrace.h"
  GRIDLOCK_CUDA_HEADERS="${GRIDLOCK_CUDA_HEADERS}")
find_package(Eigen3 REQUIRED NO_MODULE)
foreach(name Zydis zstd lz4)
  find_library(GRIDLOCK_LIBRARY_${name} ${name} REQUIRED)
  target_link_libraries(gridlock_cudart PRIVATE ${GRIDLOCK_LIBRARY_${name}})
endforeach()
target_link_libraries(gridlock_cudart PRIVATE Eigen3::Eigen ${libbacktrace} ${CMAKE_DL_LIBS})

# Nothing but CUDA's names is exported, so the program may bring its own fmt or Boost.
# process.cpp and call_site.cpp explain the wraps.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(gridlock_cudart PRIVATE
  LINKER:--version-script=${exports} LINKER:--no-undefined LINKER:-z,nodelete LINKER:-Bsymbolic-functions
  LINKER:--wrap=__cxa_atexit LINKER:--wrap=__cxa_thread_atexit LINKER:--wrap=backtrace_open)
set_target_properties(gridlock_cudart PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
