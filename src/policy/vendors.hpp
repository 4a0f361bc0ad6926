#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "policy/config.hpp"

namespace wheelsmith::policy {

/// A library, or a group of them, that needs more than following DT_NEEDED.
struct Runtime {
  /// Libraries that one library opens by name. All are globs.
  struct Parts {
    std::string of;
    Strings required;
    Strings optional;
  };

  std::string name;
  Strings libraries;
  bool keep_names = false;
  std::vector<Parts> parts;
  /// The library in which a runtime spells out every GPU target that it can drive.
  std::string names_targets_in;
};

/// What the files in configs/vendors/ say about other people's libraries.
class Vendors {
 public:
  explicit Vendors(const Config& config);

  // All of these see through the hash in a bundled library's name.
  /// Part of a GPU driver, which must match the machine's kernel and so can never be bundled.
  bool is_driver(std::string_view library) const;
  /// Libraries that an extension must not link, since the interpreter supplies their symbols.
  bool is_interpreter(std::string_view library) const;
  bool is_cxx_runtime(std::string_view library) const;
  /// Opened by glibc itself, to look up users or convert text. Takes a whole path.
  bool is_libc_plugin(std::string_view path) const;
  /// Null for a library of no known runtime.
  const Runtime* runtime_of(std::string_view library) const;

  const std::vector<Runtime>& runtimes() const { return runtimes_; }

 private:
  std::map<std::string, Strings> roles_;
  std::vector<Runtime> runtimes_;

  bool has_role(const std::string& role, std::string_view library) const;
};

/// "libf.so.1" and a digest give "libf-1a2b3c4d.so.1", which no other wheel's different copy can be mistaken
/// for.
std::string private_name(std::string_view library, std::string_view sha256);
/// The file name without its folder and without such hashes.
std::string public_name(std::string_view library);

}  // namespace wheelsmith::policy
