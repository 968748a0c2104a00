# Lets `target`, and whatever links it, include the current folder's headers as "FOLDER/name.hpp", and no other
# folder's. The include root holds only a link to this folder, so an include that goes the wrong way does not compile.
function(gridlock_expose_folder target)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(root ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# Compiles each folder of the target's sources as one unit. A step's many small functions are then inlined into one
# another, and building and linting take half the time. Call it before generated sources are added.
function(gridlock_compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP folder_${folder})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GRIDLOCK_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
