cmake_minimum_required(VERSION 3.22)
project(own_kernel_on_card LANGUAGES CXX)

find_package(gridlock REQUIRED)

add_executable(compare_queue compare_queue.cpp)
target_link_libraries(compare_queue PRIVATE gridlock::gridlock)
gridlock_add_card_image(compare_queue NAME queue_image SOURCE queue.cuh)

enable_testing()
add_test(NAME compare_with_h100 COMMAND compare_queue --recorded ${PROJECT_SOURCE_DIR}/queue.h100.json)
