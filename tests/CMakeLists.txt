find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(benchmark REQUIRED)
include(GoogleTest)

add_library(gridlock_test_support INTERFACE)
target_include_directories(gridlock_test_support INTERFACE ${PROJECT_BINARY_DIR}/layers/tests)
target_link_libraries(gridlock_test_support INTERFACE GTest::gmock GTest::gtest_main rapidcheck)
target_compile_definitions(gridlock_test_support INTERFACE GRIDLOCK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising the test frameworks' templates takes longer than it saves.
target_compile_options(gridlock_test_support INTERFACE -Og)
# So that the expected reports are the same wherever the sources are.
target_compile_options(gridlock_test_support INTERFACE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_custom_target(gridlock_tests)

# Makes gridlock_LAYER_tests of the tests in the folder LAYER. They have that label, and wait for nothing but what they
# use to be built. EXCEPT matches those that cannot be built here.
function(add_tests_of_layer layer)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "USES;EXCEPT")
  set(target gridlock_${layer}_tests)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${layer}/*_test.cpp ${layer}/*_rules.cpp ${layer}/kernel_text.cpp)
  foreach(pattern IN LISTS tests_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${pattern})
  endforeach()
  add_executable(${target} ${sources})
  gridlock_expose_folder(${target})
  gridlock_compile_by_folder(${target})
  target_link_libraries(${target} PRIVATE gridlock_test_support ${tests_USES})
  gtest_discover_tests(${target}
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600 LABELS ${layer})
  add_dependencies(gridlock_tests ${target})
endfunction()

add_tests_of_layer(model USES gridlock_model)
add_tests_of_layer(engine USES gridlock_check)
add_tests_of_layer(sim USES gridlock gridlock_litmus gridlock_program_target gridlock_ptx_target gridlock_ranks_target)
add_tests_of_layer(gpu USES gridlock_arithmetic_cases gridlock_fuzz gridlock_program_diff gridlock_scenarios)

add_subdirectory(fuzzing)
# The runtime's test programs are written for CUDA 13.
set(tests_runtime FALSE)
if(TARGET gridlock_cudart AND GRIDLOCK_CUDA_RELEASE EQUAL 13)
  set(tests_runtime TRUE)
else()
  list(APPEND not_here "/(programs|cuda_runtime|kernels|occupancy|reports)_test" "^cli/cuda/")
endif()
if(NOT TARGET gridlock_mpi OR NOT MPIEXEC_EXECUTABLE)
  list(APPEND not_here /ranks_test)
endif()
add_tests_of_layer(cli USES gridlock_readers gridlock_scenarios EXCEPT ${not_here})
add_dependencies(gridlock_cli_tests gridlock_cli gridlock_wrong_rule)
target_compile_definitions(gridlock_cli_tests PRIVATE
  GRIDLOCK_PROGRAM="$<TARGET_FILE:gridlock_cli>"
  GRIDLOCK_WRONG_RULE_PROGRAM="$<TARGET_FILE:gridlock_wrong_rule>"
  GRIDLOCK_MPIRUN="${MPIEXEC_EXECUTABLE}")

if(tests_runtime)
  add_subdirectory(cli/cuda)
  target_include_directories(gridlock_cli_tests SYSTEM PRIVATE ${GRIDLOCK_CUDA_HEADERS})
  target_compile_definitions(gridlock_cli_tests PRIVATE
    GRIDLOCK_NVCC="${GRIDLOCK_NVCC}"
    GRIDLOCK_RUNTIME_CHECKS="$<TARGET_FILE:gridlock_runtime_checks>"
    GRIDLOCK_TILES="$<TARGET_FILE:gridlock_tiles>"
    GRIDLOCK_CUDART="$<TARGET_FILE:gridlock_cudart>"
    GRIDLOCK_NM="${CMAKE_NM}")
  target_compile_definitions(gridlock_sim_tests PRIVATE
    GRIDLOCK_NVCC="${GRIDLOCK_NVCC}" GRIDLOCK_CUDART="$<TARGET_FILE:gridlock_cudart>")
  add_dependencies(gridlock_sim_tests gridlock_runtimes)
endif()

# The engine must not see the race check, which lies above it.
file(CONFIGURE OUTPUT includes_upwards.cpp CONTENT "#include \"sim/check/checker.hpp\"\n")
add_test(NAME Layers.AnIncludeThatGoesUpDoesNotCompile COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only includes_upwards.cpp
    "-I$<JOIN:$<TARGET_PROPERTY:gridlock_engine,INCLUDE_DIRECTORIES>,;-I>")
set_tests_properties(Layers.AnIncludeThatGoesUpDoesNotCompile PROPERTIES
  PASS_REGULAR_EXPRESSION "checker.hpp.*(No such file|not found)")

# The program again, with one rule of the model changed: atomicInc wraps one late. This object comes before the
# model's own at link time, so the shipped code needs no switch.
set(rule_file ${PROJECT_SOURCE_DIR}/model/atomic.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rule_file})
file(READ ${rule_file} right_rules)
string(REPLACE "old >= operand ? 0" "old > operand ? 0" wrong_rules "${right_rules}")
file(CONFIGURE OUTPUT wrong_atomic.cpp CONTENT "${wrong_rules}" @ONLY)
add_executable(gridlock_wrong_rule ${CMAKE_CURRENT_BINARY_DIR}/wrong_atomic.cpp)
target_link_libraries(gridlock_wrong_rule PRIVATE gridlock_commands)

add_executable(gridlock_bench bench/steps.cpp)
target_link_libraries(gridlock_bench PRIVATE gridlock_scenarios benchmark::benchmark)

if(GRIDLOCK_NVCC_WORKS)
  add_test(NAME Protocols.CompileInAPlainCudaProject
    COMMAND ${GRIDLOCK_NVCC} -std=c++17 -arch=sm_80 -Werror all-warnings -I${PROJECT_SOURCE_DIR}/include
      -c ${CMAKE_CURRENT_SOURCE_DIR}/gpu/plain_cuda_project.cu -o plain_cuda_project.o)
endif()

# Each of these must fail to compile, with this in the message.
foreach(case "LATE_LOAD;convert|qualifiers|viable|bind" "RAW_SHARED;GL_SHARED" "RAW_POINTER;pass a Buffer")
  list(GET case 0 name)
  list(GET case 1 message)
  add_test(NAME KernelFunctions.Refuse.${name}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${name} -I${PROJECT_SOURCE_DIR}/include
      ${CMAKE_CURRENT_SOURCE_DIR}/sim/refused_kernels.cpp)
  set_tests_properties(KernelFunctions.Refuse.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error.*(${message})")
endforeach()

add_library(gridlock_stand_in_driver MODULE gpu/stand_in_driver.cpp)
target_link_libraries(gridlock_stand_in_driver PRIVATE gridlock_gpu gridlock_ptx_target)
target_compile_options(gridlock_stand_in_driver PRIVATE -Og)
set_target_properties(gridlock_stand_in_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
target_compile_definitions(gridlock_cli_tests PRIVATE GRIDLOCK_STAND_IN_FOLDER="$<TARGET_FILE_DIR:gridlock_stand_in_driver>")
add_dependencies(gridlock_cli_tests gridlock_stand_in_driver)

# These use the program as a person does: in a terminal and in a browser. Debian's Python has Debian's modules.
set(python ${CMAKE_COMMAND} -E env PATH=/usr/bin:$ENV{PATH} python3 -B)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME AsAUser.Lessons COMMAND ${python} ${here}/learn/lessons_test.py)
add_test(NAME AsAUser.Codes COMMAND ${python} ${here}/learn/codes_test.py)
add_test(NAME AsAUser.Pages COMMAND node --test ${here}/pages/pages.test.js)
add_test(NAME AsAUser.PagesOfScenarios COMMAND node --test ${here}/pages/scenarios.test.js)
set_tests_properties(AsAUser.Lessons AsAUser.Codes AsAUser.Pages AsAUser.PagesOfScenarios PROPERTIES
  ENVIRONMENT "GRIDLOCK=$<TARGET_FILE:gridlock_cli>;GRIDLOCK_HAS_CUDA=$<TARGET_EXISTS:gridlock_cudart>"
  COST 100 TIMEOUT 900)
