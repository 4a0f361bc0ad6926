#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "elf/loader.hpp"
#include "policy/platforms.hpp"
#include "sys/file.hpp"

namespace wheelsmith::repair {

/// The libraries outside the wheel. Each is opened once, so it cannot change between planning and packing.
class HostLibraries {
 public:
  struct Library {
    sys::File file;
    elf::Summary elf;
  };

  /// For elf::Search. Passes over link-time stubs, and files that are not sound ELF libraries.
  std::optional<elf::Object> open(const std::string& path);
  const Library& library(const elf::Object& object) const;
  /// The files that were passed over, each with the reason.
  const Strings& passed_over() const { return passed_over_; }

 private:
  std::map<fs::path, std::unique_ptr<Library>> by_real_path_;
  Strings passed_over_;
};

/// The folders of ld.so.conf, then the usual ones.
Strings system_library_folders(const policy::Machine& machine);

}  // namespace wheelsmith::repair
