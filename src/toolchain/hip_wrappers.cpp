#include "toolchain/hip_wrappers.hpp"

#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::toolchain {
namespace {

/// A program must find the runtime if the build runs it. A library gets its search path from repair.
constexpr std::string_view rpath_for_programs = R"(case " $* " in
  *" -shared "* | *" -c "*) ;;
  *) set -- -Xlinker -rpath -Xlinker "$here/sdk/lib" "$@" ;;
esac
)";

/// clang's own name for a compilation unit is a hash of its absolute path and its options.
constexpr std::string_view named_unit = R"sh([ "$is_compile" != yes ] || set -- -cuid="$(unit_name "$@")" "$@"
)sh";

/// clang would ask the machine's driver what "native" is.
std::string native_as_targets(const Strings& targets) {
  return fmt(R"(for argument do
  shift
  [ "$argument" != --offload-arch=native ] || argument={}
  set -- "$@" "$argument"
done
)",
             shell_quote("--offload-arch=" + join(targets, ",")));
}

/// Only for HIP sources, and for the link of relocatable device code. With -fopenmp, a target would make
/// clang offload plain C++ too.
std::string default_targets(const gpu::Targets& targets) {
  const Strings flags =
      mapped(targets, [](const gpu::Target& target) { return "--offload-arch=" + target.text(); });
  return fmt(R"(case " $* " in
  *" --offload-arch="* | *" --cuda-gpu-arch="*) ;;
  *" -x hip "* | *" -xhip "* | *".hip "*) set -- {0} "$@" ;;
  *" -c "* | *" -S "* | *" -E "* | *".cpp "* | *".cc "* | *".cxx "* | *".c "*) ;;
  *" -fgpu-rdc "*) set -- {0} "$@" ;;
esac
)",
             shell_line(flags));
}

/// Makes a program of bin/ appear in each of the SDK's folders of programs.
void put_in_sdk(const std::string& name, const GpuWrapping& wrapping, FolderContents& contents) {
  Strings folders = wrapping.settings["clang_folders"].texts();
  add_unique(folders, "bin");
  for (const std::string& folder : folders) {
    const fs::path path = fs::path("sdk") / folder / name;
    contents.open_up(path);
    contents.scripts[path] = contents.scripts.at("bin/" + name);
  }
}

}  // namespace

void add_hip_wrappers(const GpuWrapping& wrapping, const std::string& host_flags, FolderContents& contents) {
  const GpuToolkit& rocm = wrapping.toolkit;
  Strings flags = wrapping.settings["flags"].texts();
  if (!rocm.device_libraries.empty())
    flags.push_back("--rocm-device-lib-path=" + rocm.device_libraries.native());
  const Strings targets = mapped(wrapping.variant.targets, &gpu::Target::text);
  // CMake asks clang where ROCm is, and must be led to these wrappers.
  const auto add = [&](const std::string& name, const std::string& first_lines, const fs::path& program) {
    add_compiler_wrapper({.names = {name},
                          .start = fmt("{}{}{}{}{}", wrapper_start(), first_lines, native_as_targets(targets),
                                       rpath_for_programs, named_unit),
                          .program = program,
                          .flags = fmt("--rocm-path=\"$here/sdk\" {} {}", shell_line(flags), host_flags)},
                         wrapping.compiler_cache, contents);
  };

  // AMD's hipcc finds clang through these variables, and must not be led back to a wrapper.
  add("hipcc",
      fmt("export {}\n", shell_line({"ROCM_PATH=" + rocm.root.native(), "HIP_PATH=" + rocm.root.native(),
                                     "HCC_AMDGPU_TARGET=" + join(targets, ",")})) +
          (rocm.clang_folder.empty()
               ? "unset HIP_CLANG_PATH\n"
               : fmt("export HIP_CLANG_PATH={}\n", shell_quote(rocm.clang_folder.native()))),
      rocm.compiler.front());

  for (const auto& [name, driver] : wrapping.settings["clang_names"].fields()) {
    if (rocm.clang_folder.empty()) break;
    add(name, default_targets(wrapping.variant.targets), rocm.clang_folder / driver.text());
    put_in_sdk(name, wrapping, contents);
    // A build that asks PATH for plain clang does not mean ROCm's.
    if (name == driver.text()) contents.scripts.erase("bin/" + name);
  }
  for (const std::string& name : wrapping.settings["gpu_listers"].texts()) {
    contents.scripts["bin/" + name] = fmt("printf '%s\\n' {}\n", shell_line(targets));
    put_in_sdk(name, wrapping, contents);
  }
  for (const std::string& name : wrapping.settings["on_path"].texts()) {
    if (sys::is_file(rocm.root / "bin" / name)) contents.links["bin/" + name] = rocm.root / "bin" / name;
  }
}

}  // namespace wheelsmith::toolchain
