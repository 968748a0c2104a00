# The layers, from the bottom up. Each may include only the layers that it USES, and those below them.
find_package(cereal REQUIRED)
find_path(GRIDLOCK_XXHASH_HEADERS xxhash.h REQUIRED)

set(hot -fno-semantic-interposition -fno-plt)
# For code that runs once for a schedule or a finding. Optimising it more would only lengthen the build.
set(cold -Og)

gridlock_layer(gridlock_base base OPTIONS -O2 USES gridlock_model ${GRIDLOCK_FMT} Threads::Threads
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:cereal::cereal>)
target_include_directories(gridlock_base SYSTEM PUBLIC $<BUILD_INTERFACE:${GRIDLOCK_XXHASH_HEADERS}>)
gridlock_layer(gridlock_os os USES gridlock_base ${CMAKE_DL_LIBS} OPTIONS ${cold} EXCEPT open_mpi)
gridlock_expose_folder(gridlock_os loader)

gridlock_layer(gridlock_engine engine AS_ONE_UNIT USES gridlock_base OPTIONS ${hot})
gridlock_layer(gridlock_check check USES gridlock_engine OPTIONS ${hot})
gridlock_layer(gridlock_schedule schedule USES gridlock_check OPTIONS ${hot})
gridlock_layer(gridlock_exhaust exhaust USES gridlock_schedule OPTIONS ${hot})
gridlock_layer(gridlock_report report USES gridlock_check OPTIONS ${cold})
gridlock_layer(gridlock_picture picture USES gridlock_report OPTIONS ${cold})
include(picture/web/Embed.cmake)
gridlock_layer(gridlock_fix fix USES gridlock_report OPTIONS ${cold})
gridlock_layer(gridlock_search search USES gridlock_exhaust gridlock_fix OPTIONS -O2)

# The two front ends.
gridlock_layer(gridlock_fiber fiber USES gridlock_engine Boost::context Boost::fiber ${CMAKE_DL_LIBS} OPTIONS ${hot})
# GCC 12 sees a read past the end that is not there in Boost's small_vector.
gridlock_layer(gridlock_ptx ptx USES gridlock_engine OPTIONS ${hot} $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>
  EXCEPT arithmetic/)

# Nothing is fused, as results are compared with a GPU's bit for bit. Without errno and traps, the loops vectorise.
gridlock_layer(gridlock_ptx_arithmetic ptx/arithmetic USES gridlock_engine
  OPTIONS -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
gridlock_expose_folder(gridlock_ptx_arithmetic ptx)
target_link_libraries(gridlock_ptx PUBLIC gridlock_ptx_arithmetic)

gridlock_layer(gridlock_device device USES gridlock_ptx gridlock_schedule OPTIONS ${hot})
gridlock_layer(gridlock_program program USES gridlock_device gridlock_search gridlock_picture gridlock_os OPTIONS -O1)

gridlock_layer(gridlock_kernel_target targets/kernel USES gridlock_fiber gridlock_search gridlock_picture gridlock_os OPTIONS ${hot})
gridlock_layer(gridlock_program_target targets/program USES gridlock_program OPTIONS ${cold})
gridlock_layer(gridlock_ptx_target targets/ptx USES gridlock_program OPTIONS -O1)
gridlock_layer(gridlock_tensors_target targets/tensors USES gridlock_program OPTIONS -O2)
gridlock_layer(gridlock_ranks_target targets/ranks USES gridlock_search gridlock_os OPTIONS ${cold})
gridlock_layer(gridlock_litmus targets/litmus USES gridlock_axiomatic gridlock_exhaust gridlock_report OPTIONS ${cold})
include(cuda/Releases.cmake)

# What code with kernels in it needs:
# - a frame larger than a page must not jump over its stack's guard;
# - a spin is proved from its stack, so AddressSanitizer must leave locals there;
# - floating-point results are compared with a GPU's bit for bit, so nothing is fused on either side.
target_compile_options(gridlock_fiber PUBLIC
  $<$<COMPILE_LANGUAGE:CXX>:-fstack-clash-protection -ffp-contract=off>
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=asan-use-after-return=0>
  $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fsanitize-address-use-after-return=never>)
foreach(function __assert_fail __cxa_guard_acquire __cxa_guard_release)
  target_link_options(gridlock_fiber INTERFACE LINKER:--wrap=${function} LINKER:--undefined=__wrap_${function})
endforeach()

option(GRIDLOCK_USE_MPI "Let mpirun spread a command, if Open MPI is found" ON)
if(GRIDLOCK_USE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(GRIDLOCK_USE_MPI AND MPI_CXX_FOUND)
  add_library(gridlock_mpi MODULE os/open_mpi.cpp)
  gridlock_expose_folder(gridlock_mpi os)
  target_link_libraries(gridlock_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(gridlock_mpi PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(gridlock_ranks_target gridlock_mpi)
endif()
