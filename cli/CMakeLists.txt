find_package(CLI11 2.1 REQUIRED)

add_library(gridlock_commands OBJECT
  arguments.cpp build.cpp checkable.cpp diff.cpp fuzz.cpp fuzz_report.cpp list.cpp litmus_diff.cpp litmus_run.cpp main.cpp output.cpp
  replay.cpp run.cpp target.cpp trace.cpp)
gridlock_expose_folder(gridlock_commands)
gridlock_compile_by_folder(gridlock_commands)
# No time is spent here at run time, so spend little at build time.
target_compile_options(gridlock_commands PRIVATE -Og)
target_link_libraries(gridlock_commands PUBLIC gridlock_scenarios gridlock_program_diff gridlock_bare gridlock_litmus)
target_link_libraries(gridlock_commands PUBLIC gridlock_litmus_diff gridlock_fuzz)
target_link_libraries(gridlock_commands PRIVATE CLI11::CLI11)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_DEFINITIONS GRIDLOCK_VERSION="${PROJECT_VERSION}")

add_executable(gridlock_cli)
target_link_libraries(gridlock_cli PRIVATE gridlock_commands)
set_target_properties(gridlock_cli PROPERTIES OUTPUT_NAME gridlock)
