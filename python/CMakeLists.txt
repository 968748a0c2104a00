# The native module. pyproject.toml builds the package with it.

# This part needs no Python, so the lint sees it in any case.
add_library(gridlock_python_session OBJECT EXCLUDE_FROM_ALL native/session.cpp)
gridlock_expose_folder(gridlock_python_session native)
target_compile_options(gridlock_python_session PRIVATE -Og)
target_link_libraries(gridlock_python_session
  PUBLIC gridlock_command_line gridlock_tensors_target INTERFACE $<TARGET_OBJECTS:gridlock_command_line>)
if(NOT GRIDLOCK_PYTHON)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind 2 CONFIG REQUIRED)

nanobind_add_module(gridlock_python NB_SUPPRESS_WARNINGS NOMINSIZE native/module.cpp)
target_compile_options(gridlock_python PRIVATE -O1)
target_compile_options(nanobind-static PRIVATE -w -O1)
target_link_libraries(gridlock_python PRIVATE gridlock_python_session)
target_compile_definitions(gridlock_python PRIVATE GRIDLOCK_VERSION="${PROJECT_VERSION}")
# torch and Triton bring their own copies of some of the same libraries.
target_link_options(gridlock_python PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
set_target_properties(gridlock_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/gridlock)
install(TARGETS gridlock_python LIBRARY DESTINATION gridlock COMPONENT python EXCLUDE_FROM_ALL)

# Numba's driver.
if(TARGET gridlock_cudart)
  add_dependencies(gridlock_python gridlock_cudart)
  install(TARGETS gridlock_cudart LIBRARY DESTINATION gridlock COMPONENT python EXCLUDE_FROM_ALL)
endif()
