#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pep/requirement.hpp"
#include "policy/config.hpp"

namespace wheelsmith::policy {

/// Somebody else's library, or a group of them. configs/vendors/cuda.toml explains the fields.
struct Runtime {
  struct Parts {
    std::string of;
    Strings required;
    Strings optional;
    Strings unversioned;
  };
  struct Wheel {
    std::string package;
    std::string folder;
    Strings has;
    std::string toolkit;
    std::string versions;
    std::string rpath;
    pep::Specifiers releases;
    Strings extras;

    /// Whether its layout is that of a release which `wanted` allows.
    bool is_of_release(const pep::Specifiers& wanted) const;
  };
  struct Data {
    std::string folder;
    Strings for_each_target;
    Strings targets;

    /// Globs, one of which a file must match; none for a target that the runtime is not made for.
    Strings files_for(const std::string& target) const;
  };
  struct Share {
    std::string path;
    bool by_target = false;
    bool above_library = false;
  };

  std::string name;
  std::string vendor;  ///< The name of its file.
  Strings libraries;
  bool keep_names = false;
  bool must_stay_unmodified = false;
  bool has_c_interface = false;
  /// The top-level module of a framework, whose import loads its libraries. Empty for any other runtime.
  std::string framework_module;
  Strings unstable_symbols;
  Strings stable_symbols;
  Strings numbered_symbols;
  std::map<std::string, std::string, std::less<>> symbol_releases;
  bool follows_toolkit = false;
  std::map<std::string, std::string> floors;
  std::vector<Parts> parts;
  Strings plug_ins;
  Data data;
  std::vector<Share> share;
  Strings licenses;
  std::string advice;
  Strings names_targets_in;
  bool has_code_for_every_target = false;
  Strings may_outgrow;
  std::map<std::string, std::int64_t> first_major_for;
  Strings headers;
  std::vector<Wheel> wheels;
  Strings through;
  Strings brings;

  /// Whether the symbol is part of an interface that changes between minor releases.
  bool is_unstable(std::string_view symbol) const;
  /// The first release that has the symbol, such as {13, 1}; empty if that is not known.
  std::vector<std::uint64_t> first_release_with(std::string_view symbol) const;
  /// The release that came with a toolkit such as "12.8"; empty if that is not known.
  std::vector<std::uint64_t> release_in(std::string_view toolkit) const;
  /// The major versions of the toolkits that have a library of that name.
  Strings toolkits_with(std::string_view library) const;
  /// Whether the requirement installs that wheel, by name or through an umbrella package.
  bool is_installed_by(const Wheel& wheel, const pep::Requirement& requirement) const;
};

/// Those before LibcPlugin are kinds of library, and are matched by file name.
enum class Role : std::uint8_t {
  Driver,       ///< Must match the machine's kernel, and so can never be bundled.
  Interpreter,  ///< An extension must not link it, since the running Python supplies its symbols.
  CxxRuntime,
  Unwinder,
  OpenMp,
  StandIn,         ///< Comes only with wheelsmith's stand-in for a toolkit.
  LibcPlugin,      ///< Opened by glibc itself. Matched by whole path.
  CxxShim,         ///< A symbol of libstdc++ that does no harm when exported. Matched demangled.
  CxxReplaceable,  ///< A symbol of libstdc++ that any program may define. Matched mangled.
  SystemHeader,    ///< Matched by the name in the #include.
};

/// What the files in configs/vendors/ say about other people's libraries.
class Vendors {
 public:
  explicit Vendors(const Config& config);

  /// These two see through the folder and the hash of a bundled library.
  bool is(Role role, std::string_view name) const;
  /// Null for a library of no known runtime.
  const Runtime* runtime_of(std::string_view library) const;
  /// Whether its runtime can do without it.
  bool is_plug_in(std::string_view library) const;
  /// Whether it is a vendor's library, in a project other than that vendor's own wheel of it.
  bool is_bundled_runtime(std::string_view library, const std::string& project) const;

  const std::vector<Runtime>& runtimes() const { return runtimes_; }

 private:
  std::map<Role, Strings> roles_;
  std::vector<Runtime> runtimes_;
};

/// "libf.so.1" and a digest give "libf-1a2b3c4d.so.1", which no other wheel's different copy can be mistaken
/// for.
std::string private_name(std::string_view library, std::string_view sha256);
/// The file name without its folder and without such hashes.
std::string public_name(std::string_view library);

}  // namespace wheelsmith::policy
