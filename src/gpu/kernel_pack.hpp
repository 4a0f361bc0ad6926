#pragma once

// AMD splits its libraries. The host code stays, and the GPU code moves to .kpack files, usually one for each
// target. A section of the library says where those are.

#include <filesystem>
#include <map>
#include <optional>

#include "base/lists.hpp"
#include "gpu/device_code.hpp"

namespace wheelsmith::gpu {

constexpr std::string_view kernel_pack_magic = "KPAK";
constexpr std::string_view kernel_pack_section = ".rocm_kpack_ref";

/// The table of contents of a .kpack file.
struct KernelPack {
  /// The targets that it has code for, by "LIBRARY#N", where N counts the library's source files.
  std::map<std::string, Strings> targets_by_unit;

  /// Throws Error if it is malformed.
  static KernelPack read(const ByteSource& file);
};

/// The images of a split library, by the unit's name in the packs.
using PackedCode = std::map<std::string, Container>;

/// What a split library says of its packs.
struct KernelPackReference {
  std::string library;   ///< Its name in the packs.
  Strings search_paths;  ///< From its folder. @GFXARCH@ stands for a target.

  /// Empty for a library that is not split. Throws Error if the section is malformed.
  static std::optional<KernelPackReference> read(const ByteSource& file, const elf::Layout& layout);

  /// The search paths, with a wildcard for the target.
  Strings globs() const;
  /// Adds the code that the runtime would take from a pack, given its path from the library's folder.
  void add_code(const KernelPack& pack, const std::filesystem::path& path, PackedCode& code) const;
};

}  // namespace wheelsmith::gpu
