# What a cross build adds to the toolchain file. It is read twice: before project(), and again right after it.

if(NOT DEFINED CMAKE_CXX_COMPILER_LOADED AND NOT DEFINED CMAKE_C_COMPILER_LOADED)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR $ENV{WHEELSMITH_MACHINE})
  list(APPEND CMAKE_PROJECT_INCLUDE ${CMAKE_CURRENT_LIST_FILE})
  list(REMOVE_DUPLICATES CMAKE_PROJECT_INCLUDE)
endif()

# FindPython asks an interpreter for the ABI only if it is told how to run it. This one runs natively,
# and answers for the target.
set(Python_CROSSCOMPILING_EMULATOR env)
set(Python3_CROSSCOMPILING_EMULATOR env)
if(POLICY CMP0190)
  cmake_policy(SET CMP0190 NEW)
elseif(NOT COMMAND wheelsmith_supply_soabi)
  # An older FindPython never asks, and leaves the suffix of modules empty.
  function(wheelsmith_supply_soabi name access value)
    if(access MATCHES "^READ_ACCESS$" AND NOT value)
      execute_process(COMMAND python -c "import sysconfig; print(sysconfig.get_config_var('SOABI'), end='')"
                      OUTPUT_VARIABLE soabi)
      set(${name} "${soabi}" PARENT_SCOPE)
    endif()
  endfunction()
  variable_watch(Python_SOABI wheelsmith_supply_soabi)
  variable_watch(Python3_SOABI wheelsmith_supply_soabi)
endif()

# FindCUDAToolkit follows nvcc to this machine's libraries, unless it finds the target's first.
if(DEFINED ENV{CUDA_HOME})
  list(APPEND CMAKE_LIBRARY_PATH $ENV{CUDA_HOME}/lib $ENV{CUDA_HOME}/lib/stubs)
endif()
