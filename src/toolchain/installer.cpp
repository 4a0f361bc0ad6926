#include "toolchain/installer.hpp"

#include <mutex>
#include <ranges>
#include <set>
#include <unordered_set>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/entry_points.hpp"
#include "pep/record.hpp"
#include "pep/wheel_name.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"
#include "sys/parallel.hpp"
#include "toolchain/package_store.hpp"
#include "wheel/includes.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::toolchain {
namespace {

using File = StoredFiles::File;

/// What to do to the environment.
struct Work {
  bool copy = false;
  bool link = false;
  bool relink = false;
  bool unlink = false;
};

bool is_in_dist_info(const File& file, std::string_view name) {
  const auto [top, rest] = split_once(file.name, "/");
  return top.ends_with(".dist-info") && rest == name;
}

bool is_python_script(const File& file) {
  return matches("*.data/scripts/*", file.name) && sys::File::open(file.path).starts_with("#!python");
}

bool is_shared(const File& file) {
  return (file.size >= mebibyte || wheel::is_header(file.name)) && !is_in_dist_info(file, "RECORD") &&
         !is_python_script(file);
}

/// The kernel takes only a short first line, and splits it at a space.
std::string first_lines_for(const std::string& interpreter) {
  if (interpreter.size() < 125 && words(interpreter).size() == 1) return fmt("#!{}\n", interpreter);
  return fmt("#!/bin/sh\n'''exec' {} \"$0\" \"$@\"\n' '''\n", shell_quote(interpreter));
}

/// One wheel's way into an environment, by the rules of the wheel format.
class Installation {
 public:
  Installation(const Installer& installer, const fs::path& wheel)
      : installer_(&installer),
        name_(wheel.filename()),
        site_(installer.site_packages()),
        stored_(wheel, installer.cache) {}

  void perform(const Work& work, std::unordered_set<std::string>& taken) {
    std::vector<std::pair<File*, fs::path>> placed;
    // Of two members with one name, installers keep the last.
    for (File& file : stored_.files() | std::views::reverse) {
      fs::path destination = destination_of(file.name);
      if (taken.insert(destination).second) placed.emplace_back(&file, std::move(destination));
    }
    // Each thread takes a run of neighbours, since a folder admits one change at a time.
    constexpr size_t run_length = 128;
    sys::parallel_for(round_up(placed.size(), run_length) / run_length, sys::usable_cores(), [&](size_t run) {
      fs::path last_folder;
      for (const auto& [file, destination] :
           placed | std::views::drop(run * run_length) | std::views::take(run_length)) {
        const bool is_linked = is_shared(*file);
        if ((is_linked ? work.link : work.copy) && destination.parent_path() != last_folder)
          sys::make_folder(last_folder = destination.parent_path());
        if (is_linked) {
          share(*file, destination, work);
        } else if (work.copy && is_free(destination)) {
          copy(*file, destination);
        }
      }
    });
    if (work.copy) finish();
    stored_.save_marks();
  }

 private:
  fs::path destination_of(const std::string& member) const {
    if (const std::string hazard = wheel::path_hazard(member); !hazard.empty())
      fail("cannot install {}: {}: {}", name_, member, hazard);
    const auto [top, rest] = split_once(member, "/");
    if (!top.ends_with(".data") || rest.empty()) return site_ / member;
    const auto [kind, path] = split_once(rest, "/");
    if (kind == "purelib" || kind == "platlib") return site_ / path;
    if (kind == "scripts") return installer_->environment / "bin" / path;
    if (kind == "data") return installer_->environment / path;
    if (kind != "headers") fail("cannot install {}: the wheel format has no place for {}", name_, member);
    return installer_->environment / "include/site" / ("python" + installer_->python.version()) /
           pep::WheelName::parse(name_).project() / path;
  }

  static bool is_free(const fs::path& destination) { return !fs::exists(fs::symlink_status(destination)); }

  static void share(File& file, const fs::path& destination, const Work& work) {
    if (work.unlink) StoredFiles::unlink(file, destination);
    if (work.link && (is_free(destination) || (work.relink && !fs::equivalent(file.path, destination))))
      StoredFiles::link(file, destination);
  }

  void copy(const File& file, const fs::path& destination) {
    if (is_python_script(file)) {
      write_script(destination, split_once(sys::read_file(file.path), "\n").second);
    } else {
      fs::copy_file(file.path, destination);
    }
  }

  void write_script(const fs::path& destination, std::string_view code) {
    sys::write_file(destination, first_lines_for(installer_->interpreter) + std::string(code));
    fs::permissions(destination, static_cast<fs::perms>(0755));
    const std::scoped_lock lock(mutex_);
    scripts_.insert(destination.lexically_relative(site_));
  }

  void write_commands(const File& entry_points) {
    for (const pep::Command& command : pep::commands_in(sys::read_file(entry_points.path))) {
      if (command.name.contains('/') || command.function.empty())
        fail("cannot install {}: its command '{}' has a path for a name, or no function", name_,
             command.name);
      if (const fs::path script = installer_->environment / "bin" / command.name; is_free(script))
        write_script(script,
                     fmt("import sys\nfrom {} import {}\nif __name__ == '__main__':\n    sys.exit({}())\n",
                         command.module, split_once(command.function, ".").first, command.function));
    }
  }

  /// Packages find their own programs and data through RECORD, so it has to say where they went.
  void write_record(const File& record) const {
    std::vector<pep::RecordRow> rows = pep::parse_record(sys::read_file(record.path));
    for (pep::RecordRow& row : rows) {
      if (matches("*.data/*/*", row.path)) row.path = destination_of(row.path).lexically_relative(site_);
    }
    std::erase_if(rows, [&](const pep::RecordRow& row) { return scripts_.contains(row.path); });
    for (const std::string& script : scripts_) rows.push_back({.path = script});
    sys::write_file(site_ / record.name, pep::format_record(rows));
  }

  void finish() {
    for (const File& file : stored_.files()) {
      if (is_in_dist_info(file, "entry_points.txt")) write_commands(file);
    }
    for (const File& file : stored_.files()) {
      if (is_in_dist_info(file, "RECORD")) write_record(file);
    }
  }

  const Installer* installer_;
  std::string name_;
  fs::path site_;
  StoredFiles stored_;
  std::mutex mutex_;
  std::set<std::string> scripts_;
};

void perform(const Installer& installer, const Paths& wheels, const Work& work) {
  // Unpacking is the slow part, and needs no order.
  if (work.copy)
    sys::parallel_for(wheels.size(), sys::usable_cores(),
                      [&](size_t i) { StoredFiles(wheels[i], installer.cache); });
  std::unordered_set<std::string> taken;
  for (const fs::path& wheel : wheels) Installation(installer, wheel).perform(work, taken);
}

}  // namespace

void Installer::install(const Paths& wheels) const { perform(*this, wheels, {.copy = true, .link = true}); }
void Installer::copy(const Paths& wheels) const { perform(*this, wheels, {.copy = true}); }
void Installer::link(const Paths& wheels) const { perform(*this, wheels, {.link = true, .relink = true}); }
void Installer::unlink(const Paths& wheels) const { perform(*this, wheels, {.unlink = true}); }

}  // namespace wheelsmith::toolchain
