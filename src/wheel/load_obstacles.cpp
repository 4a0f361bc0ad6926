#include "wheel/load_obstacles.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::wheel {
namespace {

/// glibc's default reserve, and what aligning it can add.
constexpr std::uint64_t glibc_reserve = 1664 + 64;
/// The reserve is aligned once, when the process starts.
constexpr std::uint64_t glibc_alignment = 64;

/// One initial-exec reference, from any file, makes the whole block of the defining file static.
const elf::Segment* static_block_of(const elf::Summary& file,
                                    const std::vector<std::string_view>& referenced) {
  const elf::Segment* block = file.segment(PT_TLS);
  const auto is_defined_here = [&](std::string_view name) { return file.exported(name) != nullptr; };
  const bool is_static = block && block->memory_size > 0 &&
                         (file.needs_static_tls || std::ranges::any_of(referenced, is_defined_here));
  return is_static ? block : nullptr;
}

}  // namespace

std::string static_tls_obstacle(const LoadScope& scope, policy::LinuxTag::Libc libc) {
  if (scope.entry == LoadScope::Entry::Program) return "";
  std::vector<std::string_view> referenced;
  for (const elf::Object& object : scope.objects) {
    for (const elf::Symbol& symbol : object.elf->symbols) {
      if (symbol.needs_static_tls) referenced.push_back(symbol.name);
    }
  }
  std::uint64_t total = 0;
  Strings users;
  for (const elf::Object& object : scope.objects) {
    const elf::Segment* block = static_block_of(*object.elf, referenced);
    if (!block) continue;
    if (block->alignment > glibc_alignment)
      return fmt("loading it takes static TLS that is aligned to {} bytes, for {}", block->alignment,
                 base_name(object.path));
    users.push_back(fmt("{} for {}", block->memory_size, base_name(object.path)));
    total += std::min<std::uint64_t>(block->memory_size, UINT32_MAX);
  }
  if (total <= (libc == policy::LinuxTag::Libc::Musl ? 0 : glibc_reserve)) return "";
  return fmt("loading it takes {} of static TLS: {}", count_of(total, "byte"), abridged(users, 3));
}

std::string dlopen_obstacle(const LoadScope& scope, policy::LinuxTag::Libc libc) {
  if (scope.entry == LoadScope::Entry::Program || libc == policy::LinuxTag::Libc::Musl) return "";
  for (const elf::Object& object : scope.objects) {
    const std::uint64_t flags = object.elf->dynamic_value(DT_FLAGS_1).value_or(0);
    const std::string subject =
        object.elf == scope.root().elf ? "it" : fmt("it needs {}, which", base_name(object.path));
    if (object.elf->type == ET_EXEC || (flags & DF_1_PIE) != 0) return subject + " is a program";
    if ((flags & DF_1_NOOPEN) != 0) return subject + " was linked with -z nodlopen";
  }
  return "";
}

std::string init_function_obstacle(const LoadScope& scope) {
  const std::string module = module_name(shown_path(scope.root().path));
  const std::string name = module.substr(module.rfind('.') + 1);
  // Python asks dlsym, which searches the module's libraries too. Names that are not ASCII are encoded.
  const auto defines_it = [&](const elf::Object& object) {
    return object.elf->exported("PyInit_" + name) || object.elf->exported("PyModExport_" + name);
  };
  if (module.empty() || scope.entry == LoadScope::Entry::Program ||
      !std::ranges::all_of(name, [](char c) { return is_word_character(c); }) ||
      std::ranges::any_of(scope.objects, defines_it))
    return "";
  Strings others;
  for (const elf::Symbol& symbol : scope.root().elf->symbols) {
    if (symbol.is_exported() && symbol.name.starts_with("PyInit_")) others.emplace_back(symbol.name);
  }
  return fmt("it does not export PyInit_{}{}", name, others.empty() ? "" : ", but " + abridged(others, 2));
}

}  // namespace wheelsmith::wheel
