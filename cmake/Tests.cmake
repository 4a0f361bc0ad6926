# Programs for the tests. None is built unless it is asked for.

find_package(doctest QUIET)
if(doctest_FOUND)
  file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(unit-tests EXCLUDE_FROM_ALL ${unit_sources} tests/fuzz/targets.cpp)
  target_compile_options(unit-tests PRIVATE -O0)
  # LIEF's headers must come before <elf.h>, whose macros have the names of its constants.
  list(FILTER unit_sources EXCLUDE REGEX "/(main|elf_editor_test)\\.cpp$")
  compile_by_folder(unit-tests ${unit_sources})
  target_compile_definitions(unit-tests PRIVATE WHEELSMITH_FUZZ_FINDINGS="${PROJECT_SOURCE_DIR}/tests/fuzz/findings")
  # Under clang 22, doctest would name its cases by their lines, which clash when files are compiled as one.
  target_compile_definitions(unit-tests PRIVATE DOCTEST_COUNTER=__COUNTER__)
  target_compile_options(unit-tests PRIVATE -Wno-c2y-extensions)
  target_link_libraries(unit-tests PRIVATE core doctest::doctest)
endif()

add_executable(ask-pep EXCLUDE_FROM_ALL tests/properties/ask_pep.cpp)
target_link_libraries(ask-pep PRIVATE core)

# It links only with clang; see scripts/fuzz.
add_executable(fuzz EXCLUDE_FROM_ALL tests/fuzz/main.cpp tests/fuzz/targets.cpp)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz PRIVATE core)
