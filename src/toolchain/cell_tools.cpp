#include "toolchain/cell_tools.hpp"

#include "base/glob.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "toolchain/dependency.hpp"

namespace wheelsmith::toolchain {
namespace {

/// Without binfmt, an emulated Python cannot start other programs. So the backend runs under this machine's
/// Python, which is made to describe the target.
sys::Environment cross_variables(const ForeignPython& target, const std::string& machine,
                                 const store::Cache& cache) {
  const std::string_view hook = shipped("src/toolchain/cross_site.py");
  const std::string module = "_sysconfigdata_target";
  const fs::path folder = cache.ensure(
      "cross/" + sys::fingerprint({target.sysconfig_data, std::string(hook)}), [&](const fs::path& into) {
        sys::copy_whole(target.sysconfig_data, into / (module + ".py"));
        sys::write_file(into / "sitecustomize.py", hook);
      });
  return {{"PYTHONPATH", folder},
          {"_PYTHON_HOST_PLATFORM", "linux-" + machine},
          {"_PYTHON_SYSCONFIGDATA_NAME", module},
          {"WHEELSMITH_PYTHON_HEADERS", target.headers}};
}

Paths copies_in(const fs::path& folder, const Paths& libraries) {
  Paths copies;
  for (const fs::path& own : libraries) {
    if (sys::is_file(folder / own.filename()) && !fs::equivalent(folder, fs::canonical(own).parent_path()))
      copies.push_back(fs::canonical(folder) / own.filename());
  }
  return copies;
}

void add_dependencies(const recipe::Cell& cell, const Provisioner& provisioner, CellTools& tools) {
  // A prefix from conda has all that its package needs, so its libgomp would take the compiler's place.
  Paths prefixes = {tools.toolchain.folder / "openmp"};
  Paths pkg_config_folders;
  for (const recipe::Dependency& dependency : cell.dependencies) {
    const Tool tool = find_dependency(dependency, tools.python, cell.platform, provisioner);
    tools.tools.push_back(tool);
    if (!dependency.variable.empty()) tools.environment[dependency.variable] = tool.path;
    // Naming /usr would put the system's headers and libraries ahead of the sysroot's.
    if (tool.path == "/usr") continue;
    append_item(tools.environment["WHEELSMITH_DEPENDENCY_PREFIXES"], ':', tool.path.native());
    const bool is_openmp = matches_any({"*openmp*", "libgomp", "libomp"}, dependency.name);
    prefixes.insert(is_openmp ? prefixes.begin() : prefixes.end(), tool.path);
    for (const fs::path& folder : {tool.path / "lib", tool.path / "lib64"}) {
      if (sys::is_folder(folder)) tools.library_folders.push_back(folder);
      if (!is_openmp) append(tools.stray_libraries, copies_in(folder, tools.toolchain.openmp));
      if (sys::is_folder(folder / "pkgconfig")) pkg_config_folders.push_back(folder / "pkgconfig");
    }
  }
  if (prefixes.size() == 1) prefixes.clear();
  if (tools.environment.contains("CMAKE_PREFIX_PATH"))
    prefixes.emplace_back(tools.environment["CMAKE_PREFIX_PATH"]);
  if (!prefixes.empty()) tools.environment["CMAKE_PREFIX_PATH"] = sys::join_paths(prefixes);
  if (!pkg_config_folders.empty()) tools.environment["PKG_CONFIG_PATH"] = sys::join_paths(pkg_config_folders);
}

}  // namespace

CellTools prepare_cell_tools(const recipe::Cell& cell, Toolchain toolchain, const Provisioner& provisioner) {
  CellTools tools = {.toolchain = std::move(toolchain)};
  tools.tools = tools.toolchain.tools;
  tools.environment = tools.toolchain.environment;
  const bool cross = cell.platform.machine != sys::host_machine();
  tools.python =
      find_python(cell.python, cross ? nullptr : &tools.toolchain.compiler, provisioner,
                  cell.locked_versions.contains("python") ? cell.locked_versions.at("python") : "");
  tools.tools.push_back(tools.python.tool);
  if (cross) {
    const ForeignPython target = find_foreign_python(cell.python, cell.platform.machine, provisioner);
    tools.tools.push_back(target.tool);
    tools.environment.merge(cross_variables(target, cell.platform.machine, provisioner.fetcher().cache));
  }
  add_dependencies(cell, provisioner.with_indexes(cell.indexes), tools);
  append(tools.library_folders, tools.toolchain.library_folders);
  return tools;
}

}  // namespace wheelsmith::toolchain
