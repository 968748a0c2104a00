add_library(gridlock_bare STATIC bare_launch.cpp kernel_choice.cpp option_words.cpp single_launch.cpp tensor_map_words.cpp)
gridlock_compile_by_folder(gridlock_bare)
# It runs once for a schedule, so compiling it quickly matters more.
target_compile_options(gridlock_bare PRIVATE -O1)
target_link_libraries(gridlock_bare PUBLIC gridlock_runtime gridlock_ptx_syntax PRIVATE Boost::headers)
