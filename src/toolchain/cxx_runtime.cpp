// A process must have one C++ runtime, or its modules disagree about exceptions in flight, locales and
// streams. So, as in the manylinux images, whatever the platform's libstdc++ has comes from there, and only
// what is newer is linked statically. Both halves are derived from the compiler's own library.

#include "toolchain/cxx_runtime.hpp"

#include <ar.h>

#include <set>

#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::toolchain {
namespace {

using Names = std::set<std::string, std::less<>>;

constexpr std::string_view shared_half = "libstdc++.so.6";
constexpr std::string_view static_half = "libstdc++_nonshared.a";
constexpr std::uint16_t hidden_version = 0x8000;

/// Uses the parts of libstdc++ that most often need a new version of it.
constexpr std::string_view cxx_probe = R"(#include <filesystem>
#include <iostream>
#include <sstream>
void probe(const char* name) {
  std::ostringstream text;
  text << std::filesystem::file_size(name);
  std::cout << text.str();
}
)";

/// Since gcc 13, <iostream> only refers to this symbol, and leaves it to the library to set up the streams.
/// An older library does that when it is asked to.
constexpr std::string_view stream_marker = "_ZSt21ios_base_library_initv";
constexpr std::string_view stream_starter = R"(#include <ios>
namespace std { void ios_base_library_init() {} }
static std::ios_base::Init streams __attribute__((init_priority(101)));
)";

/// Links a little C++, and holds the result to the platform's rules.
bool shared_libstdcxx_fits(const Compiler& compiler, const policy::LinuxTag& platform,
                           const Provisioner& provisioner) {
  const std::string key =
      sys::fingerprint({compiler.tool.path, compiler.tool.contents, std::string(cxx_probe)});
  const fs::path folder = provisioner.fetcher().cache.ensure("probes/" + key, [&](const fs::path& into) {
    sys::write_file(into / "probe.cpp", cxx_probe);
    sys::run_to("link a C++ library", {.argv = {compiler.tool.path, "-std=c++17", "-shared", "-fPIC",
                                                "probe.cpp", "-o", "probe.so"},
                                       .folder = into});
  });
  const elf::Summary library = elf::Summary::read(sys::File::open(folder / "probe.so"));
  const policy::Platforms& platforms = provisioner.policy().platforms;
  return platforms.assess(*platforms.machine(platform.machine), {{.path = "probe.so", .elf = &library}})
      .beyond(platform.version)
      .empty();
}

/// Hides the versions that the platform lacks from the linker. Returns the symbols that are left.
Names hide_new_versions(sys::File& library, const policy::LinuxTag& platform,
                        const policy::Platforms& platforms) {
  const elf::Summary summary = elf::Summary::read(library);
  const std::uint64_t start = summary.offset_of(summary.dynamic_value(DT_VERSYM).value_or(0));
  const std::string table = library.bytes(start, summary.symbols.size() * 2);
  ByteReader versions(table, summary.identity.order);
  std::string edited;
  Names shared;
  for (const elf::Symbol& symbol : summary.symbols) {
    std::uint16_t version = versions.u16();
    if (symbol.is_exported() && version > VER_NDX_GLOBAL && version < hidden_version) {
      const auto since = platforms.first_with(*platforms.machine(platform.machine),
                                              summary.versions_defined.at(version - 1U));
      if (since && *since <= platform.version) {
        shared.emplace(symbol.name);
      } else {
        version |= hidden_version;
      }
    }
    edited += encode_number(version, 2, summary.identity.order);
  }
  library.write_at(start, edited);
  return shared;
}

/// Turns an object's definitions of these names into references.
void undefine_in_object(sys::File& archive, std::uint64_t start, std::uint64_t size, const Names& names) {
  const Slice object(archive, start, size);
  if (!elf::is_elf(object)) return;
  const elf::Layout layout = elf::Layout::read(object);
  const elf::Section* symbols = layout.section(".symtab");
  if (symbols == nullptr) return;
  const elf::Section& string_table = layout.sections.at(symbols->link);
  const std::string strings = object.bytes(string_table.offset, string_table.size);
  std::string table = object.bytes(symbols->offset, symbols->size);
  for (size_t at = 0; at + sizeof(Elf64_Sym) <= table.size(); at += sizeof(Elf64_Sym)) {
    ByteReader entry(std::string_view(table).substr(at), layout.identity.order);
    const std::string_view name = elf::string_at(strings, entry.u32());
    const std::uint8_t info = entry.u8();
    entry.skip(1);
    if (ELF64_ST_BIND(info) == STB_LOCAL || entry.u16() == SHN_UNDEF || !names.contains(name)) continue;
    // Its visibility, section, address and size all become zero.
    std::string reference(sizeof(Elf64_Sym) - offsetof(Elf64_Sym, st_info), '\0');
    reference.front() = static_cast<char>(ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(info)));
    table.replace(at + offsetof(Elf64_Sym, st_info), reference.size(), reference);
  }
  archive.write_at(start + symbols->offset, table);
}

