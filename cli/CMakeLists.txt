find_package(CLI11 2.1 REQUIRED)

# Options, baselines and reports, which the Python package shares.
add_library(gridlock_command_line OBJECT
  arguments.cpp baseline.cpp baseline_update.cpp editor_text.cpp output.cpp run_options.cpp sarif.cpp)
target_link_libraries(gridlock_command_line PUBLIC gridlock_ptx_target PRIVATE CLI11::CLI11)

add_library(gridlock_commands OBJECT
  build.cpp checkable.cpp complete.cpp containment.cpp deliver.cpp diff.cpp
  diff_page.cpp exec.cpp explain.cpp fuzz.cpp fuzz_report.cpp interruption.cpp learn.cpp list.cpp litmus_diff.cpp
  litmus_run.cpp main.cpp manual.cpp replay.cpp run.cpp run_parts.cpp serve_comparisons.cpp target.cpp tool.cpp trace.cpp)
foreach(target gridlock_command_line gridlock_commands)
  gridlock_expose_folder(${target})
  gridlock_compile_by_folder(${target})
  # No time is spent here at run time, so spend little at build time.
  target_compile_options(${target} PRIVATE -Og)
  target_compile_definitions(${target} PRIVATE GRIDLOCK_VERSION="${PROJECT_VERSION}")
endforeach()
target_link_libraries(gridlock_commands INTERFACE $<TARGET_OBJECTS:gridlock_command_line>)
target_link_libraries(gridlock_commands PUBLIC gridlock_scenarios gridlock_program_diff gridlock_ptx_target gridlock_litmus)
target_link_libraries(gridlock_commands PUBLIC gridlock_litmus_diff gridlock_fuzz gridlock_learn)

add_executable(gridlock_cli)
target_link_libraries(gridlock_cli PRIVATE gridlock_commands)
target_link_options(gridlock_cli PRIVATE LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
set_target_properties(gridlock_cli PROPERTIES OUTPUT_NAME gridlock)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
add_custom_command(TARGET gridlock_cli POST_BUILD
  COMMAND gridlock_cli --print-man-page > gridlock.1 BYPRODUCTS gridlock.1 VERBATIM)
