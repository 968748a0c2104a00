# The library that programs link in place of cudart, as the target `runtime` in `runtime_folder`. It takes its types from
# GRIDLOCK_CUDA_HEADERS, which are those of CUDA's `release`. Releases.cmake sets all four.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_library(${runtime} SHARED ${sources})
gridlock_compile_by_folder(${runtime})

add_library(${runtime}_per_thread OBJECT api/stream_calls.cpp driver/stream_calls.cpp)
target_compile_definitions(${runtime}_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)

include(Generate.cmake)
include(driver/Tables.cmake)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/generated.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_sources(${runtime} PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/generated.cpp $<TARGET_OBJECTS:${runtime}_per_thread>)

foreach(target ${runtime} ${runtime}_per_thread)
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
target_compile_definitions(${runtime} PRIVATE
  GRIDLOCK_BACKTRACE_HEADER="${gcc_folder}/include/backtrace.h"
  GRIDLOCK_CUDA_HEADERS="${GRIDLOCK_CUDA_HEADERS}")
find_package(Eigen3 REQUIRED NO_MODULE)
foreach(name Zydis zstd lz4)
  find_library(GRIDLOCK_LIBRARY_${name} ${name} REQUIRED)
  target_link_libraries(${runtime} PRIVATE ${GRIDLOCK_LIBRARY_${name}})
endforeach()
target_link_libraries(${runtime} PRIVATE Eigen3::Eigen ${libbacktrace} ${CMAKE_DL_LIBS})

# Nothing but CUDA's names and those of <gridlock/cuda.hpp> is exported, so the program may bring its own fmt or Boost.
# process.cpp and call_site.cpp explain the wraps.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(${runtime} PRIVATE
  LINKER:--version-script=${exports} LINKER:--no-undefined LINKER:-z,nodelete LINKER:-Bsymbolic-functions
  LINKER:--wrap=__cxa_atexit LINKER:--wrap=__cxa_thread_atexit LINKER:--wrap=backtrace_open)
set_target_properties(${runtime} PROPERTIES
  OUTPUT_NAME gridlock_cudart LIBRARY_OUTPUT_DIRECTORY ${runtime_folder} LINK_DEPENDS ${exports})

add_dependencies(gridlock_runtimes ${runtime})
gridlock_add_stand_ins(${runtime} ${release})
