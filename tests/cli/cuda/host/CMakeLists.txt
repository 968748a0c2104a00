find_package(OpenMP REQUIRED COMPONENTS CXX)
set(host_flags ${main_flags} -Xcompiler=-fopenmp)
add_checked_program(gridlock_host_checks host.cu)
target_link_libraries(gridlock_host_checks PRIVATE OpenMP::OpenMP_CXX)

# The same program, with a library of its own whose atomics would be inline.
add_library(gridlock_plain_library SHARED plain_library.cpp)
set_target_properties(gridlock_plain_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${checked_programs})
add_dependencies(gridlock_host_checks gridlock_plain_library)
target_link_options(gridlock_host_checks PRIVATE LINKER:-rpath,${checked_programs})
