#include "repair/host_libraries.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::repair {
namespace {

using Libc = policy::LinuxTag::Libc;

bool starts_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

Strings real_folders(const Strings& folders) {
  return mapped(folders, [](const std::string& folder) {
    return (sys::is_folder(folder) ? fs::canonical(folder) : sys::normal(folder)).string();
  });
}

}  // namespace

HostLibraries::HostLibraries(const RepairContext& context, LibraryFiles& files)
    : context_(&context),
      files_(&files),
      root_("/"),
      library_path_(real_folders(context.request.library_paths)) {
  if (const fs::path& sysroot = context.request.sysroot; !sysroot.empty()) {
    if (!sys::is_folder(sysroot)) fail("the sysroot {} is no folder", sysroot);
    root_ = fs::canonical(sysroot);
  }
  append(named_by_user_, library_path_);
  append(named_by_user_, real_folders(context.request.default_folders.value_or(Strings())));
}

fs::path HostLibraries::locate(const fs::path& path) const {
  const bool as_it_is =
      path.is_relative() || starts_in(path, root_) ||
      std::ranges::any_of(named_by_user_, [&](const fs::path& folder) { return starts_in(path, folder); });
  return as_it_is ? sys::normal(".") / path : root_ / path.relative_path();
}

/// As the target machine would: in a sysroot, an absolute link starts from its top.
fs::path HostLibraries::follow_links(const fs::path& path) const {
  const fs::path top = starts_in(path, root_) ? root_ : "/";
  std::deque<fs::path> steps(std::ranges::mismatch(top, path).in2, path.end());
  fs::path reached = top;
  for (int links_left = 40; !steps.empty() && links_left > 0;) {
    const fs::path step = std::move(steps.front());
    steps.pop_front();
    if (step == ".." && reached != top) reached = reached.parent_path();
    if (step == ".." || step == "." || step.empty()) continue;
    std::error_code is_no_link;
    const fs::path target = fs::read_symlink(reached / step, is_no_link);
    if (is_no_link) {
      reached /= step;
      continue;
    }
    const fs::path onward = target.relative_path();
    steps.insert(steps.begin(), onward.begin(), onward.end());
    if (target.is_absolute()) reached = top;
    --links_left;
  }
  return reached;
}

const LibraryFile& HostLibraries::open_usable(const fs::path& real_path) {
  if (!by_path_.contains(real_path)) by_path_.emplace(real_path, &files_->open(real_path));
  const LibraryFile& file = *by_path_.at(real_path);
  const Libc libc = context_->policy.platforms.libc_of(file.elf());
  if (libc != Libc::Any && libc != context_->libc())
    fail("it is for {}", libc == Libc::Musl ? "musl, and the wheel for glibc"
                                            : "glibc, and the wheel or a file in it for musl");
  if (file.elf().identity != context_->view.machine->identity)
    fail("it is not for {}", context_->view.machine->name);
  return file;
}

std::optional<elf::Object> HostLibraries::open(const std::string& path) {
  const fs::path located = locate(path);
  const fs::path real = follow_links(located);
  const fs::path found = follow_links(located.parent_path()) / located.filename();
  if (!sys::is_file(real) || contains(context_->request.stray_libraries, found)) return std::nullopt;
  try {
    const LibraryFile& file = open_usable(real);
    opened_[&file.elf()] = &file;
    // $ORIGIN is the folder in which the name was found, even if that name is a link to elsewhere.
    return elf::Object{.path = found, .elf = &file.elf()};
  } catch (const Error& error) {
    add_unique(passed_over_, fmt("{}: {}", located, error.what()));
    return std::nullopt;
  }
}

void HostLibraries::read_loader_configuration(const fs::path& file, int depth, Strings& folders) const {
  constexpr int deepest_include = 8;
  if (depth > deepest_include || !sys::is_file(follow_links(file))) return;
  const std::string text = sys::read_file(follow_links(file));
  for (const std::string_view line : lines(text)) {
    const Strings parts = words(split_once(line, "#").first);
    if (parts.size() == 1 && parts[0].starts_with('/')) append(folders, split(parts[0], ':'));
    if (parts.size() != 2 || parts[0] != "include") continue;
    const fs::path pattern = locate(file.parent_path() / parts[1]);
    for (const fs::path& included : sys::list_folder(pattern.parent_path(), pattern.filename().native()))
      read_loader_configuration(included, depth + 1, folders);
  }
}

Strings HostLibraries::default_folders() const {
  if (context_->request.default_folders) return real_folders(*context_->request.default_folders);
  Strings listed;
  const char* configuration = context_->libc() == Libc::Musl ? "ld-musl-*.path" : "ld.so.conf";
  for (const fs::path& file : sys::list_folder(root_ / "etc", configuration))
    read_loader_configuration(file, 0, listed);
  for (const fs::path& base : Paths{"/", "/usr", "/usr/local"}) {
    for (const std::string& name : Strings{"lib/" + context_->view.machine->multiarch, "lib64", "lib"})
      listed.push_back(base / name);
  }
  append(listed, context_->request.compiler_folders);
  listed.insert(listed.begin(), context_->request.toolkit_folders.begin(),
                context_->request.toolkit_folders.end());
  Strings folders;
  for (const fs::path folder : listed) {
    if (const fs::path real = follow_links(root_ / folder.relative_path()); sys::is_folder(real))
      add_unique(folders, real);
  }
  return folders;
}

}  // namespace wheelsmith::repair
