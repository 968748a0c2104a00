add_library(gridlock_litmus STATIC instruction_reader.cpp names.cpp outcome_text.cpp parser.cpp tokens.cpp)
gridlock_compile_by_folder(gridlock_litmus)
# The time is spent in the model and the engine.
target_compile_options(gridlock_litmus PRIVATE -Og)
target_link_libraries(gridlock_litmus PUBLIC gridlock_axiomatic gridlock_report PRIVATE gridlock_toolchain)
