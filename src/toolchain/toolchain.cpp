#include "toolchain/toolchain.hpp"

#include "base/error.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "toolchain/compiler_cache.hpp"
#include "toolchain/compiler_wrapper.hpp"
#include "toolchain/cxx_runtime.hpp"
#include "toolchain/folder_contents.hpp"
#include "toolchain/hip_wrappers.hpp"
#include "toolchain/nvcc_wrapper.hpp"
#include "toolchain/other_toolkits.hpp"

namespace wheelsmith::toolchain {
namespace {

using gpu::Family;

/// Its objects are known by its contents alone, so that variants share the files that they preprocess alike.
void add_c_and_cxx(const Compiler& compiler, const std::string& flags, const Tool& ccache,
                   FolderContents& contents) {
  const std::string start = wrapper_start(compiler.tool.contents);
  const bool is_clang = compiler.tool.name == "clang";
  const auto add = [&](Strings names, const char* gcc_name, const fs::path& program) {
    // A clang also answers to gcc's names, unless there is a gcc beside it.
    if (is_clang && !contents.scripts.contains(fmt("bin/{}", gcc_name))) names.emplace_back(gcc_name);
    add_compiler_wrapper({.names = names, .start = start, .program = program, .flags = flags}, ccache,
                         contents);
  };
  add({is_clang ? "clang" : "gcc", "cc"}, "gcc", compiler.c_compiler);
  add({is_clang ? "clang++" : "g++", "c++"}, "g++", compiler.tool.path);
}

/// The linker's options that make `-lcudart` or `-lhiprtc` work without -L. CMake reads only the short form,
/// and would leave a folder that it saw there out of the RPATH of the programs that a build runs.
Strings toolkit_search_flags(const GpuToolkit& gpu) {
  if (gpu.libraries.empty()) return {};
  Paths folders = {gpu.libraries, gpu.libraries / "stubs", gpu.cross_driver_stub.parent_path()};
  append(folders, gpu.cross_libraries);
  std::erase_if(folders, std::not_fn(sys::is_folder));
  return mapped(folders, [](const fs::path& folder) { return "--library-path=" + folder.native(); });
}

/// For the shell, and for a clang, which puts these after every -L.
std::string for_the_linker(const Strings& flags) {
  return join(mapped(flags, [](const std::string& flag) { return "-Xlinker " + shell_quote(flag); }), " ");
}

std::string as_word_of_a_spec(const std::string& text) {
  std::string word;
  for (const char c : text)
    word += std::string_view(" \t%\\|").contains(c) ? std::string{'\\', c} : std::string{c};
  return word;
}

/// `last_flags` come after the build's own folders of libraries.
void add_host_compiler(const Compiler& compiler, const Tool& ccache, Strings linker_flags,
                       const Strings& last_flags, FolderContents& contents) {
  std::string flags = "-L\"$here/openmp/lib\"";
  std::string specs = compiler.specs;
  // Only conda's own linker knows the sysroot untold. Rust brings another. In a spec, %R is the sysroot.
  if (!compiler.sysroot.empty() && compiler.tool.name == "gcc") linker_flags.emplace_back("--sysroot=%R");
  if (!compiler.libstdcxx_script.empty()) {
    // Unlike an option, a linker script also catches a build that passes -lstdc++ itself.
    contents.files["cxx/libstdc++.so"] = compiler.libstdcxx_script;
    flags += " -L\"$here/cxx\"";
  }
  // gcc takes a -Wl option for something to link, which breaks `gcc -v`.
  if (!linker_flags.empty() && compiler.tool.name == "gcc")
    specs += fmt("\n*link:\n+ {}\n", join(linker_flags, " "));
  if (!last_flags.empty() && compiler.tool.name == "gcc")
    specs += fmt("\n*endfile:\n+ {}\n", join(mapped(last_flags, as_word_of_a_spec), " "));
  if (!linker_flags.empty() && compiler.tool.name != "gcc")
    flags += " -Qunused-arguments -Wl," + join(linker_flags, ",");
  if (!last_flags.empty() && compiler.tool.name != "gcc")
    flags += " -Qunused-arguments " + for_the_linker(last_flags);
  if (!specs.empty()) {
    contents.files["specs"] = replace_all(replace_all(specs, "\n\n\n*link:\n+", "\n\n*link:\n+"),
                                          "\n\n\n*endfile:\n+", "\n\n*endfile:\n+");
    flags += " -specs=\"$here/specs\"";
  }
  add_c_and_cxx(compiler, flags, ccache, contents);
  if (compiler.binutils_prefix.empty()) return;
  for (const std::string name : {"as", "ld", "objcopy"}) {
    if (const std::string tool = compiler.binutils_prefix + name; sys::is_file(tool))
      contents.scripts["bin/" + name] = recorded_program(tool);
  }
  for (const char* name : {"ar", "nm", "objdump", "ranlib", "readelf", "strip"}) {
    if (const std::string tool = compiler.binutils_prefix + name; sys::is_file(tool))
      contents.links[fmt("bin/{}", name)] = tool;
  }
}

/// For the shell: what makes a clang use the host compiler's sysroot and libstdc++.
std::string host_flags_for_clang(const Compiler& compiler, const Strings& linker_flags) {
  Strings flags = {"--gcc-install-dir=" + compiler.gcc_folder.string()};
  if (!compiler.sysroot.empty()) flags.push_back("--sysroot=" + compiler.sysroot.string());
  for (const std::string& flag : linker_flags) flags.push_back("-Wl," + flag);
  return fmt("{}{}", shell_line(flags), compiler.libstdcxx_script.empty() ? "" : " -L\"$here/cxx\"");
}

/// Makes `cc` and `c++` a clang that works on top of the gcc. By its default settings, conda's would use a
/// sysroot of its own.
void add_clang(const Compiler& clang, const Compiler& gcc, const std::string& host_flags, const Tool& ccache,
               FolderContents& contents) {
  Strings flags = {"--no-default-config", "-Qunused-arguments",
                   "--target=" + std::string(trim(probe({gcc.tool.path, "-dumpmachine"}).standard_output))};
  if (!gcc.binutils_prefix.empty()) flags.push_back("-B" + gcc.binutils_prefix);
  const std::string all_flags = fmt("{} {} -L\"$here/openmp/lib\"", shell_line(flags), host_flags);
  Compiler for_the_target = clang;
  for_the_target.tool.contents += gcc.tool.contents;
  add_c_and_cxx(for_the_target, all_flags, ccache, contents);
  // CMake scans C++20 sources for modules with this program, which parses the command and runs no wrapper.
  if (const fs::path scanner = fs::canonical(clang.tool.path).parent_path() / "clang-scan-deps";
      sys::is_file(scanner)) {
    const std::string resources(trim(probe({clang.tool.path, "-print-resource-dir"}).standard_output));
    contents.scripts["bin/clang-scan-deps"] = fmt("exec {} \"$@\" {} {}\n", shell_quote(scanner.native()),
                                                  all_flags, shell_line({"-resource-dir", resources}));
  }
}

/// One layout, whether the toolkit is the user's, in pieces, or partly for another machine.
void add_sdk(const GpuToolkit& gpu, FolderContents& contents) {
  contents.link_entries(gpu.root, "sdk");
  for (const char* replaced : {"sdk/bin", "sdk/lib", "sdk/lib64", "sdk/targets"})
    contents.links.erase(replaced);
  contents.link_entries(gpu.root / "bin", "sdk/bin");
  if (sys::is_folder(gpu.root / "lib/llvm")) contents.links["sdk/lib/llvm"] = gpu.root / "lib/llvm";
  contents.links["sdk/bin/" + gpu.compiler_name] = "../../bin/" + gpu.compiler_name;
  contents.links["sdk/include"] = gpu.headers;
  contents.links["sdk/lib64"] = "lib";
  // Many builds take the folder above the compiler on PATH for the toolkit.
  for (const std::string name : {"include", "lib", "lib64"}) contents.links[name] = "sdk/" + name;
  for (const fs::path& file : sys::list_folder(gpu.libraries)) {
    // The C++ runtime beside a toolkit must not be the one that gets linked.
    if (!file.filename().native().starts_with("libstdc++") &&
        !file.filename().native().starts_with("libgcc")) {
      contents.links["sdk/lib" / file.filename()] = file;
    }
  }
  for (const fs::path& folder : gpu.cross_libraries) contents.link_entries(folder, "sdk/lib");
  if (!gpu.cross_driver_stub.empty()) contents.links["sdk/lib/stubs"] = gpu.cross_driver_stub.parent_path();
  // Wheels hold no links, so theirs lack the names without a version that -l looks for.
  for (const fs::path& file : sys::list_folder(gpu.libraries, "libcu*.so.*")) {
    contents.links.try_emplace(fmt("sdk/lib/{}.so", split_once(file.filename().native(), ".so.").first),
                               file);
  }
}

/// A ROCm that brings a libstdc++, as the stand-in does, may need that one. A program that the build runs
/// would load the machine's first, since it links to libstdc++ itself.
void add_toolkits_cxx_runtime(const GpuToolkit& gpu, FolderContents& contents) {
  for (const std::string name : {"libstdc++.so.6", "libgcc_s.so.1"}) {
    if (const fs::path file = gpu.root / "lib/llvm/lib" / name; sys::is_file(file))
      contents.links["runtime/" + name] = file;
  }
}

/// HIP's headers refuse a compiler other than HIP's own unless it is told the platform. A -D would clash with
/// that of a build which gives the macro another value.
constexpr std::string_view default_hip_platform =
    R"(#if !defined(__HIP_PLATFORM_AMD__) && !defined(__HIP_PLATFORM_NVIDIA__) && !defined(__HIP__)
#define __HIP_PLATFORM_AMD__
#endif
#include_next <hip/hip_common.h>
)";

std::string as_cmake_arguments(const Paths& paths) {
  return join(mapped(paths, [](const fs::path& path) { return fmt("[==[{}]==]", path); }), " ");
}

/// The part of CMake's toolchain file that keeps a cross build away from this machine's libraries.
std::string cross_file(const Toolchain& toolchain) {
  Paths prefixes;
  Paths folders;
  // A compiler without a sysroot has the target's libraries in /usr too, as on Debian.
  if (toolchain.compiler.sysroot.has_relative_path()) prefixes = {"/", "/usr", "/usr/local"};
  if (const fs::path& root = toolchain.gpu.root; !root.empty()) {
    for (const fs::path& spelt : {root, fs::canonical(root)}) {
      prefixes.push_back(spelt);
      for (const char* pattern : {"lib", "lib64", "targets/*/lib"})
        append(folders, sys::find_paths(spelt, pattern));
    }
    std::erase_if(folders, [&](const fs::path& folder) {
      return !sys::is_folder(folder) || fs::equivalent(folder, toolchain.gpu.libraries);
    });
    for (const fs::path& folder : Paths(folders)) folders.push_back(folder / "stubs");
  }
  return fmt("{}\nlist(APPEND CMAKE_IGNORE_PREFIX_PATH {})\nlist(APPEND CMAKE_IGNORE_PATH {})\n",
             shipped("src/toolchain/cross.cmake"), as_cmake_arguments(prefixes), as_cmake_arguments(folders));
}

/// "80-real;120" as CMake wants it: a plain number means PTX as well.
std::string cmake_architectures(const gpu::Targets& targets) {
  return join(mapped(targets,
                     [](const gpu::Target& target) {
                       return target.name.substr(3) + (target.with_ptx ? "" : "-real");
                     }),
              ";");
}

sys::Environment variables_for(const recipe::Variant& variant, const Toolchain& toolchain,
                               const Value& settings) {
  const std::string targets = join(mapped(variant.targets, &gpu::Target::text), ";");
  sys::Environment variables = {{"CC", "cc"},
                                {"CXX", "c++"},
                                {"AR", "ar"},
                                // A Python's own value points into its installation.
                                {"LDSHARED", "cc -shared"},
                                {"LDCXXSHARED", "c++ -shared"},
                                {"WHEELSMITH_FAMILY", std::string(gpu::name_of(variant.family))},
                                {"WHEELSMITH_MACHINE", variant.machine},
                                {"WHEELSMITH_TARGETS", targets}};
  const std::map<std::string, std::string> values = {
      {"bin", toolchain.folder / "bin"},
      {"sdk", toolchain.folder / "sdk"},
      {"version", toolchain.gpu.version},
      {"targets", targets},
      {"cmake_targets", variant.family == Family::Cuda ? cmake_architectures(variant.targets) : targets},
      {"device_libraries", toolchain.gpu.device_libraries}};
  for (const auto& [name, pattern] : settings["variables"].fields()) {
    if (const std::string value = filled_in(pattern.text(), values); !value.empty()) variables[name] = value;
  }
  if (variant.machine == sys::host_machine()) return variables;
  // pkg-config's own folders describe this machine's libraries.
  if (const fs::path& sysroot = toolchain.compiler.sysroot; sysroot.has_relative_path())
    variables["PKG_CONFIG_LIBDIR"] = sysroot / "usr/lib64/pkgconfig";
  return variables;
}

Strings extension_compiler(const recipe::Variant& variant, const Value& settings) {
  Strings command = settings["extension_compiler"].texts();
  for (const gpu::Target& target : variant.targets) {
    const std::string name = variant.family == Family::Cuda ? target.gencode() : target.text();
    command.push_back(filled_in(settings["target_flag"].text(), {{"target", name}}));
  }
  return command;
}

}  // namespace

