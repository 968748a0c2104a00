# The folder that holds gridlock/, in a checkout or an installation.
find_path(GRIDLOCK_HEADERS gridlock/detail/host_fences.h REQUIRED NO_DEFAULT_PATH NO_CACHE
  PATHS ${CMAKE_CURRENT_LIST_DIR} PATH_SUFFIXES ../include ../../../include ../../../../include)
set_property(GLOBAL PROPERTY GRIDLOCK_HEADERS ${GRIDLOCK_HEADERS})

# What reports need to name lines, and what the race check needs to see the host's atomics.
function(_gridlock_add_options_for_checks target scope)
  get_property(headers GLOBAL PROPERTY GRIDLOCK_HEADERS)
  set(fences ${headers}/gridlock/detail/host_fences.h)
  set(has_lines $<CONFIG:Debug,RelWithDebInfo>)
  target_compile_options(${target} ${scope}
    $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:${has_lines}>>:-Xcompiler=-g1>
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:$<CXX_COMPILER_ID:Clang>>>:-Xcompiler=-fno-inline-atomics$<SEMICOLON>--pre-include=${fences}>
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-inline-atomics$<SEMICOLON>-include${fences}$<$<NOT:${has_lines}>:$<SEMICOLON>-g1>>)
endfunction()

if(TARGET gridlock::cudart AND NOT TARGET gridlock::cuda)
  add_library(gridlock::cuda INTERFACE IMPORTED GLOBAL)
  target_include_directories(gridlock::cuda INTERFACE ${GRIDLOCK_HEADERS})
  target_link_libraries(gridlock::cuda INTERFACE gridlock::cudart atomic)
  target_compile_features(gridlock::cuda INTERFACE cxx_std_20)
  # CMake knows of C++20 for nvcc only from 3.25.2 on.
  target_compile_options(gridlock::cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  _gridlock_add_options_for_checks(gridlock::cuda INTERFACE)
endif()

# gridlock_use_simulator(<target>... [DEVICE h100|a100|t4|a10|l4])
#
# Builds CUDA targets for the simulator instead of a GPU. Name each library that has CUDA sources, and each executable.
function(gridlock_use_simulator)
  cmake_parse_arguments(PARSE_ARGV 0 simulator "" "DEVICE" "")
  if(NOT TARGET gridlock::cudart)
    message(FATAL_ERROR "This gridlock was built without the CUDA Toolkit, so it has no runtime for CUDA programs")
  endif()
  set(devices h100 a100 t4 a10 l4)
  set(architectures compute_90a compute_80 compute_75 compute_86 compute_89)
  if(NOT simulator_DEVICE)
    set(simulator_DEVICE h100)
  endif()
  list(FIND devices "${simulator_DEVICE}" index)
  if(index EQUAL -1)
    list(JOIN devices ", " names)
    message(FATAL_ERROR "gridlock_use_simulator: DEVICE is one of ${names}, not ${simulator_DEVICE}")
  endif()
  list(GET architectures ${index} architecture)

  foreach(target IN LISTS simulator_UNPARSED_ARGUMENTS)
    set_target_properties(${target} PROPERTIES
      CUDA_ARCHITECTURES OFF CUDA_RUNTIME_LIBRARY None)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=${architecture},code=${architecture} --no-compress>)
    _gridlock_add_options_for_checks(${target} PRIVATE)
    target_link_options(${target} PRIVATE
      $<DEVICE_LINK:-gencode=arch=${architecture}$<COMMA>code=${architecture}> $<DEVICE_LINK:--cudadevrt=none>)

    # As properties, this works whichever form of target_link_libraries the project uses.
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
      get_property(libraries TARGET ${target} PROPERTY ${property})
      list(FILTER libraries EXCLUDE REGEX "^(\\$<LINK_ONLY:)?(CUDA::)?(cudart|cuda|cuda_driver|cublas|cublasLt)(_static)?>?$")
      set_property(TARGET ${target} PROPERTY ${property} ${libraries} gridlock::cudart atomic)
    endforeach()
    target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  endforeach()
endfunction()
