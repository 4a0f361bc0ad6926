cmake_minimum_required(VERSION 3.24)
project(ember LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# This and -cuid keep the build's folder out of the binaries.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

# The core knows nothing of Python, so one compile serves every ABI.
add_library(ember SHARED core/array.cpp core/cpu.cpp)
target_include_directories(ember PUBLIC include)

find_path(BLAS_INCLUDE cblas.h HINTS $ENV{EMBER_BLAS_ROOT}/include REQUIRED)
find_library(BLAS_LIBRARY NAMES $ENV{EMBER_BLAS} openblas HINTS $ENV{EMBER_BLAS_ROOT}/lib REQUIRED)
target_include_directories(ember SYSTEM PRIVATE ${BLAS_INCLUDE})
target_link_libraries(ember PRIVATE ${BLAS_LIBRARY})

set(targets $ENV{EMBER_TARGETS})
if("$ENV{EMBER_GPU}" STREQUAL "cuda")
  set(gpu_compiler $ENV{CUDA_HOME}/bin/nvcc -Xcompiler=-fPIC,-fvisibility=hidden)
  foreach(target IN LISTS targets)
    string(REGEX MATCH "[0-9]+[af]?" sm ${target})
    list(APPEND gpu_compiler -gencode=arch=compute_${sm},code=sm_${sm})
    if(target MATCHES "PTX$")
      list(APPEND gpu_compiler -gencode=arch=compute_${sm},code=compute_${sm})
    endif()
  endforeach()
  find_library(GPU_RUNTIME cudart HINTS $ENV{CUDA_HOME}/lib64 REQUIRED)
elseif("$ENV{EMBER_GPU}" STREQUAL "rocm")
  list(TRANSFORM targets PREPEND --offload-arch= OUTPUT_VARIABLE offload)
  set(gpu_compiler $ENV{ROCM_PATH}/bin/hipcc -x hip -fPIC -fvisibility=hidden -cuid=ember ${offload})
  find_library(GPU_RUNTIME amdhip64 HINTS $ENV{ROCM_PATH}/lib REQUIRED)
endif()

if(gpu_compiler)
  add_custom_command(OUTPUT gpu.o
    COMMAND ${gpu_compiler} -std=c++17 -O2 -I${PROJECT_SOURCE_DIR}/include -c ${PROJECT_SOURCE_DIR}/core/gpu.cu -o gpu.o
    DEPENDS core/gpu.cu core/kernels.cuh core/backend.hpp include/ember/array.hpp
    VERBATIM)
  target_sources(ember PRIVATE gpu.o)
  target_link_libraries(ember PRIVATE ${GPU_RUNTIME})
else()
  target_sources(ember PRIVATE core/no_gpu.cpp)
endif()

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
python_add_library(_core MODULE python/module.cpp WITH_SOABI)
target_link_libraries(_core PRIVATE ember)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")

install(TARGETS _core DESTINATION ember)
install(TARGETS ember DESTINATION ember/lib)
install(DIRECTORY include DESTINATION ember)
