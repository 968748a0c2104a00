option(GRIDLOCK_USE_CUDA "Build kernels for a GPU too, if there is a working nvcc" ON)

# Where `./dev nvcc` installs.
set(GRIDLOCK_TOOLKITS $ENV{HOME}/.local/share/gridlock CACHE INTERNAL "")

# Sets GRIDLOCK_NVCC_WORKS. An nvcc that is too old for C++20, or for the host's compiler, counts as none.
function(_gridlock_probe_nvcc)
  find_program(GRIDLOCK_NVCC nvcc HINTS ENV CUDA_PATH ENV CUDA_HOME PATH_SUFFIXES bin
    PATHS /usr/local/cuda ${GRIDLOCK_TOOLKITS}/cuda13 ${GRIDLOCK_TOOLKITS}/cuda12)
  if(NOT GRIDLOCK_USE_CUDA OR NOT GRIDLOCK_NVCC)
    set(GRIDLOCK_NVCC_WORKS OFF CACHE INTERNAL "")
  elseif(NOT GRIDLOCK_NVCC_WORKS)
    set(probe ${CMAKE_BINARY_DIR}/CMakeFiles/gridlock_probe)
    file(WRITE ${probe}.cu "#include <cuda/atomic>\n__global__ void probe() {}\n")
    execute_process(COMMAND ${GRIDLOCK_NVCC} -std=c++20 -arch=sm_90 -ptx ${probe}.cu -o ${probe}.ptx
      RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    string(COMPARE EQUAL "${status}" 0 works)
    set(GRIDLOCK_NVCC_WORKS ${works} CACHE INTERNAL "")
  endif()
  if(NOT GRIDLOCK_NVCC_WORKS)
    message(STATUS "gridlock: no working nvcc of CUDA 12 or later is used, so `diff` can compare only with recordings")
  endif()
endfunction()

# gridlock_add_card_image(<target> NAME <symbol> SOURCE <file>)
#
# Defines `extern const gridlock::CardImage <symbol>` in <target>: the hash and text of <file> and of the headers that
# it includes, and nvcc's build of it if there is an nvcc. It uses the target's include directories and definitions.
function(gridlock_add_card_image target)
  cmake_parse_arguments(PARSE_ARGV 1 image "" "NAME;SOURCE" "")
  if(NOT image_NAME OR NOT image_SOURCE)
    message(FATAL_ERROR "usage: gridlock_add_card_image(<target> NAME <symbol> SOURCE <file>)")
  endif()
  get_property(probed GLOBAL PROPERTY GRIDLOCK_NVCC_PROBED)
  if(NOT probed)
    _gridlock_probe_nvcc()
    set_property(GLOBAL PROPERTY GRIDLOCK_NVCC_PROBED ON)
  endif()

  get_filename_component(source ${image_SOURCE} ABSOLUTE)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/card_images/${target})
  set(stem ${folder}/${image_NAME})
  file(MAKE_DIRECTORY ${folder})

  # The system's directories stay out: naming /usr/include breaks the standard library's `#include_next`.
  set(directories "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(includes "$<$<BOOL:${directories}>:-I$<JOIN:${directories},$<SEMICOLON>-I>>")
  set(defines "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>")

  set(fatbin "")
  set(build_for_card "")
  if(GRIDLOCK_NVCC_WORKS)
    set(fatbin ${stem}.fatbin)
    # The simulator fuses no multiplication with an addition, so the GPU must not.
    set(build_for_card COMMAND ${GRIDLOCK_NVCC} -x cu -std=c++20 -fatbin --fmad=false -DGRIDLOCK_CARD_IMAGE
      -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=compute_90
      -Xcompiler=-w -Xptxas=-w "${includes}" "${defines}" ${source} -o ${fatbin})
  endif()

  # The host's compiler lists the headers, so the hash is the same with and without nvcc.
  set(embed ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/GridlockEmbed.cmake)
  add_custom_command(OUTPUT ${stem}.cpp
    COMMAND ${CMAKE_CXX_COMPILER} -x c++ -std=c++20 -w -MM -MG -D__CUDACC__ -DGRIDLOCK_CARD_IMAGE "${includes}" "${defines}"
      -MT image -MF ${stem}.includes ${source}
    ${build_for_card}
    COMMAND ${CMAKE_COMMAND} -DNAME=${image_NAME} -DSTEM=${stem} -DFATBIN=${fatbin} -DROOT=${PROJECT_SOURCE_DIR} -P ${embed}
    DEPENDS ${source} ${embed}
    DEPFILE ${stem}.d
    COMMENT "Building the GPU image ${image_NAME}"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${stem}.cpp)
endfunction()
