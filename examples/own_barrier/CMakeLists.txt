cmake_minimum_required(VERSION 3.22)
project(own_barrier LANGUAGES CXX)

find_package(gridlock REQUIRED)

add_executable(barrier_test barrier_test.cpp basics_test.cpp pipeline_test.cpp)
set_target_properties(barrier_test PROPERTIES UNITY_BUILD ON)  # The test frameworks' headers are compiled once.
target_link_libraries(barrier_test PRIVATE gridlock::gtest gridlock::rapidcheck GTest::gtest_main)

enable_testing()
add_test(NAME barrier_test COMMAND barrier_test)
