# Included into the copy's build through CMAKE_PROJECT_INCLUDE. It takes GRIDLOCK_MUTATED_FILES out of their unity
# groups, so that a mutant compiles one file instead of a folder.
function(gridlock_compile_mutated_files_alone)
  foreach(file IN LISTS GRIDLOCK_MUTATED_FILES)
    # A source's properties count only in the folder that defines its target.
    get_filename_component(folder ${PROJECT_SOURCE_DIR}/${file} DIRECTORY)
    while(NOT EXISTS ${folder}/CMakeLists.txt)
      get_filename_component(folder ${folder} DIRECTORY)
    endwhile()
    set_source_files_properties(${PROJECT_SOURCE_DIR}/${file} DIRECTORY ${folder} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
endfunction()

cmake_language(DEFER CALL gridlock_compile_mutated_files_alone)
