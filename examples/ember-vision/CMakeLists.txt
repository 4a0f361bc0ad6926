cmake_minimum_required(VERSION 3.24)
project(ember_vision LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_SKIP_RPATH ON) # Repair writes the way to ember's library.

if(NOT DEFINED ENV{WHEELSMITH_WITH_EMBER})
  message(FATAL_ERROR "ember-vision builds on ember's wheels; give them with --with")
endif()
set(ember $ENV{WHEELSMITH_WITH_EMBER}/ember)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
python_add_library(_vision MODULE python/module.cpp WITH_SOABI)
target_include_directories(_vision PRIVATE ${ember}/include)
target_link_libraries(_vision PRIVATE ${ember}/lib/libember.so)

install(TARGETS _vision DESTINATION ember_vision)
