#pragma once

#include <map>

#include "elf/loader.hpp"
#include "repair/context.hpp"
#include "repair/library_files.hpp"

namespace wheelsmith::repair {

/// The libraries outside the wheel that one repair can draw on: this machine's, or a sysroot's.
class HostLibraries {
 public:
  HostLibraries(const RepairContext& context, LibraryFiles& files);

  /// For elf::Search. With a sysroot, an absolute path means the one in there, unless the user named its
  /// folder.
  std::optional<elf::Object> open(const std::string& path);
  const LibraryFile& file_of(const elf::Object& object) const { return *opened_.at(object.elf); }
  /// The files that would not do, each with the reason.
  const Strings& passed_over() const { return passed_over_; }

  /// The folders that are searched first, and last.
  const Strings& library_path() const { return library_path_; }
  Strings default_folders() const;

 private:
  fs::path locate(const fs::path& path) const;
  fs::path follow_links(const fs::path& path) const;
  void read_loader_configuration(const fs::path& file, int depth, Strings& folders) const;
  const LibraryFile& open_usable(const fs::path& real_path);

  const RepairContext* context_;
  LibraryFiles* files_;
  fs::path root_;
  Strings library_path_;
  Paths named_by_user_;
  std::map<const elf::Summary*, const LibraryFile*> opened_;
  /// One repair sees one state of each file.
  std::map<fs::path, const LibraryFile*> by_path_;
  Strings passed_over_;
};

}  // namespace wheelsmith::repair
