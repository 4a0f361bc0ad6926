#include "audit/validator.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// glibc's default reserve, and what aligning it can add.
constexpr std::uint64_t glibc_reserve = 1664 + 64;

/// One initial-exec reference, from any file, makes the whole block of the defining file static.
std::uint64_t static_block_of(const elf::Summary& file, const std::vector<std::string_view>& referenced) {
  const elf::Segment* block = file.segment(PT_TLS);
  const auto is_defined_here = [&](std::string_view name) { return file.exported(name) != nullptr; };
  return block && (file.needs_static_tls || std::ranges::any_of(referenced, is_defined_here))
             ? block->memory_size
             : 0;
}

void check_scope(const Subject& wheel, const wheel::LoadScope& scope, Observations& found) {
  std::vector<std::string_view> referenced;
  for (const elf::Object& object : scope.objects) {
    for (const elf::Symbol& symbol : object.elf->symbols) {
      if (symbol.needs_static_tls) referenced.push_back(symbol.name);
    }
  }
  std::uint64_t total = 0;
  Strings users;
  for (const elf::Object& object : scope.objects) {
    const std::uint64_t size = static_block_of(*object.elf, referenced);
    if (size > 0) users.push_back(fmt("{} for {}", size, base_name(object.path)));
    total += std::min<std::uint64_t>(size, UINT32_MAX);
  }
  if (total <= (wheel.view.libc() == policy::LinuxTag::Libc::Musl ? 0 : glibc_reserve)) return;
  found.push_back(
      {.path = wheel.member_name(scope.root()),
       .message = fmt("loading it takes {} of static TLS: {}", count_of(total, "byte"), abridged(users, 3)),
       .severity = warning_if(wheel.optional_files.contains(scope.root().path))});
}

void check(const Subject& wheel, Observations& found) {
  if (!wheel.link_model) return;
  for (const wheel::LoadScope& scope : wheel.link_model->scopes()) {
    if (scope.entry != wheel::LoadScope::Entry::Program) check_scope(wheel, scope, found);
  }
}

const Registered registered({
    .id = "elf/static-tls",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "Files that together need more initial-exec thread-local storage than the loader keeps for "
             "libraries that are opened later: about 1,700 bytes with glibc, and none with musl. It is a "
             "warning for an optional plug-in.",
    .why = "The import fails with 'cannot allocate memory in static TLS block'.",
    .fix = "compile with -ftls-model=global-dynamic; for jemalloc, configure with --disable-initial-exec-tls",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
