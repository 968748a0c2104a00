add_library(gridlock_ptx_syntax STATIC
  commented_callers.cpp
  constants.cpp
  declarations.cpp
  functions.cpp
  initialisers.cpp
  labels.cpp
  lexer.cpp
  module.cpp
  names.cpp
  reading.cpp
  statements.cpp)
gridlock_compile_by_folder(gridlock_ptx_syntax)
target_include_directories(gridlock_ptx_syntax PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/layers/sim>)
target_compile_options(gridlock_ptx_syntax PRIVATE -fno-semantic-interposition)
target_link_libraries(gridlock_ptx_syntax PUBLIC gridlock_model ${GRIDLOCK_FMT})