/// The linker takes a member whole. One that is taken for a new function must not bring old state with it.
void undefine_in_archive(const fs::path& path, const Names& names) {
  sys::File archive = sys::File::open_to_append(path);
  for (std::uint64_t at = SARMAG; at < archive.size();) {
    const auto size =
        parse_number(trim(archive.bytes(at + offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size))));
    if (!size) fail("{} is not an archive", path);
    undefine_in_object(archive, at + sizeof(ar_hdr), *size, names);
    at += sizeof(ar_hdr) + round_up(*size, 2);
  }
}

void divide(const fs::path& folder, const Compiler& compiler, const policy::LinuxTag& platform,
            const policy::Platforms& platforms) {
  sys::File library = sys::File::open_to_append(folder / shared_half);
  Names elsewhere = hide_new_versions(library, platform, platforms);
  elsewhere.emplace(stream_marker);
  undefine_in_archive(folder / static_half, elsewhere);
  sys::write_file(folder / "start_streams.cpp", stream_starter);
  sys::run_to("compile a part of the C++ runtime",
              {.argv = {compiler.tool.path, "-O2", "-fPIC", "-c", "start_streams.cpp"}, .folder = folder});
  // This also writes the archive's index anew.
  sys::run_to("add to the C++ runtime",
              {.argv = {compiler.binutils_prefix + "ar", "rsD", std::string(static_half), "start_streams.o"},
               .folder = folder});
}

fs::path file_of(const Compiler& compiler, const std::string& name) {
  return trim(probe({compiler.tool.path, "-print-file-name=" + name}).standard_output);
}

}  // namespace

std::string libstdcxx_script_for(const Compiler& compiler, const policy::LinuxTag& platform,
                                 const Provisioner& provisioner) {
  if (shared_libstdcxx_fits(compiler, platform, provisioner)) return "";
  // Before glibc 2.34, a program needs libpthread with it.
  const std::string threads = "AS_NEEDED(-lpthread)";
  const fs::path archive = file_of(compiler, "libstdc++.a");
  const fs::path library = file_of(compiler, std::string(shared_half));
  // Only a build that links C++ needs the archive, and then the linker says that it is missing.
  if (!archive.is_absolute()) return fmt("INPUT(-l:libstdc++.a {})\n", threads);

  // A library from before gcc 5 has no locales for today's std::string, so nothing can be shared with it.
  const policy::Platforms& platforms = provisioner.policy().platforms;
  const auto first_to_share = platforms.first_with(*platforms.machine(platform.machine), "GLIBCXX_3.4.21");
  const bool shares = library.is_absolute() && first_to_share && *first_to_share <= platform.version;
  const std::string key =
      sys::fingerprint({provisioner.fetcher().cache.fingerprint_of_contents({archive, library}),
                        platform.text(), std::string(stream_starter), shares ? "1" : ""});
  const fs::path folder =
      provisioner.fetcher().cache.ensure_intact("toolchains/libstdcxx-" + key, [&](const fs::path& into) {
        sys::make_folder(into);
        const auto copy = [&](const fs::path& from, std::string_view name) {
          sys::run_to(
              "copy " + from.filename().string(),
              {.argv = {compiler.binutils_prefix + "objcopy", "-D", "--strip-debug", from, into / name}});
        };
        copy(archive, static_half);
        if (!shares) return;
        copy(library, shared_half);
        divide(into, compiler, platform, platforms);
      });
  const std::string shared = shares ? fmt("\"{}\" ", (folder / shared_half).native()) : "";
  return fmt("GROUP({}\"{}\" {})\n", shared, (folder / static_half).native(), threads);
}

Strings options_that_hide_libstdcxx() {
  // The whole archive is what a build gets by asking for -static-libstdc++.
  return {"--exclude-libs=libstdc++.a", fmt("--exclude-libs={}", static_half)};
}

}  // namespace wheelsmith::toolchain
