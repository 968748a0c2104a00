add_library(gridlock_ptx_arithmetic STATIC
  arithmetic.cpp bits.cpp comparison.cpp conversion.cpp floating.cpp integer.cpp loops.cpp options.cpp pattern.cpp
  spread.cpp)
gridlock_compile_by_folder(gridlock_ptx_arithmetic)
target_include_directories(gridlock_ptx_arithmetic PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/layers/sim>)
target_link_libraries(gridlock_ptx_arithmetic PUBLIC gridlock_model)

# Nothing is fused, as results are compared with a card's bit for bit. Without errno and traps, the loops vectorise.
target_compile_options(gridlock_ptx_arithmetic PRIVATE
  -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
