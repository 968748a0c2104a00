# Builds gridlock as a part of this project, and then the other examples against it.
cmake_minimum_required(VERSION 3.24)
project(fetched LANGUAGES CXX)
enable_testing()

set(GRIDLOCK_URL "" CACHE STRING "The git URL of gridlock")
set(GRIDLOCK_TAG main CACHE STRING "A branch, tag or commit of it")
if(NOT GRIDLOCK_URL)
  message(STATUS "This example is skipped: it needs -DGRIDLOCK_URL=...")
  return()
endif()

include(FetchContent)
FetchContent_Declare(gridlock GIT_REPOSITORY ${GRIDLOCK_URL} GIT_TAG ${GRIDLOCK_TAG} OVERRIDE_FIND_PACKAGE)
FetchContent_MakeAvailable(gridlock)

add_subdirectory(../own_barrier own_barrier)
add_subdirectory(../existing_project existing_project)
