# `cmake --install` gives a folder that can be moved, and that needs nothing of the build: bin/wheelsmith, the
# libraries that are not the system's in lib/wheelsmith, and the shells' completions.

# CMake's own way to change an RPATH pads it with empty entries, which would load libraries from the current folder.
set(beside_the_program "$ORIGIN/../lib/wheelsmith")
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib OUTPUT_VARIABLE build_libraries)
set_target_properties(wheelsmith PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${build_libraries};${beside_the_program}")
install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()")
install(TARGETS wheelsmith RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)
install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/wheelsmith\"
  NEW_RPATH [[${beside_the_program}]])")
install(RUNTIME_DEPENDENCY_SET libraries POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/" LIBRARY DESTINATION lib/wheelsmith)
install(FILES src/cli/completion.bash DESTINATION share/bash-completion/completions RENAME wheelsmith)
install(FILES src/cli/completion.zsh DESTINATION share/zsh/site-functions RENAME _wheelsmith)

# conda's gcc adds its own folder to every RPATH, unless it is given the specs that gcc has built in.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpspecs OUTPUT_FILE ${PROJECT_BINARY_DIR}/plain.specs)
  target_link_options(wheelsmith PRIVATE -specs=${PROJECT_BINARY_DIR}/plain.specs LINKER:--disable-new-dtags)
endif()
