# These tests run in a program of their own, whose CUDA calls go to the simulator.
set(kernels_flags ${main_flags})
add_checked_program(gridlock_in_process_tests kernels.cu)
target_sources(gridlock_in_process_tests PRIVATE check_cuda_tests.cpp)
target_include_directories(gridlock_in_process_tests SYSTEM PRIVATE ${GRIDLOCK_CUDA_HEADERS})
target_compile_options(gridlock_in_process_tests PRIVATE -O0)
target_link_libraries(gridlock_in_process_tests PRIVATE gridlock::cuda GTest::gmock GTest::gtest_main)

# In one process, since each must leave it usable for the next.
add_test(NAME CheckCuda.InOneProcess COMMAND gridlock_in_process_tests)
set_tests_properties(CheckCuda.InOneProcess PROPERTIES LABELS cli TIMEOUT 300)
