# The start of the toolchain file that CMake gets. CMake reads that file several times, and for each of its probes too.

# CMake first looks for a bare compiler name in the toolkit, and later on PATH. If the two paths differ, a second run
# deletes the cache, with all of the build's options.
foreach(wheelsmith_compiler CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_CUDA_COMPILER)
  if("${${wheelsmith_compiler}}" MATCHES "^[^/;]+$" AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/bin/${${wheelsmith_compiler}}")
    set(${wheelsmith_compiler} "${CMAKE_CURRENT_LIST_DIR}/bin/${${wheelsmith_compiler}}")
  endif()
endforeach()

get_property(wheelsmith_was_read GLOBAL PROPERTY WHEELSMITH_WAS_READ)
if(NOT wheelsmith_was_read)
  set_property(GLOBAL PROPERTY WHEELSMITH_WAS_READ TRUE)

  # CMake asks the builder's GPU what "native" is, and stops if there is none. The cell's GPUs are meant.
  function(wheelsmith_replace_native_gpu folder)
    get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
    foreach(target ${targets})
      get_property(architectures TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
      if(architectures MATCHES "^native$")
        set_property(TARGET ${target} PROPERTY CUDA_ARCHITECTURES $ENV{CUDAARCHS})
      endif()
    endforeach()
    get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
    foreach(inner ${folders})
      wheelsmith_replace_native_gpu("${inner}")
    endforeach()
  endfunction()
  if(DEFINED ENV{CUDAARCHS} AND NOT CMAKE_VERSION VERSION_LESS 3.24)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL wheelsmith_replace_native_gpu "${CMAKE_SOURCE_DIR}")
  endif()

  # FetchContent takes what the recipe has put into fetch-content/NAME, and downloads nothing for that name.
  function(wheelsmith_supply_content folder)
    string(REGEX REPLACE "[][*?]" "[\\0]" pattern "${folder}")
    file(GLOB names RELATIVE "${folder}" "${pattern}/*")
    foreach(name ${names})
      string(TOUPPER "${name}" upper)
      set(FETCHCONTENT_SOURCE_DIR_${upper} "${folder}/${name}" CACHE PATH "From the recipe")
    endforeach()
  endfunction()
  wheelsmith_supply_content("$ENV{WHEELSMITH_SOURCE_DIR}/fetch-content")
endif()
