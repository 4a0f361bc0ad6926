#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/value.hpp"
#include "elf/loader.hpp"

namespace wheelsmith::policy {

struct Machine {
  std::string name;  ///< As in a platform tag.
  elf::Identity identity;
  std::uint64_t page_size = 0;  ///< The largest that its kernels use.
  std::string multiarch;        ///< "x86_64-linux-gnu"
};

/// {2, 28}: the version of glibc or musl in a tag.
using LibcVersion = std::vector<std::uint64_t>;

struct LinuxTag {
  enum class Libc : std::uint8_t { Any, Gnu, Musl };

  Libc libc = Libc::Any;  ///< Any is "linux_x86_64", which promises nothing.
  LibcVersion version;
  std::string machine;

  std::string text() const;
  bool operator==(const LinuxTag&) const = default;
};

/// Something that a file needs of the host, and the oldest manylinux that has it.
struct HostNeed {
  std::string path;
  std::string what;                  ///< "GLIBC_2.34 (dlopen)"
  std::optional<LibcVersion> since;  ///< Empty if no manylinux has it.
};

/// What the contents of a wheel allow.
struct Portability {
  LinuxTag best;
  std::vector<HostNeed> needs;

  /// Adds needs, and makes `best` fit them.
  void add(const std::vector<HostNeed>& more);
  /// The needs that a host of that version does not meet, the newest first.
  std::vector<HostNeed> beyond(const LibcVersion& version) const;
};

/// The rules of manylinux and musllinux, from configs/platforms.toml.
class Platforms {
 public:
  explicit Platforms(const Value& document);

  /// Both give null for a machine that is not listed.
  const Machine* machine(std::string_view name) const;
  const Machine* machine(const elf::Identity& identity) const;

  /// Knows the old names, such as manylinux2014. Empty for a tag that is not for Linux.
  std::optional<LinuxTag> parse_tag(std::string_view tag) const;
  /// The tag, after its old name if it has one.
  Strings spellings(const LinuxTag& tag) const;

  /// Whether every host with that C library has the library, so that a wheel may rely on it.
  bool host_provides(std::string_view library, LinuxTag::Libc libc = LinuxTag::Libc::Gnu) const;
  /// Any, for a binary that uses no C library.
  LinuxTag::Libc libc_of(const elf::Summary& binary) const;
  /// The oldest manylinux that has a version such as "GLIBCXX_3.4.24"; empty if none has.
  std::optional<LibcVersion> first_with(const Machine& machine, std::string_view symbol_version) const;
  /// For host binaries of one machine. Versions needed from one of the binaries themselves do not count.
  Portability assess(const Machine& machine, const std::vector<elf::Object>& binaries) const;

 private:
  struct Level {
    LibcVersion version;
    Strings newest;  ///< The symbol versions that this level is the first to reach.
  };
  struct SymbolRule {
    Strings libraries;
    Strings names;
    std::optional<LibcVersion> since;
  };

  std::vector<HostNeed> needs_of(const Machine& machine, const elf::Object& binary,
                                 const Strings& own_names) const;

  std::vector<Machine> machines_;
  std::map<std::string, std::vector<Level>> levels_;
  std::map<std::string, LibcVersion> old_names_;
  std::vector<std::pair<LibcVersion, Strings>> gnu_libraries_;
  Strings musl_libraries_;
  Strings musl_marks_;
  LibcVersion musl_version_;
  Strings version_prefixes_;
  std::vector<SymbolRule> symbol_rules_;
};

}  // namespace wheelsmith::policy
