# Checks a Triton kernel from its PTX, as docs/triton.md shows. splitk_lock.ptx was compiled with BARRIER=False.
cmake_minimum_required(VERSION 3.22)
project(triton_kernel LANGUAGES CXX)

find_package(gridlock REQUIRED)

enable_testing()
add_test(NAME splitk_lock_races WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND gridlock::cli run splitk_lock.ptx --grid 4 --shared 2048 --trace ${PROJECT_BINARY_DIR}/splitk_lock.trace
    --arg buf:512 --arg buf:32768 --arg buf:256 --arg buf:4 --arg buf:4 --arg u64:0 --arg u64:0)
set_tests_properties(splitk_lock_races PROPERTIES PASS_REGULAR_EXPRESSION "data race.*splitk_lock.py:18")
