set(family_flags ${sm_90} ${sm_80})
add_checked_program(gridlock_family family.cu)

# The same object, linked as nvcc links it for a GPU.
foreach(runtime shared static)
  set(program ${checked_programs}/gridlock_family_${runtime})
  add_custom_command(OUTPUT ${program}
    COMMAND ${GRIDLOCK_NVCC} --cudart=${runtime} --no-device-link family.o -latomic -o ${program}
      -Xlinker=--disable-new-dtags,-rpath,${GRIDLOCK_CUDA_HEADERS}/../lib
    DEPENDS gridlock_family
    VERBATIM)
  add_custom_target(gridlock_family_for_${runtime} DEPENDS ${program})
  add_dependencies(gridlock_cli_tests gridlock_family_for_${runtime})
endforeach()
