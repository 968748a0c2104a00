# The CUDA program that cuda_runtime_test.cpp runs, built as a user's own project would build it.
set(sm_80 -gencode=arch=compute_80,code=compute_80)
set(sm_90 -gencode=arch=compute_90a,code=compute_90a)
set(main_flags ${sm_90} --no-compress)
set(kernel_faults_flags ${main_flags})
set(kernel_idioms_flags ${main_flags})
set(per_thread_flags ${sm_90} ${sm_80} --no-compress --default-stream=per-thread)
set(compressed_flags ${sm_90} -Xfatbin=-compress-all)

set(objects "")
foreach(name main kernel_faults kernel_idioms per_thread compressed)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${GRIDLOCK_NVCC} -std=c++20 -lineinfo -Xcompiler=-g1 ${${name}_flags}
      -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o -MMD -MF ${name}.d
    DEPENDS ${name}.cu
    DEPFILE ${name}.d
    VERBATIM)
  list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endforeach()

add_executable(gridlock_runtime_checks ${objects})
set_target_properties(gridlock_runtime_checks PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(gridlock_runtime_checks PRIVATE gridlock_cudart Threads::Threads)
