# The public target, and what `cmake --install` installs.
include(CMakePackageConfigHelpers)

add_library(gridlock INTERFACE)
add_library(gridlock::gridlock ALIAS gridlock)
target_compile_features(gridlock INTERFACE cxx_std_20)
target_include_directories(gridlock INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gridlock INTERFACE gridlock_gpu)
include(${CMAKE_CURRENT_LIST_DIR}/GridlockAdapters.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GridlockPrograms.cmake)

# Adds to the list named `found` the target, and each of ours that it links, however indirectly.
function(_gridlock_collect_linked target found)
  if(NOT target IN_LIST ${found} AND TARGET ${target})
    list(APPEND ${found} ${target})
    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    string(REGEX MATCHALL "gridlock_[a-z_]+" ours "${libraries}")
    foreach(library IN LISTS ours)
      _gridlock_collect_linked(${library} ${found})
    endforeach()
  endif()
  set(${found} ${${found}} PARENT_SCOPE)
endfunction()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gridlock)
set(installed_libraries "")
_gridlock_collect_linked(gridlock installed_libraries)
install(TARGETS ${installed_libraries} EXPORT gridlock_targets)
install(EXPORT gridlock_targets NAMESPACE gridlock:: FILE gridlockTargets.cmake DESTINATION ${package_folder})
install(DIRECTORY include/gridlock TYPE INCLUDE)

# The program finds the runtime and the recordings by this layout.
add_executable(gridlock::cli ALIAS gridlock_cli)
set_target_properties(gridlock_cli PROPERTIES EXPORT_NAME cli)
install(TARGETS gridlock_cli EXPORT gridlock_program_targets DESTINATION bin)
if(TARGET gridlock_cudart)
  add_dependencies(gridlock_cli gridlock_cudart)
  add_library(gridlock::cudart ALIAS gridlock_cudart)
  set_target_properties(gridlock_cudart PROPERTIES EXPORT_NAME cudart)
  install(TARGETS gridlock_cudart EXPORT gridlock_program_targets DESTINATION lib)
endif()
install(EXPORT gridlock_program_targets
  NAMESPACE gridlock:: FILE gridlockProgramTargets.cmake DESTINATION ${package_folder})
install(DIRECTORY gpu/recordings DESTINATION share/gridlock)
install(DIRECTORY gpu/litmus/tests/ DESTINATION share/gridlock/litmus)

configure_package_config_file(cmake/gridlockConfig.cmake.in gridlockConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(gridlockConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/gridlockConfig.cmake ${PROJECT_BINARY_DIR}/gridlockConfigVersion.cmake
  cmake/GridlockAdapters.cmake cmake/GridlockCardImage.cmake cmake/GridlockEmbed.cmake cmake/GridlockPrograms.cmake
  DESTINATION ${package_folder})
