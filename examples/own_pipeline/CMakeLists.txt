cmake_minimum_required(VERSION 3.22)
project(own_pipeline LANGUAGES CXX)

find_package(gridlock REQUIRED)

add_executable(pipeline_test pipeline_test.cpp)
target_link_libraries(pipeline_test PRIVATE gridlock::gtest gridlock::rapidcheck GTest::gtest_main)

enable_testing()
add_test(NAME pipeline_test COMMAND pipeline_test)
set_tests_properties(pipeline_test PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
