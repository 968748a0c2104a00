# For `./dev python`: packs the module that the build in GRIDLOCK_BUILD has made, and compiles nothing.
cmake_minimum_required(VERSION 3.22)
project(gridlock_prebuilt LANGUAGES NONE)
install(SCRIPT ${GRIDLOCK_BUILD}/python/cmake_install.cmake COMPONENT python)
