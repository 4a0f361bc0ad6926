#include "toolchain/compiler.hpp"

#include "base/text.hpp"
#include "sys/folder.hpp"
#include "toolchain/cxx_runtime.hpp"

namespace wheelsmith::toolchain {
namespace {

std::string ask(const fs::path& compiler, const std::string& question) {
  const sys::Outcome answer = probe({compiler, question});
  return answer.ok() ? std::string(trim(answer.output)) : "";
}

using CompilerFamily = recipe::CompilerChoice::Family;

/// Why a compiler of that major version will not do; empty if it will.
std::string version_misfit(CompilerFamily family, std::uint64_t major, const CompilerWanted& wanted,
                           const Value& settings) {
  const bool is_clang = family == CompilerFamily::Clang;
  const std::string name = is_clang ? "clang" : "gcc";
  const std::uint64_t newest = is_clang ? wanted.newest.clang : wanted.newest.gcc;
  if (wanted.choice.family == family && wanted.choice.major != 0 && wanted.choice.major != major)
    return fmt("it is {} {}, and the recipe asks for {}", name, major, wanted.choice.major);
  if (std::cmp_less(major, settings["oldest_" + name].integer())) return fmt("{} {} is too old", name, major);
  if (newest != 0 && major > newest) return fmt("this nvcc takes no {} after {}", name, newest);
  return "";
}

/// The recipe's version, or else the usual one as far as nvcc allows.
std::string version_to_provision(CompilerFamily family, const CompilerWanted& wanted, const Value& settings) {
  const bool is_clang = family == CompilerFamily::Clang;
  const std::uint64_t newest = is_clang ? wanted.newest.clang : wanted.newest.gcc;
  std::string version = settings[is_clang ? "clang" : "gcc"].text();
  if (newest != 0 && dotted_numbers(version).at(0) > newest) version = std::to_string(newest);
  if (wanted.choice.family == family && wanted.choice.major != 0 &&
      wanted.choice.major != dotted_numbers(version).at(0))
    version = std::to_string(wanted.choice.major);
  if (const std::string reason = version_misfit(family, dotted_numbers(version).at(0), wanted, settings);
      !reason.empty())
    fail("no compiler fits: {}; change build.compiler", reason);
  return version;
}

/// The files that decide what a compiler makes of a preprocessed source. They can be replaced in place, and
/// keep their version.
Paths programs_of(const Compiler& compiler) {
  const fs::path cxx = compiler.tool.path;
  Paths programs = {cxx, compiler.c_compiler};
  if (compiler.tool.name == "clang") {
    for (const char* pattern : {"../lib*/libclang-cpp.so.*", "../lib*/libLLVM.so.*"})
      append(programs, sys::find_paths(fs::canonical(cxx).parent_path(), pattern));
    return programs;
  }
  for (const std::string name : {"cc1", "cc1plus", "as"}) {
    if (const auto program = sys::find_program(ask(cxx, "-print-prog-name=" + name)))
      programs.push_back(*program);
  }
  return programs;
}

void describe(Compiler& compiler, Strings passed_over, const Provisioner& provisioner) {
  const bool is_clang = ask(compiler.tool.path, "--version").contains("clang");
  compiler.tool.name = is_clang ? "clang" : "gcc";
  compiler.tool.version = ask(compiler.tool.path, is_clang ? "-dumpversion" : "-dumpfullversion");
  compiler.tool.passed_over = std::move(passed_over);
  compiler.tool.contents = provisioner.fetcher().cache.fingerprint_of_contents(programs_of(compiler));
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
  if (macro("__clang__") == 0)
    return version_misfit(CompilerFamily::Gcc, macro("__GNUC__"), wanted, settings);
  if (wanted.choice.family == CompilerFamily::Gcc) return "it is clang, and the recipe asks for gcc";
  return wanted.choice.family == CompilerFamily::Clang
             ? version_misfit(CompilerFamily::Clang, macro("__clang_major__"), wanted, settings)
             : "";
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
  const std::string gcc = version_to_provision(CompilerFamily::Gcc, wanted, settings);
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
  describe(compiler, passed_over, provisioner);
  compiler.binutils_prefix = binutils_prefix_of(cxx);
  if (const std::string sysroot = ask(cxx, "-print-sysroot"); !sysroot.empty())
    compiler.sysroot = sys::normal(sysroot);
  compiler.gcc_folder = sys::normal(ask(cxx, "-print-libgcc-file-name")).parent_path();
  if (compiler.tool.name == "gcc" && sys::is_file(compiler.gcc_folder / "specs"))
    compiler.specs = probe({cxx, "-dumpspecs"}).standard_output;
  compiler.libstdcxx_script = libstdcxx_script_for(compiler, wanted.platform, provisioner);
  return compiler;
}

Compiler find_clang(const CompilerWanted& wanted, const Provisioner& provisioner) {
  const Value& settings = provisioner.settings("compiler");
  Compiler clang;
  Strings passed_over;
  for (const std::string& name :
       Strings{sys::variable("CXX"), fmt("clang++-{}", wanted.choice.major), "clang++"}) {
    const auto cxx = name.empty() ? std::nullopt : sys::find_program(name);
    if (!cxx || fs::canonical(*cxx).filename() == "ccache" || !ask(*cxx, "--version").contains("clang"))
      continue;
    const auto cc = sys::find_program(
        (cxx->parent_path() / replace_all(cxx->filename().native(), "clang++", "clang")).native());
    const std::string reason =
        cc ? version_misfit(CompilerFamily::Clang,
                            parse_number(split_once(ask(*cxx, "-dumpversion"), ".").first).value_or(0),
                            wanted, settings)
           : "it has no C compiler beside it";
    if (cc && reason.empty()) {
      clang = {.tool = {.origin = "system", .path = *cxx}, .c_compiler = *cc};
      break;
    }
    add_unique(passed_over, fmt("{}: {}", *cxx, reason));
  }
  if (clang.tool.path.empty()) {
    const std::string version = version_to_provision(CompilerFamily::Clang, wanted, settings);
    const fs::path prefix =
        provisioner.conda({"clangxx=" + version, "clang-tools=" + version, "llvm-openmp=" + version});
    clang = {.tool = {.origin = "conda-forge", .path = prefix / "bin/clang++"},
             .c_compiler = prefix / "bin/clang"};
  }
  describe(clang, passed_over, provisioner);
  return clang;
}

Paths openmp_libraries(const Compiler& compiler) {
  const fs::path cxx = compiler.tool.path;
  const std::string name = compiler.tool.name == "clang" ? "libomp.so" : "libgomp.so";
  for (const fs::path& library :
       {fs::path(ask(cxx, "-print-file-name=" + name)), fs::canonical(cxx).parent_path() / "../lib" / name}) {
    if (!library.is_absolute() || !sys::is_file(library)) continue;
    Paths names = {sys::normal(library)};
    append(names, sys::list_folder(fs::canonical(library).parent_path(), name + ".[0-9]"));
    return names;
  }
  return {};
}

}  // namespace wheelsmith::toolchain
