cmake_minimum_required(VERSION 3.22)
project(property_tests LANGUAGES CXX)
enable_testing()

find_package(gridlock REQUIRED)
find_package(CUDAToolkit QUIET)
if(NOT TARGET gridlock::cuda OR NOT CUDAToolkit_FOUND)
  message(STATUS "This example is skipped: it needs nvcc, and a gridlock that was built with it")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_ARCHITECTURES 90-virtual)
enable_language(CUDA)

add_executable(primitives_test primitives_test.cu)
target_link_libraries(primitives_test PRIVATE gridlock::cuda gridlock::gtest gridlock::rapidcheck GTest::gtest_main)

add_test(NAME primitives_test COMMAND primitives_test)
set_tests_properties(primitives_test PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=20")
