add_library(gridlock_model STATIC atomic.cpp barrier.cpp collective.cpp device.cpp float_add.cpp float_real.cpp matrix.cpp
  matrix_layout.cpp mbarrier.cpp tensor_map.cpp tensor_map_tiles.cpp)
gridlock_expose_folder(gridlock_model)
target_include_directories(gridlock_model PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
add_subdirectory(axiomatic)
