add_library(gridlock_gpu STATIC
  hardware/gpu.cpp hardware/child_process.cpp hardware/driver.cpp hardware/launch.cpp hardware/loaded_module.cpp
  compare/compare.cpp compare/diff.cpp compare/follow_order.cpp compare/recording.cpp)
gridlock_expose_folder(gridlock_gpu)
gridlock_compile_by_folder(gridlock_gpu)
target_compile_options(gridlock_gpu PRIVATE -O1)
target_link_libraries(gridlock_gpu PUBLIC gridlock_kernel_target ${CMAKE_DL_LIBS})

add_library(gridlock_program_diff STATIC
  compare/program_diff.cpp compare/program_identity.cpp compare/program_launches.cpp compare/program_outcomes.cpp
  compare/program_recording.cpp
  launches/compare_launches.cpp launches/comparison_server.cpp launches/gpu_launcher.cpp launches/launch_judge.cpp
  launches/launch_recording.cpp launches/portable_launch.cpp launches/simulated_launch.cpp)
gridlock_compile_by_folder(gridlock_program_diff)
target_compile_options(gridlock_program_diff PRIVATE -O1)
target_link_libraries(gridlock_program_diff PUBLIC gridlock_gpu gridlock_program_target)

add_library(gridlock_litmus_diff STATIC
  litmus/harness.cpp litmus/judge.cpp litmus/observations.cpp litmus/stress.cpp litmus/translate.cpp)
gridlock_compile_by_folder(gridlock_litmus_diff)
target_compile_options(gridlock_litmus_diff PRIVATE -O1)
target_link_libraries(gridlock_litmus_diff PUBLIC gridlock_gpu gridlock_litmus)

set(families counter_barrier groups mbarrier primitives warp_reduce workgroup)
list(TRANSFORM families REPLACE ".+" "scenarios/\\0.cpp" OUTPUT_VARIABLE family_sources)
add_library(gridlock_scenarios STATIC scenarios/as_ptx.cpp scenarios/families.cpp scenarios/scenario.cpp ${family_sources}
  scenarios/cluster.cpp scenarios/copies.cpp scenarios/dependent.cpp)
gridlock_compile_by_folder(gridlock_scenarios)
target_link_libraries(gridlock_scenarios PUBLIC gridlock_gpu gridlock_ptx_target gridlock_program_target)
set(images ${families} async)
foreach(image IN LISTS images)
  gridlock_add_card_image(gridlock_scenarios NAME ${image}_image SOURCE scenarios/${image}_kernels.cuh)
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/GridlockPtxImage.cmake)
list(TRANSFORM images REPLACE ".+" "scenarios/\\0_kernels.cuh" OUTPUT_VARIABLE kernels)
foreach(architecture 80 90)
  gridlock_add_ptx_image(gridlock_scenarios
    NAME scenarios_ptx_${architecture} ARCHITECTURE ${architecture} SOURCES ${kernels})
endforeach()

# Reports name built-in sources as the repository does, and quote them from the GPU images.
target_compile_options(gridlock_scenarios PUBLIC
  -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= -fmacro-prefix-map=${PROJECT_BINARY_DIR}/layers/gpu/=)

# `diff` looks beside the program, in the build tree as in an installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/gridlock)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/recordings ${PROJECT_BINARY_DIR}/share/gridlock/recordings SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/litmus/tests ${PROJECT_BINARY_DIR}/share/gridlock/litmus SYMBOLIC)

add_subdirectory(arithmetic)
add_subdirectory(fuzz)
