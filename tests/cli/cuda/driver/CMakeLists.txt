# The PTX of one program is compressed by LZ4, and that of the other by nvcc's default.
set(driver_flags ${sm_90} --compress-mode=speed -Xfatbin=-compress-all)
find_library(GRIDLOCK_NVRTC nvrtc HINTS ${GRIDLOCK_CUDA_HEADERS}/../lib ${GRIDLOCK_CUDA_HEADERS}/../lib64 NO_DEFAULT_PATH)
if(GRIDLOCK_NVRTC)
  list(APPEND driver_flags -DHAS_NVRTC)
endif()
add_checked_program(gridlock_driver_checks driver.cu)
if(GRIDLOCK_NVRTC)
  target_link_libraries(gridlock_driver_checks PRIVATE ${GRIDLOCK_NVRTC})
endif()

set(linked ${checked_programs}/gridlock_linked_checks)
set(units ${CMAKE_CURRENT_SOURCE_DIR}/linked_first.cu ${CMAKE_CURRENT_SOURCE_DIR}/linked_second.cu)
add_custom_command(OUTPUT ${linked}
  COMMAND gridlock_cli build -std=c++20 -rdc=true -I${CMAKE_CURRENT_SOURCE_DIR}/.. ${units} -o ${linked}
  DEPENDS ${units} linked.cuh
  VERBATIM)
add_custom_target(gridlock_linked_checks DEPENDS ${linked})
add_dependencies(gridlock_linked_checks gridlock_cudart)
add_dependencies(gridlock_cli_tests gridlock_linked_checks)
