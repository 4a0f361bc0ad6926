# Compiles the data files into the binary, so that it runs from anywhere. Sets shipped_files_source.

file(GLOB_RECURSE shipped CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  configs/* examples/* patches/* src/*.py src/*.cmake src/*.css src/*.bash src/*.zsh src/*.sh src/*.c src/*.in)
list(APPEND shipped LICENSE)
list(FILTER shipped EXCLUDE REGEX "__pycache__|/\\.")
list(TRANSFORM shipped PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE shipped_paths)

# What libstdc++ exports is read from the library itself rather than kept as a list in the repository.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so
  OUTPUT_VARIABLE libstdcxx OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only --format=just-symbols ${libstdcxx}
  OUTPUT_VARIABLE exports COMMAND_ERROR_IS_FATAL ANY)
# Each symbol gets its version as a note. Of two lines for one symbol the first counts, and this order puts the older first.
string(REPLACE "\n" ";" exports "${exports}")
list(SORT exports ORDER DESCENDING)
list(JOIN exports "\n" exports)
string(REGEX REPLACE "@+" "\t" exports "${exports}")
file(CONFIGURE OUTPUT libstdc++-exports.txt CONTENT "${exports}")
list(APPEND shipped configs/libstdc++-exports.txt)
list(APPEND shipped_paths ${PROJECT_BINARY_DIR}/libstdc++-exports.txt)

foreach(library IN LISTS preloaded_libraries)
  list(APPEND shipped drivers/lib${library}.so)
  list(APPEND shipped_paths ${PROJECT_BINARY_DIR}/lib${library}.so)
endforeach()

set(blobs "")
set(rows "")
set(index 0)
foreach(name path IN ZIP_LISTS shipped shipped_paths)
  math(EXPR index "${index} + 1")
  string(APPEND blobs
    "asm(R\"(.pushsection .rodata\nbegin${index}: .incbin \"${path}\"\nend${index}:\n.popsection)\");\n"
    "extern \"C\" [[gnu::visibility(\"hidden\")]] const char begin${index}[], end${index}[];\n")
  string(APPEND rows "    {\"${name}\", {begin${index}, end${index}}},\n")
endforeach()

set(shipped_files_source ${PROJECT_BINARY_DIR}/shipped_files.cpp)
file(CONFIGURE OUTPUT ${shipped_files_source} @ONLY CONTENT [[
#include "base/shipped.hpp"
@blobs@
std::span<const wheelsmith::ShippedFile> wheelsmith::shipped_files() {
  static const ShippedFile files[] = {
@rows@  };
  return files;
}
]])
set_source_files_properties(${shipped_files_source} PROPERTIES
  OBJECT_DEPENDS "${shipped_paths}" SKIP_PRECOMPILE_HEADERS ON)
