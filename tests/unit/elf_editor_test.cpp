// LIEF shares no code with the editor, and so can judge what it writes.

#include <doctest/doctest.h>

#include <LIEF/BinaryStream/VectorStream.hpp>
#include <LIEF/ELF/Binary.hpp>
#include <LIEF/ELF/DynamicEntryLibrary.hpp>
#include <LIEF/ELF/DynamicEntryRpath.hpp>
#include <LIEF/ELF/DynamicSharedObject.hpp>
#include <LIEF/ELF/Parser.hpp>
#include <LIEF/ELF/Symbol.hpp>
#include <LIEF/ELF/SymbolVersionAuxRequirement.hpp>
#include <LIEF/ELF/SymbolVersionRequirement.hpp>
#include <LIEF/logging.hpp>
#include <fstream>
#include <set>

#include "base/text.hpp"
#include "elf/editor.hpp"
#include "sys/file.hpp"

namespace wheelsmith::elf {
namespace {

struct Reading {
  Strings needed;
  std::string soname;
  std::string rpath;
  Strings versions;
  Strings symbols;
  std::vector<size_t> weak;
  std::vector<size_t> undefined;
};

Reading expected_reading(const Summary& before, const Edits& edits) {
  const auto new_name = [&](const std::string& name) {
    return edits.renamed.contains(name) ? edits.renamed.at(name) : name;
  };
  Reading reading = {.soname = edits.soname.value_or(before.soname),
                     .rpath = join(edits.rpath.value_or(before.rpath.value_or(Strings())), ":")};
  for (const std::string& name : before.needed) {
    if (!contains(edits.dropped, name)) reading.needed.push_back(new_name(name));
  }
  append(reading.needed, edits.added);
  for (const VersionNeed& need : before.version_needs) {
    const auto lowered = edits.lowered_versions.find(need.version);
    reading.versions.push_back(new_name(need.library) + " " +
                               (lowered == edits.lowered_versions.end() ? need.version : lowered->second));
  }
  for (const Symbol& symbol : before.symbols) {
    const size_t position = reading.symbols.size();
    const bool is_imported = contains(edits.imported, position);
    if ((symbol.binding == STB_WEAK && !is_imported) || contains(edits.weakened, position))
      reading.weak.push_back(position);
    if (!symbol.defined || is_imported) reading.undefined.push_back(position);
    const auto renamed = edits.renamed_imports.find(std::string(symbol.name));
    reading.symbols.emplace_back(symbol.defined || renamed == edits.renamed_imports.end() ? symbol.name
                                                                                          : renamed->second);
  }
  return reading;
}

Reading lief_reading(const ByteSource& file) {
  LIEF::logging::disable();
  std::vector<std::uint8_t> bytes(file.size());
  file.read(0, {reinterpret_cast<char*>(bytes.data()), bytes.size()});
  LIEF::ELF::ParserConfig config;
  config.parse_symtab_symbols = config.parse_notes = config.parse_overlay = config.parse_relocations = false;
  const auto binary =
      LIEF::ELF::Parser::parse(std::make_unique<LIEF::VectorStream>(std::move(bytes)), config);
  REQUIRE(binary);

  Reading reading;
  for (const auto& entry : binary->dynamic_entries()) {
    if (const auto* library = entry.cast<LIEF::ELF::DynamicEntryLibrary>())
      reading.needed.push_back(library->name());
    if (const auto* self = entry.cast<LIEF::ELF::DynamicSharedObject>()) reading.soname = self->name();
    if (const auto* path = entry.cast<LIEF::ELF::DynamicEntryRpath>()) reading.rpath = path->rpath();
  }
  for (const auto& library : binary->symbols_version_requirement()) {
    for (const auto& version : library.auxiliary_symbols())
      reading.versions.push_back(library.name() + " " + version.name());
  }
  for (const auto& symbol : binary->dynamic_symbols()) {
    if (symbol.is_weak()) reading.weak.push_back(reading.symbols.size());
    if (symbol.shndx() == SHN_UNDEF) reading.undefined.push_back(reading.symbols.size());
    reading.symbols.push_back(symbol.name());
  }
  return reading;
}

/// The libraries that this test program has loaded, which several compilers and linkers have made.
std::set<std::string> loaded_libraries() {
  std::set<std::string> paths;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.contains('/') && line.contains(".so")) paths.insert(line.substr(line.find('/')));
  }
  std::erase_if(paths, [](const std::string& path) { return !is_elf(sys::File::open(path)); });
  return paths;
}

Edits one_edit_of_each_kind(const Summary& library) {
  Edits edits = {.soname = "libprivate-0123abcd.so",
                 .added = {"libadded.so.1"},
                 .lowered_versions = {{"GLIBC_2.14", "GLIBC_2.3"}},
                 .renamed_imports = {{"free", "another_free"}},
                 .rpath = Strings{"$ORIGIN", "$ORIGIN/../lib"},
                 .clear_executable_stack = true};
  for (const std::string& name : library.needed) edits.renamed[name] = "private-" + name;
  for (size_t i = 0; i < library.symbols.size() && edits.imported.size() < 10; ++i) {
    if (!library.symbols[i].is_exported() || library.symbols[i].name == "free") continue;
    (i % 2 == 0 ? edits.weakened : edits.imported).push_back(i);
  }
  return edits;
}

TEST_CASE("LIEF finds every edit of a real library made, and nothing else changed") {
  const std::set<std::string> libraries = loaded_libraries();
  REQUIRE(libraries.size() > 10);
  for (const std::string& path : libraries) {
    CAPTURE(path);
    const sys::File file = sys::File::open(path);
    const Summary before = Summary::read(file);
    const Edits edits = one_edit_of_each_kind(before);
    const Reading expected = expected_reading(before, edits);
    const Reading found = lief_reading(EditedFile(file, before, edits));
    CHECK(found.needed == expected.needed);
    CHECK(found.soname == expected.soname);
    CHECK(found.rpath == expected.rpath);
    CHECK(found.versions == expected.versions);
    CHECK(found.symbols == expected.symbols);
    CHECK(found.weak == expected.weak);
    CHECK(found.undefined == expected.undefined);
  }
}

}  // namespace
}  // namespace wheelsmith::elf
