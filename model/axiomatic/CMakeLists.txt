add_library(gridlock_axiomatic STATIC
  axioms.cpp candidate.cpp endless_spin.cpp orders.cpp outcomes.cpp path.cpp program.cpp relation.cpp relations.cpp
  steering.cpp)
gridlock_compile_by_folder(gridlock_axiomatic)
target_compile_options(gridlock_axiomatic PRIVATE -O2 -fno-semantic-interposition)
target_link_libraries(gridlock_axiomatic PUBLIC gridlock_model)
