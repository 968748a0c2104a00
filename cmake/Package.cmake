# The public targets, as a project sees them that has gridlock in its own build.
add_library(gridlock INTERFACE)
add_library(gridlock::gridlock ALIAS gridlock)
target_compile_features(gridlock INTERFACE cxx_std_20)
target_include_directories(gridlock INTERFACE $<INSTALL_INTERFACE:include>)
target_link_libraries(gridlock INTERFACE gridlock_gpu)

add_executable(gridlock::cli ALIAS gridlock_cli)
set_target_properties(gridlock_cli PROPERTIES EXPORT_NAME cli)
set(has_cudart FALSE)
if(TARGET gridlock_cudart)
  set(has_cudart TRUE)
  add_dependencies(gridlock_cli gridlock_runtimes)
  add_library(gridlock::cudart ALIAS gridlock_cudart)
  set_target_properties(gridlock_cudart PROPERTIES EXPORT_NAME cudart)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/GridlockAdapters.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GridlockPrograms.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GridlockTests.cmake)

# After FetchContent's OVERRIDE_FIND_PACKAGE, find_package(gridlock) reads this, and so does what the installed one does.
if(NOT PROJECT_IS_TOP_LEVEL AND CMAKE_FIND_PACKAGE_REDIRECTS_DIR)
  file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/gridlock-extra.cmake
    "set(gridlock_cudart_FOUND ${has_cudart})\ninclude([[${CMAKE_CURRENT_LIST_DIR}/GridlockAdapters.cmake]])\n")
endif()
