cmake_minimum_required(VERSION 3.28)
project(wheelsmith VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  # The hot loops are in libraries, so more optimisation only slows the first build.
  add_compile_options(-O1)
endif()
# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

find_path(BoostPFR_INCLUDE_DIR boost/pfr.hpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(LIEF REQUIRED COMPONENTS SHARED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET libisal liblz4 libzip libzstd zlib-ng)
pkg_check_modules(Hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(Markdown REQUIRED IMPORTED_TARGET libcmark-gfm)
find_library(Capstone_LIBRARY capstone REQUIRED)
# It comes with gcc, and only its demangler is linked.
find_library(Iberty_LIBRARY iberty HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} REQUIRED)

include(cmake/Origin.cmake)
include(cmake/PreloadedLibraries.cmake)
include(cmake/ShippedFiles.cmake)
include(cmake/UnityBuild.cmake)

# An object library, so that the linker keeps validators, which register themselves.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp validators/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/cli/main\\.cpp$")
add_library(core OBJECT ${sources} ${origin_source} ${shipped_files_source})
compile_by_folder(core ${sources})
add_dependencies(core ${preloaded_libraries})
target_include_directories(core PUBLIC src)
target_include_directories(core SYSTEM PUBLIC ${BoostPFR_INCLUDE_DIR})
target_link_libraries(core PUBLIC
  ${Capstone_LIBRARY} ${Iberty_LIBRARY} CLI11::CLI11 CURL::libcurl LibArchive::LibArchive LIEF::LIEF nlohmann_json::nlohmann_json
  OpenSSL::Crypto PkgConfig::Codecs PkgConfig::Hiredis PkgConfig::Markdown pugixml::pugixml
  Threads::Threads tomlplusplus::tomlplusplus)
target_precompile_headers(core PRIVATE
  <algorithm> <chrono> <filesystem> <format> <functional> <map> <memory> <mutex> <optional> <ranges> <set>
  <span> <string> <variant> <vector>)
set_source_files_properties(src/base/about.cpp PROPERTIES
  COMPILE_DEFINITIONS WHEELSMITH_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

# These loops see every byte of a library, and every instruction of its kernels.
set_source_files_properties(src/gpu/device_code.cpp src/gpu/constant_banks.cpp
  PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

# These see every byte of a wheel's Python files and headers, or every name in it.
set_source_files_properties(src/base/glob.cpp src/wheel/includes.cpp src/wheel/python_source.cpp
  PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

add_executable(wheelsmith src/cli/main.cpp)
target_link_libraries(wheelsmith PRIVATE core)

include(cmake/Install.cmake)
include(cmake/Tests.cmake)
