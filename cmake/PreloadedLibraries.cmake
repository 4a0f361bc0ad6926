# The libraries that wheelsmith preloads into other programs. They are compiled into the binary as data.

set(preloaded_libraries mock-amdgpu file-trace)
foreach(library IN LISTS preloaded_libraries)
  string(REPLACE - _ folder ${library})
  file(GLOB library_sources CONFIGURE_DEPENDS drivers/${folder}/*.cpp)
  add_library(${library} MODULE ${library_sources})
  set_target_properties(${library} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # It must need neither libstdc++ nor a sanitizer's runtime.
  target_compile_options(${library} PRIVATE -fno-exceptions -fno-rtti -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
  target_link_options(${library} PRIVATE -nostdlib++ -static-libgcc -fno-sanitize=all -s LINKER:-z,defs)
  # Not Threads::Threads, which is empty where a sanitizer's runtime has the functions.
  target_link_libraries(${library} PRIVATE pthread ${CMAKE_DL_LIBS})
endforeach()
