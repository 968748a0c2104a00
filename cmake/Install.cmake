# What `cmake --install` installs, and the .deb. The program finds its files from its own place, so the folders of
# `bin`, `include`, `lib/libgridlock_*.so`, `lib/gridlock` and `share/gridlock` are fixed, and the whole can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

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
install(DIRECTORY include/gridlock DESTINATION include)

install(TARGETS gridlock_cli EXPORT gridlock_program_targets DESTINATION bin)
if(TARGET gridlock_cudart)
  install(TARGETS gridlock_cudart EXPORT gridlock_program_targets DESTINATION lib)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/gridlock DESTINATION lib USE_SOURCE_PERMISSIONS)
endif()
if(TARGET gridlock_mpi)
  install(TARGETS gridlock_mpi DESTINATION lib)
endif()
install(EXPORT gridlock_program_targets
  NAMESPACE gridlock:: FILE gridlockProgramTargets.cmake DESTINATION ${package_folder})
install(DIRECTORY gpu/recordings learn/codes learn/lessons DESTINATION share/gridlock)
install(DIRECTORY gpu/litmus/tests/ DESTINATION share/gridlock/litmus)

install(FILES ${PROJECT_BINARY_DIR}/cli/gridlock.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES cli/completions/gridlock.bash DESTINATION share/bash-completion/completions RENAME gridlock)
set(GRIDLOCK_ZSH_FOLDER share/zsh/vendor-completions CACHE STRING "Where zsh's completion goes; the default is Debian's")
install(FILES cli/completions/gridlock.zsh DESTINATION ${GRIDLOCK_ZSH_FOLDER} RENAME _gridlock)
install(FILES README.md DESTINATION share/doc/gridlock)
install(DIRECTORY docs examples DESTINATION share/doc/gridlock
  PATTERN *.trace EXCLUDE PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)

configure_package_config_file(cmake/gridlockConfig.cmake.in gridlockConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(gridlockConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/gridlockConfig.cmake ${PROJECT_BINARY_DIR}/gridlockConfigVersion.cmake
  cmake/GridlockAdapters.cmake cmake/GridlockCardImage.cmake cmake/GridlockEmbed.cmake cmake/GridlockPrograms.cmake
  cmake/GridlockCases.cmake cmake/GridlockTests.cmake
  DESTINATION ${package_folder})

# A project that fetches gridlock may make a package of its own.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The gridlock developers")
  set(CPACK_PACKAGE_DESCRIPTION "gridlock runs GPU kernels on a CPU, picks their schedules on purpose, and explains
each race, hang and misused barrier. It has lessons that need no GPU.
Checking .cu files needs nvcc from CUDA 12 or 13.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Lessons are built by the system's compiler, and the library links the other two.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, libboost-fiber-dev, libfmt-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin, cmake, libgtest-dev, libgmock-dev, librapidcheck-dev")
  include(CPack)
endif()
