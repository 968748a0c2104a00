# What makes an unchanged program load gridlock's runtime in place of NVIDIA's libraries. All of it is in lib/gridlock,
# with one folder for each release of CUDA. Other programs load these files, so they get no sanitizer.
add_library(gridlock_hook MODULE hook.cpp children.cpp)
gridlock_expose_folder(gridlock_hook)
target_compile_options(gridlock_hook PRIVATE -O1 -fno-exceptions -fno-sanitize=all)
target_link_options(gridlock_hook PRIVATE -fno-sanitize=all LINKER:--as-needed)
set_target_properties(gridlock_hook PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gridlock)

add_library(gridlock_nothing OBJECT stand_in.cpp)
target_compile_options(gridlock_nothing PRIVATE -fno-sanitize=all)

# The library lib<name>.so.<number> in `folder`, which leads to `runtime`.
function(_gridlock_add_stand_in runtime folder name number source)
  set(target ${runtime}_as_${name}_${number})
  set(versions ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${versions} CONTENT "lib${name}.so.${number} {};\n")
  add_library(${target} SHARED ${source})
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:--no-as-needed LINKER:--version-script=${versions})
  target_link_libraries(${target} PRIVATE ${runtime})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${number} LINKER_LANGUAGE CXX LINK_DEPENDS_NO_SHARED ON
    LIBRARY_OUTPUT_DIRECTORY ${folder} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  add_dependencies(gridlock_runtimes ${target})
endfunction()

# Fills lib/gridlock/cuda<release> with the stand-ins for `runtime`.
function(gridlock_add_stand_ins runtime release)
  set(folder ${PROJECT_BINARY_DIR}/lib/gridlock/cuda${release})
  file(MAKE_DIRECTORY ${folder})
  set(names cudart cuda cublas cublasLt cufft curand cusparse cusolver cudnn nccl)
  set(numbers_of_12 12 1 12 12 11 10 12 11 9 2)
  set(numbers_of_13 13 1 13 13 12 10 12 12 9 2)
  # Without its header, the runtime has none of a library's functions.
  set(headers cuda_runtime_api.h cuda.h cublas_api.h cublasLt.h cufft.h curand.h cusparse.h cusolverDn.h cudnn.h nccl.h)
  foreach(name number header IN ZIP_LISTS names numbers_of_${release} headers)
    if(EXISTS ${GRIDLOCK_CUDA_HEADERS}/${header})
      _gridlock_add_stand_in(${runtime} ${folder} ${name} ${number} $<TARGET_OBJECTS:gridlock_nothing>)
      file(CREATE_LINK lib${name}.so.${number} ${folder}/lib${name}.so SYMBOLIC)
    endif()
  endforeach()
  set(others 11 12 13)
  list(REMOVE_ITEM others ${release})
  foreach(other IN LISTS others)
    _gridlock_add_stand_in(${runtime} ${folder} cudart ${other} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/stand_in.cpp)
    target_compile_definitions(${runtime}_as_cudart_${other} PRIVATE GRIDLOCK_OTHER_RELEASE=${other})
  endforeach()
endfunction()

add_custom_target(gridlock_runtimes)
add_dependencies(gridlock_runtimes gridlock_hook)
