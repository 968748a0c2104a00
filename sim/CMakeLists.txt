add_library(gridlock_sim STATIC
  check/checker.cpp
  check/shadow.cpp
  check/subject.cpp
  check/word_check.cpp
  engine/clock_tree.cpp
  engine/engine.cpp
  engine/engine_barriers.cpp
  engine/engine_copies.cpp
  engine/engine_mbarriers.cpp
  engine/engine_meetings.cpp
  engine/engine_memory.cpp
  engine/engine_spins.cpp
  engine/happens_before.cpp
  engine/memory.cpp
  engine/runnable_set.cpp
  engine/state.cpp
  explore/check.cpp
  explore/cycle_search.cpp
  explore/replay.cpp
  explore/schedule_text.cpp
  explore/scheduler.cpp
  explore/search.cpp
  explore/shrink.cpp
  explore/simulator.cpp
  explore/simulator_threads.cpp
  fiber/assert_hook.cpp
  fiber/fiber_front_end.cpp
  fiber/fiber_pool.cpp
  fiber/kernel_calls.cpp
  fiber/shared_variables.cpp
  fiber/signals.cpp
  fiber/stack_pool.cpp
  report/context.cpp
  report/faults.cpp
  report/files.cpp
  report/findings.cpp
  report/hang.cpp
  report/json.cpp
  report/operations.cpp
  report/race_chain.cpp
  report/race_sides.cpp
  report/races.cpp
  report/route.cpp
  report/sources.cpp
  report/steps.cpp
  report/text.cpp
  report/waits.cpp)
gridlock_expose_folder(gridlock_sim)

gridlock_compile_by_folder(gridlock_sim)
target_compile_options(gridlock_sim PRIVATE -fno-semantic-interposition -fno-plt)

target_link_libraries(gridlock_sim PUBLIC
  gridlock_model Boost::context Boost::fiber Threads::Threads ${GRIDLOCK_FMT}
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# What code with kernels in it needs:
# - a frame larger than a page must not jump over its stack's guard;
# - a spin is proved from its stack, so AddressSanitizer must leave locals there;
# - floating-point results are compared with a card's bit for bit, so nothing is fused on either side.
target_compile_options(gridlock_sim PUBLIC
  $<$<COMPILE_LANGUAGE:CXX>:-fstack-clash-protection -ffp-contract=off>
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=asan-use-after-return=0>
  $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fsanitize-address-use-after-return=never>)
target_link_options(gridlock_sim INTERFACE LINKER:--wrap=__assert_fail LINKER:--undefined=__wrap___assert_fail)

add_subdirectory(ptx/arithmetic)
add_subdirectory(ptx/syntax)
add_subdirectory(toolchain)
add_subdirectory(program)
