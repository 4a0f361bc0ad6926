#include "elf/other_formats.hpp"

#include <LIEF/BinaryStream/SpanStream.hpp>
#include <LIEF/MachO/Binary.hpp>
#include <LIEF/MachO/BuildVersion.hpp>
#include <LIEF/MachO/FatBinary.hpp>
#include <LIEF/MachO/Parser.hpp>
#include <LIEF/MachO/Symbol.hpp>
#include <LIEF/MachO/VersionMin.hpp>
#include <LIEF/PE/Binary.hpp>
#include <LIEF/PE/ImportEntry.hpp>
#include <LIEF/PE/Parser.hpp>
#include <LIEF/logging.hpp>
#include <mutex>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith::elf {
namespace {

constexpr std::string_view universal_magic = "\xCA\xFE\xBA\xBE";
constexpr std::uint64_t largest_file = 2048 * mebibyte;

std::unique_ptr<LIEF::BinaryStream> stream_of(const std::string& bytes) {
  return std::make_unique<LIEF::SpanStream>(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                            bytes.size());
}

ForeignBinary read_mach_o(const std::string& bytes) {
  const auto universal = LIEF::MachO::Parser::parse(stream_of(bytes), LIEF::MachO::ParserConfig::quick());
  if (!universal || universal->empty()) fail("it starts like a Mach-O file, but cannot be read as one");
  ForeignBinary result;
  for (const LIEF::MachO::Binary& binary : *universal) {
    const std::string cpu = lower(to_string(binary.header().cpu_type()));
    ForeignBinary::Slice slice = {.cpu = cpu == "x86" ? "i386" : cpu};
    if (const auto* old = binary.version_min()) slice.oldest_system = {old->version()[0], old->version()[1]};
    if (const auto* build = binary.build_version())
      slice.oldest_system = {build->minos()[0], build->minos()[1]};
    result.slices.push_back(slice);
    for (const LIEF::MachO::Symbol& symbol : binary.symbols()) {
      const bool undefined = symbol.type() == LIEF::MachO::Symbol::TYPE::UNDEFINED;
      // C names get an underscore there.
      if (undefined && (symbol.name().starts_with("_Py") || symbol.name().starts_with("__Py")))
        add_unique(result.python_imports, symbol.name().substr(1));
    }
  }
  return result;
}

ForeignBinary read_pe(const std::string& bytes) {
  LIEF::PE::ParserConfig config;
  config.parse_signature = config.parse_exports = config.parse_rsrc = config.parse_reloc = false;
  const auto binary = LIEF::PE::Parser::parse(stream_of(bytes), config);
  if (!binary) fail("it starts like a Windows binary, but cannot be read as one");
  const std::string cpu = lower(to_string(binary->header().machine()));
  const auto& header = binary->optional_header();
  ForeignBinary result = {
      .format = ForeignBinary::Format::Pe,
      .slices = {{.cpu = cpu == "amd64" ? "x86_64" : cpu,
                  .oldest_system = {header.major_subsystem_version(), header.minor_subsystem_version()}}}};
  for (const LIEF::PE::Import& library : binary->imports()) {
    if (!lower(library.name()).starts_with("python3")) continue;
    for (const LIEF::PE::ImportEntry& entry : library.entries())
      add_unique(result.python_imports, entry.name());
  }
  return result;
}

}  // namespace

bool is_foreign_binary(const ByteSource& file, std::string_view name) {
  if (file.size() < 64) return false;
  if (file.starts_with("MZ")) return lower(name).ends_with(".pyd") || lower(name).ends_with(".dll");
  // A Java class has the same magic, but then its version, which is larger than any count of CPUs.
  if (file.starts_with(universal_magic)) return ByteReader(file.bytes(4, 4), std::endian::big).u32() < 30;
  return file.starts_with("\xCF\xFA\xED\xFE") || file.starts_with("\xCE\xFA\xED\xFE");
}

ForeignBinary read_foreign_binary(const ByteSource& file) {
  if (file.size() > largest_file) fail("it is larger than any loader on its system takes");
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  LIEF::logging::disable();
  const std::string bytes = file.bytes(0, file.size());
  return bytes.starts_with("MZ") ? read_pe(bytes) : read_mach_o(bytes);
}

}  // namespace wheelsmith::elf
