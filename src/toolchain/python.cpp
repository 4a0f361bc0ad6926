#include "toolchain/python.hpp"

#include "base/text.hpp"
#include "policy/pythons.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::toolchain {
namespace {

constexpr const char* questions = R"(import importlib.util, platform, sys, sysconfig
pip = importlib.util.find_spec("pip") and __import__("pip").__version__
print(sys.implementation.name, platform.python_version(), "cp%d%d" % sys.version_info[:2] + sys.abiflags, pip,
      sys.executable, sysconfig.get_path("include"), sep="\n")
)";

Strings conda_specs(pep::Python abi) {
  return {"python=" + abi.version(), fmt("python_abi={}=*_{}", abi.version(), abi.abi_tag())};
}

/// Fills in the tool, or says why this Python will not do.
std::string examine(const fs::path& program, pep::Python abi, const Compiler* compiler, Tool& tool) {
  const sys::Outcome outcome = probe({program, "-I", "-W", "ignore", "-c", questions});
  const Strings answers = split(trim(outcome.output), '\n');
  if (!outcome.ok() || answers.size() != 6) return "it does not run";
  if (answers[0] != "cpython" || answers[2] != abi.abi_tag())
    return fmt("it is {} {}", answers[0], answers[2]);
  if (dotted_numbers(answers[3]) < std::vector<std::uint64_t>{22, 3}) return "it has no pip 22.3 or later";
  if (!sys::is_file(fs::path(answers[5]) / "Python.h")) return "it has no headers";
  // Debian's headers reach into the system's, which a compiler with its own sysroot does not see.
  if (compiler && !probe({compiler->c_compiler, "-xc", "-fsyntax-only", "-I", answers[5], "-include",
                          "pyconfig.h", "/dev/null"})
                       .ok()) {
    return "its headers do not work with the chosen compiler";
  }
  tool.version = answers[1] + (abi.free_threaded ? "t" : "");
  tool.origin = "system";
  tool.path = answers[4];
  return "";
}

}  // namespace

Interpreter find_python(pep::Python abi, const Compiler* compiler, const Provisioner& provisioner,
                        const std::string& version) {
  Tool tool = {.name = "python"};
  const fs::path image = provisioner.settings("python")["image_folder"].text();
  for (const std::string& name :
       {(image / fmt("{}-{}/bin/python", abi.interpreter_tag(), abi.abi_tag())).string(),
        "python" + abi.text()}) {
    const auto program = sys::find_program(name);
    if (!program) continue;
    std::string reason = examine(*program, abi, compiler, tool);
    if (reason.empty() && !version.empty() && tool.version != version)
      reason = fmt("it is {}, not the locked {}", tool.version, version);
    if (reason.empty()) return {.tool = tool, .abi = abi};
    tool.passed_over.push_back(fmt("{}: {}", *program, reason));
  }
  Strings specs = conda_specs(abi);
  specs.emplace_back("pip");
  if (!version.empty() && conda_version(provisioner.conda(specs), "python") != replace_all(version, "t", ""))
    specs.front() = "python==" + replace_all(version, "t", "");
  const fs::path prefix = provisioner.conda(specs);
  tool.version = conda_version(prefix, "python") + (abi.free_threaded ? "t" : "");
  tool.origin = "conda-forge";
  tool.path = prefix / "bin" / ("python" + abi.version());
  return {.tool = tool, .abi = abi};
}

Interpreter find_any_python(const Provisioner& provisioner) {
  const std::vector<pep::Python> known = policy::known_pythons(provisioner.policy().config);
  for (const pep::Python abi : known) {
    const auto program = sys::find_program("python" + abi.text());
    if (Tool tool = {.name = "python"}; program && examine(*program, abi, nullptr, tool).empty())
      return {.tool = tool, .abi = abi};
  }
  return find_python(known.front(), nullptr, provisioner);
}

ForeignPython find_foreign_python(pep::Python abi, const std::string& machine,
                                  const Provisioner& provisioner) {
  const fs::path prefix = provisioner.conda(conda_specs(abi), machine);
  const std::string folder = "python" + abi.text();
  const Paths data = sys::list_folder(prefix / "lib" / folder, fmt("_sysconfigdata_*_linux_{}*.py", machine));
  if (data.empty()) fail("the Python in {} has no sysconfig data for {}", prefix, machine);
  return {.tool = {.name = "python for " + machine,
                   .version = conda_version(prefix, "python") + (abi.free_threaded ? "t" : ""),
                   .origin = "conda-forge",
                   .path = prefix / "bin" / ("python" + abi.version())},
          .headers = prefix / "include" / folder,
          .sysconfig_data = data.front()};
}

fs::path python_for_glibc(pep::Python abi, const std::string& machine, const policy::LibcVersion& glibc,
                          const Provisioner& provisioner) {
  return provisioner.conda(conda_specs(abi), machine, dotted(glibc)) / "bin" / ("python" + abi.version());
}

}  // namespace wheelsmith::toolchain
