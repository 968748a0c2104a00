# The public target, and what `cmake --install` installs.
include(CMakePackageConfigHelpers)

add_library(gridlock INTERFACE)
add_library(gridlock::gridlock ALIAS gridlock)
target_compile_features(gridlock INTERFACE cxx_std_20)
target_include_directories(gridlock INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gridlock INTERFACE gridlock_gpu)
include(${CMAKE_CURRENT_LIST_DIR}/GridlockAdapters.cmake)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gridlock)
install(TARGETS gridlock gridlock_gpu gridlock_sim gridlock_model EXPORT gridlock_targets)
install(EXPORT gridlock_targets NAMESPACE gridlock:: FILE gridlockTargets.cmake DESTINATION ${package_folder})
install(DIRECTORY include/gridlock TYPE INCLUDE)

# The program finds the recordings by this layout.
install(TARGETS gridlock_cli DESTINATION bin)
install(DIRECTORY gpu/recordings DESTINATION share/gridlock)

configure_package_config_file(cmake/gridlockConfig.cmake.in gridlockConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(gridlockConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/gridlockConfig.cmake ${PROJECT_BINARY_DIR}/gridlockConfigVersion.cmake
  cmake/GridlockAdapters.cmake cmake/GridlockCardImage.cmake cmake/GridlockEmbed.cmake
  DESTINATION ${package_folder})
