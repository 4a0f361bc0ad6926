# Most of a file's compile time goes into the same headers and templates, so each folder is compiled as one unit.
# Names in a folder's anonymous namespaces must therefore differ. Validators all use the same ones, so theirs are
# inside `this_check`, which is a different name for each file.

option(WHEELSMITH_UNITY_BUILD "Compile each folder as one unit" ON)

function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${WHEELSMITH_UNITY_BUILD} UNITY_BUILD_MODE GROUP UNITY_BUILD_UNIQUE_ID this_check)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
