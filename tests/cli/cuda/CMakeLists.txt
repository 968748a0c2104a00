# The CUDA programs that the runtime's tests run, built as a user's own project would build them.
set(sm_80 -gencode=arch=compute_80,code=compute_80)
set(sm_90 -gencode=arch=compute_90a,code=compute_90a)
set(main_flags ${sm_90} --no-compress)
set(kernel_faults_flags ${main_flags})
set(kernel_idioms_flags ${main_flags})
set(per_thread_flags ${sm_90} ${sm_80} --no-compress --default-stream=per-thread)
set(compressed_flags ${sm_90} -Xfatbin=-compress-all)
set(tiles_flags ${main_flags})

set(checked_programs ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(gridlock_cli_tests PRIVATE GRIDLOCK_CHECKED_PROGRAMS="${checked_programs}")

function(add_checked_program target)
  set(objects "")
  foreach(source IN LISTS ARGN)
    get_filename_component(name ${source} NAME_WE)
    add_custom_command(OUTPUT ${name}.o
      COMMAND ${GRIDLOCK_NVCC} -std=c++20 -lineinfo -Xcompiler=-g1,-fno-inline-atomics -include ${PROJECT_SOURCE_DIR}/include/gridlock/detail/host_fences.h
        ${${name}_flags} -I${PROJECT_SOURCE_DIR}/tests/cli/cuda
        -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o -MMD -MF ${name}.d
      DEPENDS ${source}
      DEPFILE ${name}.d
      VERBATIM)
    list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  endforeach()
  add_executable(${target} ${objects})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PRIVATE gridlock_cudart atomic Threads::Threads)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${checked_programs})
  add_dependencies(gridlock_cli_tests ${target})
endfunction()

add_checked_program(gridlock_runtime_checks main.cu kernel_faults.cu kernel_idioms.cu per_thread.cu compressed.cu)
add_checked_program(gridlock_tiles ../../sim/ptx/tiles/tiles.cu)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
