#include "toolchain/compiler.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "toolchain/cxx_runtime.hpp"

namespace wheelsmith::toolchain {
namespace {

std::string ask(const fs::path& compiler, const std::string& question) {
  const sys::Outcome answer = probe({compiler, question});
  return answer.ok() ? std::string(trim(answer.output)) : "";
}

/// Why the user's compiler will not do; empty if it will.
std::string misfit(const fs::path& cxx, const CompilerWanted& wanted, const Value& settings) {
  if (fs::canonical(cxx).filename() == "ccache")
    return "it is a link to ccache; set CXX to the compiler itself";
  const sys::Outcome macros = probe({cxx, "-xc++", "-E", "-dM", "-include", "features.h", "/dev/null"});
  if (!macros.ok()) return "it does not run";
  const auto macro = [&](std::string_view name) {
    return parse_number(split_once(split_once(macros.output, fmt("#define {} ", name)).second, "\n").first)
        .value_or(0);
  };
  if (const std::string target = ask(cxx, "-dumpmachine"); !target.starts_with(wanted.platform.machine))
    return "it compiles for " + target;
  if (macro("__GLIBC__") == 0) return "it does not use glibc";
  if (policy::LibcVersion{macro("__GLIBC__"), macro("__GLIBC_MINOR__")} > wanted.platform.version) {
    return fmt("it links against glibc 2.{}, too new for {}", macro("__GLIBC_MINOR__"),
               wanted.platform.text());
  }
  if (macro("__clang__") != 0) return "";
  if (std::cmp_less(macro("__GNUC__"), settings["oldest_gcc"].integer()))
    return fmt("gcc {} is too old", macro("__GNUC__"));
  if (wanted.newest_gcc != 0 && macro("__GNUC__") > wanted.newest_gcc)
    return fmt("this nvcc takes no gcc after {}", wanted.newest_gcc);
  return "";
}

std::optional<fs::path> c_compiler_beside(const fs::path& cxx) {
  if (!sys::variable("CC").empty() && !sys::variable("CXX").empty())
    return sys::find_program(sys::variable("CC"));
  const std::string name = replace_all(
      replace_all(replace_all(cxx.filename().native(), "clang++", "clang"), "g++", "gcc"), "c++", "cc");
  return sys::find_program((cxx.parent_path() / name).native());
}

std::string binutils_prefix_of(const fs::path& cxx) {
  const std::string prefix = cxx.parent_path() / (ask(cxx, "-dumpmachine") + "-");
  return sys::is_file(prefix + "ar") ? prefix : "";
}

Compiler provision(const CompilerWanted& wanted, const Provisioner& provisioner) {
  const Value& settings = provisioner.settings("compiler");
  std::string sysroot;
  for (const std::string& version : settings["sysroots"].texts()) {
    if (dotted_numbers(version) <= wanted.platform.version) sysroot = version;
  }
  if (sysroot.empty())
    fail("there is no sysroot as old as {}; set CXX to a compiler that has one", wanted.platform.text());
  std::string gcc = settings["gcc"].text();
  if (wanted.newest_gcc != 0 && dotted_numbers(gcc).at(0) > wanted.newest_gcc)
    gcc = std::to_string(wanted.newest_gcc);

  const std::string& machine = wanted.platform.machine;
  const std::string suffix = conda_platform(machine);
  const fs::path prefix =
      provisioner.conda({fmt("gxx_{}={}", suffix, gcc), fmt("sysroot_{}={}", suffix, sysroot)});
  const std::string tools = prefix / "bin" / (machine + "-conda-linux-gnu-");
  return {.tool = {.origin = "conda-forge", .path = tools + "g++"}, .c_compiler = tools + "gcc"};
}

}  // namespace

Compiler find_compiler(const CompilerWanted& wanted, const Provisioner& provisioner) {
  std::optional<Compiler> own;
  Strings passed_over;
  const std::string cross =
      wanted.platform.machine == sys::host_machine() ? "" : wanted.platform.machine + "-linux-gnu-";
  for (const std::string& name : {sys::variable("CXX"), cross + "g++"}) {
    const auto cxx = name.empty() ? std::nullopt : sys::find_program(name);
    if (!cxx && !name.empty() && name == sys::variable("CXX"))
      passed_over.push_back(fmt("CXX={}: no such program", name));
    if (!cxx || own) continue;
    const auto cc = c_compiler_beside(*cxx);
    const std::string reason = cc ? misfit(*cxx, wanted, provisioner.settings("compiler"))
                                  : "it has no C compiler beside it; set CC";
    if (cc && reason.empty()) own = {.tool = {.origin = "system", .path = *cxx}, .c_compiler = *cc};
    if (!reason.empty()) add_unique(passed_over, fmt("{}: {}", *cxx, reason));
  }

  Compiler compiler = own ? *own : provision(wanted, provisioner);
  const fs::path cxx = compiler.tool.path;
  const bool is_clang = ask(cxx, "--version").contains("clang");
  compiler.tool.name = is_clang ? "clang" : "gcc";
  compiler.tool.version = ask(cxx, is_clang ? "-dumpversion" : "-dumpfullversion");
  compiler.tool.passed_over = passed_over;
  compiler.binutils_prefix = binutils_prefix_of(cxx);
  if (const std::string sysroot = ask(cxx, "-print-sysroot"); !sysroot.empty())
    compiler.sysroot = sys::normal(sysroot);
  compiler.gcc_folder = sys::normal(ask(cxx, "-print-libgcc-file-name")).parent_path();
  if (!is_clang && sys::is_file(compiler.gcc_folder / "specs"))
    compiler.specs = probe({cxx, "-dumpspecs"}).standard_output;
  compiler.libstdcxx_script = libstdcxx_script_for(compiler, wanted.platform, provisioner);
  return compiler;
}

}  // namespace wheelsmith::toolchain