GpuToolkit find_gpu_toolkit(const recipe::Variant& variant, const policy::LinuxTag& platform,
                            const Provisioner& provisioner) {
  if (variant.family == Family::Cuda) return find_cuda(variant, platform, provisioner);
  return variant.family == Family::Rocm ? find_rocm(variant, provisioner) : GpuToolkit();
}

Toolchain prepare_toolchain(const recipe::Variant& variant, const policy::LinuxTag& platform,
                            const Provisioner& provisioner) {
  Toolchain toolchain = {.gpu = find_gpu_toolkit(variant, platform, provisioner)};
  GpuToolkit& gpu = toolchain.gpu;
  const store::Cache& cache = provisioner.fetcher().cache;
  const CompilerWanted wanted = {
      .platform = platform, .newest = gpu.newest_compilers, .choice = variant.compiler};
  toolchain.compiler = find_compiler(wanted, provisioner);
  std::optional<Compiler> clang;
  if (variant.compiler.family == recipe::CompilerChoice::Family::Clang &&
      toolchain.compiler.tool.name != "clang")
    clang = find_clang(wanted, provisioner);
  const Tool ccache = find_compiler_cache(variant.family, provisioner);
  if (!gpu.tools.empty())
    gpu.tools.front().contents = cache.fingerprint_of_contents({gpu.root / "bin" / gpu.compiler_name});
  if (clang) toolchain.tools.push_back(clang->tool);
  toolchain.tools.push_back(toolchain.compiler.tool);
  append(toolchain.tools, gpu.tools);

  FolderContents contents;
  // Without these, a step's `pip install` would change the user's own Python, and the build would not see it.
  for (const char* name : {"guards/pip", "guards/pip3"}) {
    contents.scripts[name] =
        "echo 'error: the build environment has no pip; list packages in build.requires' >&2\nexit 1\n";
  }
  const Value settings =
      variant.family == Family::Cpu ? Value() : provisioner.settings(gpu::name_of(variant.family));
  Strings linker_flags = settings["linker_flags"].texts();
  if (!toolchain.compiler.libstdcxx_script.empty()) append(linker_flags, options_that_hide_libstdcxx());
  const std::string clang_flags = host_flags_for_clang(toolchain.compiler, linker_flags);
  if (variant.family != Family::Cpu) {
    add_sdk(gpu, contents);
    add_toolkits_cxx_runtime(gpu, contents);
    toolchain.library_folders.push_back(gpu.libraries);
    append(toolchain.library_folders, gpu.cross_libraries);
    append(toolchain.library_folders, gpu.more_libraries);
  }
  const GpuWrapping wrapping = {
      .toolkit = gpu, .settings = settings, .variant = variant, .compiler_cache = ccache};
  if (variant.family == Family::Cuda) add_nvcc_wrapper(wrapping, contents);
  if (variant.family == Family::Rocm) {
    add_hip_wrappers(wrapping, clang_flags + " -L\"$here/sdk/lib\"", contents);
    contents.files["sdk/wheelsmith/include/hip/hip_common.h"] = default_hip_platform;
  }
  const Strings search_flags = toolkit_search_flags(gpu);
  add_host_compiler(toolchain.compiler, ccache, linker_flags, search_flags, contents);
  if (clang)
    add_clang(*clang, toolchain.compiler, fmt("{} {}", clang_flags, for_the_linker(search_flags)), ccache,
              contents);
  contents.files["cell.cmake"] = shipped("src/toolchain/cell.cmake");
  if (variant.machine != sys::host_machine()) contents.files["cell.cmake"] += "\n" + cross_file(toolchain);
  const OtherToolkits others(variant.family, provisioner);
  others.add_decoys(contents);
  contents.files["cell.cmake"] +=
      fmt("list(APPEND CMAKE_IGNORE_PATH {})\n", as_cmake_arguments(others.folders()));
  // The libraries of clang are for this machine.
  if (clang && variant.machine == sys::host_machine()) toolchain.openmp = openmp_libraries(*clang);
  append(toolchain.openmp, openmp_libraries(toolchain.compiler));
  for (const fs::path& library : toolchain.openmp) {
    contents.links["openmp/lib" / library.filename()] = library;
    // A program that the build runs finds a libgomp on any machine, but not clang's runtime.
    if (library.filename() == "libomp.so") contents.links["runtime/libomp.so"] = library;
    // The compiler's other libraries, such as libatomic, are there too.
    add_unique(toolchain.library_folders, fs::canonical(library).parent_path());
  }
  // AMD's clang has a libgomp.so that is really its libomp, so its folders come after gcc's.
  append(toolchain.library_folders, gpu.clang_libraries);

  const Strings tools = mapped(toolchain.tools, [](const Tool& tool) { return tool.text() + tool.contents; });
  toolchain.folder = cache.ensure_intact("toolchains/" + contents.fingerprint(tools, cache.root()),
                                         [&](const fs::path& folder) { contents.write(folder); });
  toolchain.environment = variables_for(variant, toolchain, settings);
  toolchain.tools.push_back(ccache);
  toolchain.environment[compiler_cache_variable] = ccache.path;
  toolchain.environment.merge(others.variables(toolchain.folder));
  toolchain.users_path = others.path_without_them();
  toolchain.extension_compiler = extension_compiler(variant, settings);
  return toolchain;
}

}  // namespace wheelsmith::toolchain
