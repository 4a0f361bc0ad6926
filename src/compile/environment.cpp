#include "compile/environment.hpp"

#include "base/glob.hpp"
#include "compile/recorder.hpp"
#include "recipe/variables.hpp"
#include "sys/host.hpp"
#include "toolchain/compiler_cache.hpp"

namespace wheelsmith::compile {
namespace {

/// Some projects take any toolchain file for a sign of a cross build, so only the cells that need it get one.
bool needs_toolchain_file(const recipe::Cell& cell) {
  return cell.variant.family != gpu::Family::Cpu || cell.variant.machine != sys::host_machine() ||
         std::ranges::any_of(cell.sources, [](const recipe::Source& source) {
           return source.into.lexically_normal().native().starts_with(fetch_content_folder);
         });
}

}  // namespace

// Anything else, such as CFLAGS or PYTHONPATH, would make the wheel depend on the shell that it was built
// from.
bool is_inherited(const std::string& name) {
  return matches_any({"HOME",
                      "USER",
                      "LOGNAME",
                      "LANG",
                      "LC_*",
                      "LD_LIBRARY_PATH",
                      "SOURCE_DATE_EPOCH",
                      "CCACHE_*",
                      "SCCACHE_SERVER_*",
                      "SCCACHE_DIR",
                      "SCCACHE_DIRECT",
                      "SCCACHE_RECACHE",
                      "PIP_*",
                      "*_proxy",
                      "*_PROXY",
                      "SSL_CERT_*",
                      "*_CA_BUNDLE",
                      "GIT_SSL_*",
                      "CARGO_HOME",
                      "CARGO_HTTP_*",
                      "CARGO_NET_*",
                      "CARGO_REGISTRIES_*",
                      "CARGO_REGISTRY_*",
                      "RUSTUP_*"},
                     name);
}

sys::Environment build_environment(const recipe::Cell& cell, const toolchain::CellTools& tools,
                                   const BuildDirs& dirs) {
  sys::Environment environment = sys::host_environment();
  std::erase_if(environment, [](const auto& variable) { return !is_inherited(variable.first); });
  for (const auto& [name, value] : tools.environment) environment[name] = value;
  environment["PATH"] = sys::join_paths({tools.toolchain.folder / "bin", dirs.python_environment / "bin",
                                         tools.toolchain.folder / "guards", dirs.record().folder() / "bin",
                                         tools.toolchain.users_path});
  if (const fs::path runtime = tools.toolchain.folder / "runtime"; fs::is_directory(runtime))
    append_item(environment["LD_LIBRARY_PATH"], ':', runtime.native());
  environment["VIRTUAL_ENV"] = dirs.python_environment;
  environment["PYTHONNOUSERSITE"] = environment["PYTHONUNBUFFERED"] = "1";
  environment["WHEELSMITH_SOURCE_DIR"] = dirs.tree;
  environment["MAX_JOBS"] = environment["CMAKE_BUILD_PARALLEL_LEVEL"] = std::to_string(dirs.jobs);
  environment["MAKEFLAGS"] = fmt("-j{}", dirs.jobs);
  environment["WHEELSMITH_CELL_DIR"] = dirs.tree.parent_path();
  environment.try_emplace("CCACHE_DIR", dirs.cache_root / "ccache");
  // With relative paths, what is compiled without Python's headers is a hit in every cell, wherever the cache
  // is.
  environment["CCACHE_BASEDIR"] = dirs.cache_root;
  environment["CCACHE_NOHASHDIR"] = "1";
  // These modes overlook a new header that would have been found first. The recorder turns the direct one on
  // where it has ruled that out.
  for (const std::string mode : {"DIRECT", "DEPEND"}) {
    environment.erase("CCACHE_" + mode);
    environment["CCACHE_NO" + mode] = "1";
  }
  environment.try_emplace("SCCACHE_DIRECT", "false");
  // Another environment's link to a header changes its ctime, which ccache would take for an edit.
  environment["CCACHE_SLOPPINESS"] += " include_file_ctime";
  environment["TMPDIR"] = dirs.temporary_folder();
  if (needs_toolchain_file(cell)) environment["CMAKE_TOOLCHAIN_FILE"] = tools.toolchain.folder / "cell.cmake";
  for (const auto& [name, value] : cell.build.environment)
    environment[name] = recipe::expand_environment(value, environment);
  for (const auto& [name, value] : sys::host_environment()) {
    if (contains(cell.build.passed_variables, name)) environment[name] = value;
  }
  add_recorder_variables(dirs.record(), environment);
  // CMake does not ask the compiler where glibc is, and would take this machine's, or none.
  if (const fs::path& sysroot = tools.toolchain.compiler.sysroot; !sysroot.empty()) {
    append_item(environment["CMAKE_LIBRARY_PATH"], ':', (sysroot / "usr/lib64").native());
    append_item(environment["CMAKE_INCLUDE_PATH"], ':', (sysroot / "usr/include").native());
  }
  return environment;
}

Strings commands_of(const recipe::Cell& cell, const toolchain::CellTools& tools) {
  const sys::Environment environment = build_environment(
      cell, tools, {.tree = "cell/source", .python_environment = "venv", .cache_root = "cache"});
  Strings commands = cell.build.steps;
  for (const Field& variable : cell.build.environment) commands.push_back(environment.at(variable.key));
  for (const Field& setting : cell.build.config_settings) append(commands, setting.value.texts());
  return commands;
}

}  // namespace wheelsmith::compile
