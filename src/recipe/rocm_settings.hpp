#pragma once

#include <array>
#include <string>

#include "recipe/download.hpp"
#include "sys/path.hpp"

namespace wheelsmith::recipe {

/// Where a variant's ROCm comes from. docs/rocm.md explains each setting.
struct RocmSettings {
  enum class Source : std::uint8_t {
    Auto,
    System,
    Sdk,
    StandIn,
    Fallback,  ///< The stand-in on its older runtime. Only a lock asks for it.
  };
  static constexpr std::array source_names = {"auto", "system", "sdk", "stand-in"};

  /// The values of --rocm, --rocm-index and --rocm-tarball; empty where they are not given.
  struct Flags {
    std::string source;
    std::string index;
    std::string tarball;
  };

  Source source = Source::Auto;
  std::string version;  ///< The exact one of AMD's SDK.
  std::string index;
  Download tarball;
  fs::path tarball_file;
  Strings components;
  bool allow_old_runtime = false;

  /// From a [rocm] table. Throws an Error with file and line for one that makes no sense.
  static RocmSettings read(const Value& table);
  /// Lays the flags over the recipe's choice. Throws Error if they contradict one another.
  void apply(const Flags& flags);

  bool operator==(const RocmSettings&) const = default;
};

}  // namespace wheelsmith::recipe
