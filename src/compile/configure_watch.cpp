#include "compile/configure_watch.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {
namespace {

/// Returns the options of a CMakeCache.txt that are off, and have the GPU in their name or their help. The
/// shortest come first.
Strings switches_that_are_off(std::string_view cache, gpu::Family family) {
  const Strings patterns = family == gpu::Family::Cuda ? Strings{"*CUDA*", "*GPU*"}
                                                       : Strings{"HIP*", "*[_ ]HIP*", "*ROCM*", "*GPU*"};
  Strings names;
  std::string_view help;
  for (const std::string_view line : lines(cache)) {
    const auto [name, value] = split_once(line, ":BOOL=");
    if (contains(words("OFF FALSE NO 0"), upper(value)) &&
        matches_any(patterns, upper(fmt("{} {}", name, help))) &&
        !matches_any({"*EXAMPLE*", "*TEST*", "*STATIC*", "FETCHCONTENT_*"}, upper(name)))
      names.emplace_back(name);
    help = line;
  }
  std::ranges::stable_sort(names, {}, &std::string::size);
  return names;
}

bool has_gpu_sources(const fs::path& tree) {
  std::error_code is_gone;
  for (fs::recursive_directory_iterator entry(tree, is_gone); entry != std::default_sentinel;
       entry.increment(is_gone)) {
    if (entry->path().filename() == "CMakeFiles") entry.disable_recursion_pending();
    if (matches_any({"*.cu", "*.hip"}, entry->path().native())) return true;
  }
  return false;
}

/// Whether the build has rules for no file of the GPU's languages, nor for any other in its compiler.
bool has_no_rule_for_the_gpu(const fs::path& folder, const std::string& compiler_name) {
  if (!sys::is_file(folder / "build.ninja")) return false;
  const std::string rules = sys::read_file(folder / "build.ninja");
  return std::ranges::none_of(
      Strings{".cu.", ".cu ", ".hip", "-x hip", "--offload-arch", "/" + compiler_name},
      [&](const std::string& sign) { return rules.contains(sign); });
}

}  // namespace

ConfigureWatch::ConfigureWatch(CompilerRecord record, const recipe::Variant& variant,
                               const toolchain::Toolchain& toolchain)
    : record_(std::move(record)),
      family_(variant.family),
      compiler_name_(toolchain.gpu.compiler_name),
      sdk_(toolchain.folder / "sdk") {}

bool ConfigureWatch::has_news(bool at_once) {
  const auto now = std::chrono::steady_clock::now();
  if (family_ == gpu::Family::Cpu || uses_the_gpu_ || (now < next_look_ && !at_once)) return false;
  next_look_ = now + std::chrono::seconds(1);
  const fs::path cell = fs::weakly_canonical(record_.folder().parent_path());
  for (const std::string& id : record_.ids()) {
    if (!calls_seen_.insert(id).second) continue;
    const CompilerCall call = record_.call(id);
    // Looking for the toolkit asks its compiler only for its version and its folders.
    if (!call.sources.empty() && (call.compiler() == compiler_name_ || !call.targets.empty()))
      uses_the_gpu_ = true;
    // Each of CMake's probes is a project of its own, somewhere in CMakeFiles.
    fs::path folder = split_once(call.folder, "/CMakeFiles/").first;
    while (folder != cell && folder.has_relative_path() && folders_.insert(folder).second)
      folder = folder.parent_path();
  }
  if (uses_the_gpu_) complaint_.clear();
  if (uses_the_gpu_ || !complaint_.empty()) return false;
  return std::ranges::any_of(folders_, [&](const fs::path& folder) {
    complaint_ = complaint_about(folder);
    return !complaint_.empty();
  });
}

std::string ConfigureWatch::complaint_about(const fs::path& folder) const {
  // Both write their file when they have finished configuring.
  const bool is_meson = sys::is_folder(folder / "meson-private");
  std::string settings;
  try {
    settings = sys::read_file(folder / (is_meson ? "build.ninja" : "CMakeCache.txt"));
  } catch (const Error&) {
    return "";
  }
  const Strings switches = is_meson ? Strings() : switches_that_are_off(settings, family_);
  // A project that has found the toolkit may only call its libraries, or leave its compiler to rules of its
  // own.
  if ((settings.contains(sdk_) || settings.contains("/" + compiler_name_)) &&
      (switches.empty() || !has_no_rule_for_the_gpu(folder, compiler_name_) ||
       !has_gpu_sources(record_.folder().parent_path() / "source")))
    return "";
  return fmt("{} configured the project with no GPU compiler, so the wheel may get no GPU code; {}",
             is_meson ? "Meson" : "CMake",
             switches.empty()
                 ? "set the project's option that turns it on"
                 : fmt("pass -D{}=ON to CMake, if that is the switch among those that are off: {}",
                       switches.front(), abridged(switches, 4)));
}

}  // namespace wheelsmith::compile
