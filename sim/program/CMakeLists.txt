add_library(gridlock_program STATIC attempts.cpp branches.cpp built_program.cpp failure.cpp search.cpp)
gridlock_compile_by_folder(gridlock_program)
target_compile_options(gridlock_program PRIVATE -Og)
target_link_libraries(gridlock_program PUBLIC gridlock_toolchain gridlock_sim)
