#include "elf/lief_crosscheck.hpp"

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
#include <mutex>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith::elf {
namespace {

struct Reading {
  Strings needed;
  std::string soname;
  std::string rpath;
  Strings versions;
  Strings symbols;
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
    const auto renamed = edits.renamed_imports.find(std::string(symbol.name));
    reading.symbols.emplace_back(symbol.defined || renamed == edits.renamed_imports.end() ? symbol.name
                                                                                          : renamed->second);
  }
  return reading;
}

Reading lief_reading(const ByteSource& file) {
  // It holds the whole file, so it gets one at a time.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  LIEF::logging::disable();
  std::vector<std::uint8_t> bytes(file.size());
  file.read(0, {reinterpret_cast<char*>(bytes.data()), bytes.size()});
  LIEF::ELF::ParserConfig config;
  config.parse_symtab_symbols = config.parse_notes = config.parse_overlay = config.parse_relocations = false;
  const auto binary =
      LIEF::ELF::Parser::parse(std::make_unique<LIEF::VectorStream>(std::move(bytes)), config);
  if (!binary) fail("LIEF cannot read the edited file");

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
  for (const auto& symbol : binary->dynamic_symbols()) reading.symbols.push_back(symbol.name());
  return reading;
}

}  // namespace

void confirm_edits(const Summary& before, const Edits& edits, const ByteSource& after) {
  Reading expected = expected_reading(before, edits);
  Reading found = lief_reading(after);
  if (before.sections.empty()) {
    // Without sections, each reader has to estimate where the symbol table ends.
    const size_t shared = std::min(expected.symbols.size(), found.symbols.size());
    expected.symbols.resize(shared);
    found.symbols.resize(shared);
  }
  const auto require = [](bool same, std::string_view what) {
    if (!same) fail("after the edit, LIEF reads other {} than intended; this is a fault in wheelsmith", what);
  };
  require(found.needed == expected.needed && found.soname == expected.soname, "library names");
  require(found.rpath == expected.rpath, "search paths");
  require(found.versions == expected.versions, "symbol versions");
  require(found.symbols == expected.symbols, "symbols");
}

}  // namespace wheelsmith::elf
