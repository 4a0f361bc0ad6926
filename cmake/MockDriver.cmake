# The library that `test --mock-gpu` preloads into a wheel's Python. It is compiled into the binary as data.

file(GLOB mock_sources CONFIGURE_DEPENDS drivers/mock_amdgpu/*.cpp)
add_library(mock-amdgpu MODULE ${mock_sources})
set_target_properties(mock-amdgpu PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# It must need neither libstdc++ nor a sanitizer's runtime.
target_compile_options(mock-amdgpu PRIVATE -fno-exceptions -fno-rtti -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
target_link_options(mock-amdgpu PRIVATE -nostdlib++ -static-libgcc -fno-sanitize=all -s LINKER:-z,defs)
# Not Threads::Threads, which is empty where a sanitizer's runtime has the functions.
target_link_libraries(mock-amdgpu PRIVATE pthread ${CMAKE_DL_LIBS})
set(mock_driver ${PROJECT_BINARY_DIR}/libmock-amdgpu.so)
