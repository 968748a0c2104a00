cmake_minimum_required(VERSION 3.22)
project(gridlock VERSION 0.1.0 DESCRIPTION "Finds and explains GPU synchronization bugs on a CPU" LANGUAGES CXX)

option(GRIDLOCK_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GRIDLOCK_INSTALL "Add the rules of `cmake --install`" ${PROJECT_IS_TOP_LEVEL})
option(GRIDLOCK_UNITY "Compile each folder as one unit; off suits editors and small changes" ON)
option(GRIDLOCK_WERROR "Treat warnings as errors" OFF)
option(GRIDLOCK_PYTHON "Build the native module of the Python package" OFF)
option(GRIDLOCK_PORTABLE "Link everything but glibc statically, for a binary that is copied to another machine" OFF)

include(CMakeDependentOption)
cmake_dependent_option(GRIDLOCK_MERGE_TESTS "Compile the tests of sim/ as one unit; it suits a build from nothing" OFF
  GRIDLOCK_UNITY OFF)
cmake_dependent_option(GRIDLOCK_MERGE_LIBRARIES "Compile the libraries as one unit, for the lint and the sanitizers" OFF
  GRIDLOCK_UNITY OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${GRIDLOCK_WERROR}>:-Werror>)

# A project that fetches gridlock often names no build type, and the simulator would be many times slower.
add_compile_options($<$<CONFIG:>:-O2>)

# GCC 12 at -O3 sees an overflow that is not there in fmt's own headers.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)

# The compiler looks up each PTX word in sim/engine/proof_cover.hpp, which takes more than clang allows by default.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fconstexpr-steps=100000000>)

set(GRIDLOCK_FMT fmt::fmt)
if(GRIDLOCK_PORTABLE)
  set(Boost_USE_STATIC_LIBS ON)
  set(GRIDLOCK_FMT fmt::fmt-header-only)
  add_link_options(-static-libstdc++ -static-libgcc)
endif()

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context fiber)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)

include(cmake/Layers.cmake)
include(cmake/GridlockCardImage.cmake)

add_subdirectory(model)
add_subdirectory(sim)
add_subdirectory(gpu)
add_subdirectory(learn)
add_subdirectory(cli)
add_subdirectory(python)
if(GRIDLOCK_MERGE_LIBRARIES)
  gridlock_merge_libraries()
endif()
include(cmake/HeaderCheck.cmake)
include(cmake/Package.cmake)
if(GRIDLOCK_INSTALL)
  include(cmake/Install.cmake)
endif()

if(GRIDLOCK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(GRIDLOCK_MERGE_TESTS)
    gridlock_merge_program(gridlock_sim_tests)
  endif()
endif()
