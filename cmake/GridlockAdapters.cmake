# Each adapter exists if its framework is installed, or is already part of the build. It is global, so that a project
# that has gridlock in a subfolder sees it.
if(NOT TARGET GTest::gmock)
  find_package(GTest QUIET)
endif()
if(TARGET GTest::gmock AND NOT TARGET gridlock::gtest)
  add_library(gridlock::gtest INTERFACE IMPORTED GLOBAL)
  target_link_libraries(gridlock::gtest INTERFACE gridlock::gridlock GTest::gmock)
endif()

if(NOT TARGET rapidcheck)
  find_package(rapidcheck QUIET)
endif()
if(TARGET rapidcheck AND NOT TARGET gridlock::rapidcheck)
  add_library(gridlock::rapidcheck INTERFACE IMPORTED GLOBAL)
  target_link_libraries(gridlock::rapidcheck INTERFACE gridlock::gridlock rapidcheck)
endif()
