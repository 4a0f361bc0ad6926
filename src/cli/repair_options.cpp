#include "cli/repair_options.hpp"

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/wheel_arguments.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"
#include "toolchain/gpu_toolkit.hpp"

namespace wheelsmith::cli {
namespace {

using Tagging = repair::Request::Tagging;

int compression_level(const std::string& text) {
  if (text.empty() || text == "-1") return sys::adaptive_compression;
  if (text.size() != 1 || !is_digit(text[0])) fail("the compression level is '{}', not one of -1 to 9", text);
  return text[0] - '0';
}

Strings folders_in(std::string_view list) { return mapped(sys::split_paths(list), &fs::path::native); }

std::pair<std::string, std::string> assignment(const std::string& text, std::string_view option,
                                               std::string_view form) {
  const auto [name, value] = split_once(text, "=");
  if (name.empty() || value.empty()) fail("{} {}: write it as {}", option, text, form);
  return {std::string(name), std::string(value)};
}

void honour_rocm_path(repair::Request& request, const policy::Config& config) {
  const std::string root = sys::variable("ROCM_PATH");
  if (root.empty() || !request.sysroot.empty()) return;
  const toolchain::GpuToolkit rocm =
      toolchain::describe_rocm(sys::normal(root), config.toml("toolchains.toml")["rocm"]);
  request.toolkit_folders = {rocm.libraries};
  append(request.toolkit_folders, rocm.more_libraries);
  request.compiler_folders = rocm.clang_libraries;
  request.rocm_release = toolchain::series_of(rocm.version);
}

}  // namespace

void RepairOptions::declare(CLI::App& parser) {
  add_text(parser, "-w,--wheel-dir", "DIR", output_folder_, "Where repaired wheels go (default: wheelhouse)");
  add_text(parser, "--plat", "TAG", platform_,
           "The platform that the wheel must reach (default: $AUDITWHEEL_PLAT, else auto)");
  parser.add_flag("--only-plat", only_platform_, "Do not add a more portable tag than --plat");
  parser.add_flag("--no-update-tags", keep_tags_, "Leave the wheel's tags as they are");
  add_list(parser, "--exclude", "GLOB", more_.exclude, "A library to leave to the user's machine");
  add_any_text(parser, "-L,--lib-sdir", "SUFFIX", folder_suffix_,
               "Libraries go into the project's name plus this (default: .libs)");
  parser.add_flag("--strip", more_.strip, "Remove symbol tables and debug information");
  add_text(parser, "-z,--zip-compression-level", "N", compression_,
           "Compress every member at this level, 0 to 9 (default: $AUDITWHEEL_ZIP_COMPRESSION_LEVEL)");
  add_any_text(parser, "--ldpaths", "DIR:DIR", default_folders_,
               "Search these, not LD_LIBRARY_PATH and the system's folders");
  parser.add_flag("--disable-isa-ext-check", skip_cpu_level_, "Accept binaries that need x86-64-v2 or later");
  parser.add_flag("--allow-pure-python-wheel", allow_pure_, "Copy a pure wheel as it is, instead of failing");
  add_text(parser, "--patcher", "NAME", patcher_, "Ignored: wheelsmith edits ELF files itself");

  parser.add_flag("--dry-run", dry_run_, "Print each change with its reason, and write nothing");
  recipe_.declare_optional(parser, "Take the targets and [repair] settings from this recipe");
  add_list(parser, "--arch", "ARCH", recipe_.selection.archs, "GPU targets to bundle the vendors' data for");
  add_list(parser, "--runtime", "NAME=MODE", runtimes_,
           "cuda, rocm or one runtime such as cudnn: bundled, dependency or host");
  add_text(parser, "--toolkit", "VERSION", toolkit_,
           "The toolkit whose wheels to depend on, if library names do not identify it");
  add_list(parser, "--require", "REQUIREMENT", more_.requirements,
           "Add this Requires-Dist, such as an exact pin on a vendor's wheel");
  add_text(parser, "--sysroot", "DIR", sysroot_, "Take libraries from this root, not from this machine");
  add_list(parser, "--plug-in", "GLOB", more_.plug_ins, "Also bundle this library, which is opened by name");
  add_list(parser, "--data", "FROM=INTO", data_, "Copy a file or folder to this path in the wheel");
  add_list(parser, "--bundle-host", "GLOB", more_.bundle_host,
           "Bundle this library even though systems provide it");
  add_list(parser, "--keep-name", "GLOB", more_.keep_names, "Bundle this library without a hash in its name");
  add_list(parser, "--keep-rpath", "GLOB", more_.keep_rpath,
           "Keep this search path entry although it leads elsewhere");
  parser.add_flag("--clear-execstack", more_.clear_executable_stack, "Mark every stack as not executable");
  parser.add_flag("--hide-libstdcxx", more_.hide_libstdcxx,
                  "Hide the symbols of a statically linked libstdc++");
  parser.add_flag("--fold-copies", more_.fold_copies, "Keep one file of libf.so, libf.so.1 and libf.so.1.2");
  parser.add_flag("--edit-vendor-libraries", more_.edit_vendor_libraries,
                  "Rename and edit NVIDIA's libraries like any others");
  add_list(parser, "--allow-undefined", "GLOB", more_.allow_undefined,
           "A symbol that something else will have loaded");
  parser.add_flag("--drop-local-version", drop_local_version_, "Turn 1.0+cu130 into 1.0, as PyPI demands");
}

repair::Request RepairOptions::recorded_settings(const fs::path& wheel, const Context& context) const {
  repair::Request request;
  if (const auto planner = planner_for(recipe_, context)) {
    const recipe::Output output = output_for(wheel, *planner);
    const recipe::Cell& cell = output.cell();
    request = {{cell.repair}};
    // Without a tree of the sources, the current folder stands for it.
    if (const fs::path& tree = cell.sources.front().path; sys::is_folder(tree)) {
      request.start_paths_from(tree);
      append(request.library_paths, cell.repair.library_paths);
    }
    request.targets = output.variant.targets;
    request.toolkit = cell.variant.toolkit;
  } else if (recipe_.selection.archs.empty()) {
    const store::Manifest manifest = store::read_manifest(wheel);
    request.targets = context.policy.gpus.parse_targets(manifest.targets());
    request.toolkit = manifest.cell.toolkit;
  } else {
    for (const policy::Arch& arch : context.policy.gpus.parse_archs(recipe_.selection.archs))
      append(request.targets, arch.targets);
  }
  return request;
}

void RepairOptions::apply_auditwheel_options(repair::Request& request) const {
  request.output_folder = output_folder_;
  if (!platform_.empty() && platform_ != "auto") {
    request.platform = platform_;
    request.tagging = only_platform_ ? Tagging::OnlyPlatform : Tagging::AlsoPlatform;
  }
  if (folder_suffix_) {
    request.folder.clear();
    request.folder_suffix = *folder_suffix_;
  }
  append(request.library_paths, folders_in(sys::variable("AUDITWHEEL_LD_LIBRARY_PATH")));
  if (!default_folders_ && sysroot_.empty())
    append(request.library_paths, folders_in(sys::variable("LD_LIBRARY_PATH")));
  request.default_folders = default_folders_.transform(folders_in);
  append(request.exclude, more_.exclude);
  request.strip = request.strip || more_.strip;
  request.keep_tags = keep_tags_;
  request.compression = compression_level(compression_);
  request.check_cpu_level = !skip_cpu_level_;
  request.allow_pure = allow_pure_;
}

void RepairOptions::apply_own_options(repair::Request& request, const Context& context) const {
  Value modes = Value::table({});
  for (const std::string& text : split_commas(runtimes_)) {
    const auto [name, mode] = assignment(text, "--runtime", "NAME=MODE, such as cuda=dependency");
    modes.set(lower(name), Value(mode).placed({.file = "--runtime"}));
  }
  request.choose_runtimes(modes, context.policy.vendors);
  for (const std::string& text : data_) {
    const auto [from, into] = assignment(text, "--data", "FROM=INTO, such as build/kernels=frame/kernels");
    request.data.push_back({.from = sys::normal(from), .into = into});
  }
  for (const std::string& text : more_.requirements) {
    if (pep::valid_requirements({text}).empty() || text.contains('\n'))
      fail("--require {}: this is not a requirement", text);
  }

  if (!toolkit_.empty()) request.toolkit = toolkit_version(toolkit_);
  if (drop_local_version_) request.local_version = "";
  append(request.requirements, more_.requirements);
  append(request.plug_ins, more_.plug_ins);
  append(request.bundle_host, more_.bundle_host);
  append(request.keep_names, more_.keep_names);
  append(request.keep_rpath, more_.keep_rpath);
  request.clear_executable_stack = request.clear_executable_stack || more_.clear_executable_stack;
  request.hide_libstdcxx = request.hide_libstdcxx || more_.hide_libstdcxx;
  request.fold_copies = request.fold_copies || more_.fold_copies;
  request.edit_vendor_libraries = request.edit_vendor_libraries || more_.edit_vendor_libraries;
  append(request.allow_undefined, more_.allow_undefined);
  request.sysroot = sysroot_;
  request.dry_run = dry_run_;
}

repair::Request RepairOptions::request_for(const fs::path& wheel, const Context& context) const {
  repair::Request request = recorded_settings(wheel, context);
  request.wheel = wheel;
  request.timestamp = source_date_epoch();
  apply_auditwheel_options(request);
  apply_own_options(request, context);
  honour_rocm_path(request, context.policy.config);
  return request;
}

}  // namespace wheelsmith::cli
