# Records the GitHub repository and the commit of these sources, from which a workflow gets the same wheelsmith.
# Sets origin_source.

function(ask_git result)
  execute_process(COMMAND git -C ${PROJECT_SOURCE_DIR} ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

set(origin_repository "")
set(origin_commit "")
# Without a .git of their own, the sources may lie in another project's checkout.
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
  ask_git(origin_commit rev-parse --verify HEAD)
  ask_git(address config --get remote.origin.url)
  if(address MATCHES "[/@]github\\.com[:/]([A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+)")
    string(REGEX REPLACE "\\.git$" "" origin_repository ${CMAKE_MATCH_1})
  endif()
  ask_git(history rev-parse --path-format=absolute --git-path logs/HEAD)
  if(EXISTS "${history}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${history})
  endif()
endif()

set(origin_source ${PROJECT_BINARY_DIR}/origin.cpp)
file(CONFIGURE OUTPUT ${origin_source} @ONLY CONTENT [[
#include "base/origin.hpp"
wheelsmith::ToolOrigin wheelsmith::tool_origin() { return {"@origin_repository@", "@origin_commit@"}; }
]])
set_source_files_properties(${origin_source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
