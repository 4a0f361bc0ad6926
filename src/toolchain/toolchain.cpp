#include "toolchain/toolchain.hpp"

#include "base/error.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::toolchain {
namespace {

using gpu::Family;

std::string quoted(const Strings& words) { return join(mapped(words, shell_quote), " "); }

/// The contents of a toolchain's folder. In a script, $here is that folder.
struct Contents {
  std::map<std::string, std::string> scripts;
  std::map<std::string, std::string> files;
  std::map<std::string, fs::path> links;

  void add_script(const Strings& names, const std::string& command) {
    for (const std::string& name : names) scripts["bin/" + name] = fmt("exec {} \"$@\"\n", command);
  }

  std::string fingerprint(const std::vector<Tool>& tools) const {
    Strings parts = mapped(tools, &Tool::text);
    for (const auto& [name, text] : scripts) append(parts, Strings{name, text});
    for (const auto& [name, text] : files) append(parts, Strings{name, text});
    for (const auto& [name, target] : links) append(parts, Strings{name, target});
    return sys::fingerprint(parts);
  }

  void write(const fs::path& folder) const {
    for (const auto& [name, text] : files) sys::write_file(folder / name, text);
    for (const auto& [name, text] : scripts) {
      sys::write_file(folder / name, fmt("#!/bin/sh\nhere={}\n{}", shell_quote(folder.native()), text));
      fs::permissions(folder / name, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                      fs::perm_options::add);
    }
    for (const auto& [name, target] : links) {
      sys::make_folder((folder / name).parent_path());
      fs::create_symlink(target, folder / name);
    }
  }
};

constexpr std::string_view hide_libstdcxx = "--exclude-libs=libstdc++.a";

void add_host_compiler(const Compiler& compiler, const std::string& ccache, Contents& contents) {
  std::string flags;
  std::string specs = compiler.specs;
  if (compiler.needs_static_libstdcxx) {
    // Unlike -static-libstdc++, a linker script also catches a build that passes -lstdc++ itself.
    contents.files["lib/libstdc++.so"] = "INPUT(-l:libstdc++.a)\n";
    flags += " -L\"$here/lib\"";
    // gcc takes a -Wl option for something to link, which breaks `gcc -v`.
    if (compiler.tool.name == "gcc") specs += fmt("\n*link:\n+ {}\n", hide_libstdcxx);
    if (compiler.tool.name != "gcc") flags += fmt(" -Qunused-arguments -Wl,{}", hide_libstdcxx);
  }
  if (!specs.empty()) {
    contents.files["specs"] = replace_all(specs, "\n\n\n*link:\n+", "\n\n*link:\n+");
    flags += " -specs=\"$here/specs\"";
  }
  contents.add_script({"cc", "gcc"}, quoted({ccache, compiler.c_compiler}) + flags);
  contents.add_script({"c++", "g++"}, quoted({ccache, compiler.tool.path}) + flags);
  if (compiler.binutils_prefix.empty()) return;
  for (const char* name : {"ar", "as", "ld", "nm", "objcopy", "objdump", "ranlib", "readelf", "strip"}) {
    if (const std::string tool = compiler.binutils_prefix + name; sys::is_file(tool))
      contents.links[fmt("bin/{}", name)] = tool;
  }
}

void add_gpu_compiler(const GpuToolkit& gpu, const Compiler& compiler, const std::string& ccache,
                      Contents& contents) {
  Strings command = {ccache};
  append(command, gpu.compiler);
  append(command, gpu.compile_flags);
  std::string flags = " -L\"$here/sdk/lib\"";
  if (gpu.needs_host_flags) {
    append(command, Strings{"-Qunused-arguments", "--gcc-install-dir=" + compiler.gcc_folder.string()});
    if (!compiler.sysroot.empty()) command.push_back("--sysroot=" + compiler.sysroot.string());
    if (compiler.needs_static_libstdcxx) flags = fmt(" -L\"$here/lib\"{} -Wl,{}", flags, hide_libstdcxx);
  }
  contents.add_script({gpu.compiler_name}, quoted(command) + flags);
}

/// One layout, whether the toolkit is the user's, in pieces, or partly for another machine.
void add_sdk(const GpuToolkit& gpu, Contents& contents) {
  if (!gpu.root.empty()) {
    for (const fs::path& entry : sys::list_folder(gpu.root)) contents.links["sdk" / entry.filename()] = entry;
    for (const char* replaced : {"sdk/bin", "sdk/lib", "sdk/lib64", "sdk/targets"})
      contents.links.erase(replaced);
    for (const fs::path& program : sys::list_folder(gpu.root / "bin"))
      contents.links["sdk/bin" / program.filename()] = program;
  }
  contents.links["sdk/bin/" + gpu.compiler_name] = "../../bin/" + gpu.compiler_name;
  contents.links["sdk/include"] = gpu.headers;
  contents.links["sdk/lib64"] = "lib";
  for (const fs::path& file : sys::list_folder(gpu.libraries)) {
    // The C++ runtime beside a toolkit must not be the one that gets linked.
    if (!file.filename().native().starts_with("libstdc++") &&
        !file.filename().native().starts_with("libgcc")) {
      contents.links["sdk/lib" / file.filename()] = file;
    }
  }
  // Wheels hold no links, so theirs lack the names without a version that -l looks for.
  for (const fs::path& file : sys::list_folder(gpu.libraries, "libcu*.so.*")) {
    contents.links.try_emplace(fmt("sdk/lib/{}.so", split_once(file.filename().native(), ".so.").first),
                               file);
  }
}

/// "80-real;120" as CMake wants it: a plain number means PTX as well.
std::string cmake_architectures(const gpu::Targets& targets) {
  return join(mapped(targets,
                     [](const gpu::Target& target) {
                       return target.name.substr(3) + (target.with_ptx ? "" : "-real");
                     }),
              ";");
}

sys::Environment variables_for(const recipe::Variant& variant, const fs::path& folder) {
  const std::string targets = join(mapped(variant.targets, &gpu::Target::text), ";");
  const fs::path sdk = folder / "sdk";
  sys::Environment variables = {{"CC", "cc"},
                                {"CXX", "c++"},
                                {"AR", "ar"},
                                // A Python's own value points into its installation.
                                {"LDSHARED", "cc -shared"},
                                {"LDCXXSHARED", "c++ -shared"},
                                {"WHEELSMITH_FAMILY", std::string(gpu::name_of(variant.family))},
                                {"WHEELSMITH_MACHINE", variant.machine},
                                {"WHEELSMITH_TARGETS", targets}};
  if (variant.family == Family::Cuda) {
    variables.insert({{"CUDA_HOME", sdk},
                      {"CUDA_PATH", sdk},
                      {"CUDACXX", folder / "bin/nvcc"},
                      {"CUDAHOSTCXX", folder / "bin/c++"},
                      {"CUDAARCHS", cmake_architectures(variant.targets)}});
  } else if (variant.family == Family::Rocm) {
    variables.insert({{"ROCM_PATH", sdk},
                      {"ROCM_HOME", sdk},
                      {"HIP_PATH", sdk},
                      {"HIP_PLATFORM", "amd"},
                      {"GPU_TARGETS", targets}});
  }
  if (variant.machine != sys::host_machine()) variables["CMAKE_TOOLCHAIN_FILE"] = folder / "cross.cmake";
  return variables;
}

Tool compiler_cache(const Provider& provider) {
  const std::string name = sys::variable("WHEELSMITH_COMPILER_CACHE");
  if (name.empty() || name == "ccache") return provider.program("ccache");
  if (name != "sccache") fail("WHEELSMITH_COMPILER_CACHE is '{}', not ccache or sccache", name);
  Tool sccache = provider.program(name);
  // From here its server gets the user's credentials for the shared store, which no build step should see.
  const sys::Outcome started = sys::run({.words = {sccache.path, "--start-server"}});
  if (!started.ok() && !started.output.contains("in use"))
    fail("cannot start sccache:\n{}", last_lines(started.output, 5));
  return sccache;
}

}  // namespace

