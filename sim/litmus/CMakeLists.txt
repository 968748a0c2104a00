add_library(gridlock_litmus STATIC
  automata.cpp decision.cpp decision_text.cpp hang_search.cpp instruction_reader.cpp layout.cpp names.cpp
  outcome_text.cpp parser.cpp tokens.cpp)
gridlock_compile_by_folder(gridlock_litmus)
# The time is spent in the model and the engine.
target_compile_options(gridlock_litmus PRIVATE -Og)
target_link_libraries(gridlock_litmus PUBLIC gridlock_axiomatic gridlock_report PRIVATE gridlock_toolchain)