GpuToolkit find_gpu_toolkit(const recipe::Variant& variant, const policy::LinuxTag& platform,
                            const Provider& provider) {
  if (variant.family == Family::Cuda) return find_cuda(variant, platform, provider);
  return variant.family == Family::Rocm ? find_rocm(variant, provider) : GpuToolkit();
}

Toolchain prepare_toolchain(const recipe::Variant& variant, const policy::LinuxTag& platform,
                            const Provider& provider) {
  Toolchain toolchain = {.gpu = find_gpu_toolkit(variant, platform, provider)};
  const GpuToolkit& gpu = toolchain.gpu;
  toolchain.compiler = find_compiler({.platform = platform, .newest_gcc = gpu.newest_gcc}, provider);
  const Tool ccache = compiler_cache(provider);
  toolchain.tools = {toolchain.compiler.tool};
  append(toolchain.tools, gpu.tools);
  toolchain.tools.push_back(ccache);

  Contents contents;
  // Without these, a step's `pip install` would change the user's own Python, and the build would not see it.
  for (const char* name : {"guards/pip", "guards/pip3"}) {
    contents.scripts[name] =
        "echo 'error: the build environment has no pip; list packages in build.requires' >&2\nexit 1\n";
  }
  add_host_compiler(toolchain.compiler, ccache.path, contents);
  if (variant.family != Family::Cpu) {
    add_gpu_compiler(gpu, toolchain.compiler, ccache.path, contents);
    add_sdk(gpu, contents);
    toolchain.library_folders.push_back(gpu.libraries);
  }
  if (variant.machine != sys::host_machine()) {
    contents.files["cross.cmake"] = shipped("src/toolchain/cross.cmake");
  }
  // libgomp and the like, which come with the compiler.
  const fs::path openmp = trim(probe({toolchain.compiler.tool.path, "-print-file-name=libgomp.so"}).output);
  if (sys::is_file(openmp)) toolchain.library_folders.push_back(fs::canonical(openmp).parent_path());

  toolchain.folder = provider.supply().cache.ensure("toolchains/" + contents.fingerprint(toolchain.tools),
                                                    [&](const fs::path& folder) { contents.write(folder); });
  toolchain.environment = variables_for(variant, toolchain.folder);
  return toolchain;
}

}  // namespace wheelsmith::toolchain
