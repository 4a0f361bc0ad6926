#include "targets.hpp"

#include <stdexcept>

#include "audit/description.hpp"
#include "base/error.hpp"
#include "base/ini.hpp"
#include "base/json.hpp"
#include "elf/editor.hpp"
#include "elf/strip.hpp"
#include "gpu/fat_binary.hpp"
#include "gpu/hip_bundle.hpp"
#include "gpu/kernel_index.hpp"
#include "gpu/kernel_pack.hpp"
#include "gpu/pruned_file.hpp"
#include "pep/record.hpp"
#include "pep/requirement.hpp"
#include "pep/variant_file.hpp"
#include "pep/version_file.hpp"
#include "pep/wheel_name.hpp"
#include "publish/project_page.hpp"
#include "wheel/absolute_paths.hpp"
#include "wheel/code_traits.hpp"
#include "wheel/includes.hpp"
#include "wheel/python_source.hpp"
#include "wheel/zip_directory.hpp"

namespace wheelsmith::fuzz {
namespace {

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

/// So that one parser's refusal does not keep the input from the next.
template <class Parse>
void attempt(const Parse& parse) {
  try {
    parse();
  } catch (const Error&) {
    return;
  }
}

void read_start(const ByteSource& source) { source.bytes(0, std::min(source.size(), mebibyte)); }

void zip(const std::string& bytes) {
  const MemorySource archive(bytes);
  for (const wheel::ZipEntry& entry : wheel::ZipDirectory::read(archive).entries)
    attempt([&] { read_start(*wheel::open_entry(archive, entry)); });
}

void elf(const std::string& bytes) {
  const MemorySource file(bytes);
  const elf::Summary before = elf::Summary::read(file);
  attempt([&] {
    gpu::DeviceCodeReader reader;
    reader.scout(file);
    reader.read(file, before);
  });
  attempt([&] { gpu::KernelPackReference::read(file, before); });
  if (!before.is_host_binary()) return;

  // The last byte chooses the edits, since the first are the magic.
  const auto chosen = [&](unsigned bit) {
    return (static_cast<unsigned char>(bytes.back()) >> bit & 1U) != 0;
  };
  elf::Edits edits = {.rpath = Strings{"$ORIGIN/lib"},
                      .strip = chosen(0) && elf::can_be_stripped(before),
                      .clear_executable_stack = chosen(1)};
  if (chosen(2)) edits.soname = "libnew.so";
  if (chosen(3) && !before.needed.empty()) edits.renamed[before.needed.front()] = "librenamed.so";
  if (chosen(4) && !before.needed.empty()) edits.dropped = {before.needed.back()};
  if (chosen(5) && !before.symbols.empty()) edits.hidden = {before.symbols.size() - 1};
  const elf::EditedFile edited(file, before, edits);
  read_start(edited);
  require(edited.size() < file.size() + (1024 * mebibyte), "an edit adds little");
  elf::Summary::read(edited);
}

void code(const std::string& bytes) {
  const MemorySource file(bytes);
  const elf::Summary summary = elf::Summary::read(file);
  if (summary.is_host_binary()) wheel::CodeTraits::read(file, summary, "m.cpython-314t-x86_64-linux-gnu.so");
}

void scripts(const std::string& text) {
  const wheel::PythonSource source = wheel::PythonSource::scan(text, true);
  require(std::ranges::is_sorted(source.identifiers), "identifiers can be searched");
  require(std::ranges::is_sorted(source.bound_names), "bound names can be searched");
  wheel::interpreter_in(text);
  for (const char* member : {"a.pc", "aTargets.cmake"}) {
    for (const std::string& path : wheel::exported_paths_in(text, member))
      require(path.starts_with('/'), "a path is absolute");
  }
}

/// Keeps the images that the last byte chooses, and requires that they come through byte for byte.
void prune(const MemorySource& file, const gpu::Container& container,
           gpu::Container (*read)(const ByteSource&)) {
  if (!container.can_be_pruned || container.images.empty() || container.size > file.size()) return;
  const auto choice = static_cast<unsigned char>(file.bytes(file.size() - 1, 1)[0]);
  std::vector<gpu::Image> kept = container.images;
  std::erase_if(kept, [&](const gpu::Image& image) {
    const auto first = std::ranges::find(container.images, image) - container.images.begin();
    return (choice >> (static_cast<unsigned>(first) % 8) & 1U) == 0;
  });
  const bool is_compressed = file.starts_with(gpu::compressed_hip_magic);
  if (kept.empty() || (is_compressed && gpu::CompressedBundle::read(file).plain_size > 16 * mebibyte)) return;
  const gpu::PrunedFile pruned(file, {{.container = container, .kept = kept}}, fs::temp_directory_path());
  const MemorySource after(pruned.bytes(0, file.size()));
  if (!pruned.refusals().empty()) {
    require(after.bytes(0, after.size()) == file.bytes(0, file.size()),
            "what cannot be pruned stays as it is");
    return;
  }
  const auto code_in = [&](const MemorySource& whole, const std::vector<gpu::Image>& images) {
    const auto plain = is_compressed ? gpu::CompressedBundle::read(whole).open(whole, 27) : nullptr;
    if (!plain) return mapped(images, [&](const gpu::Image& it) { return whole.bytes(it.offset, it.size); });
    Strings code;
    for (const gpu::BundleTable::Entry& entry : gpu::BundleTable::read(*plain).entries) {
      if (const auto target = entry.target(); target && contains(images, gpu::Image{.target = *target}))
        code.push_back(plain->bytes(entry.offset, entry.size));
    }
    return code;
  };
  try {
    const gpu::Container again = read(after);
    require(again.images == kept && code_in(after, again.images) == code_in(file, kept),
            "the kept code is the same");
  } catch (const Error&) {
    require(false, "a pruned container can be read");
  }
}

void cuda(const std::string& bytes) {
  const MemorySource file(bytes);
  const gpu::Container container = gpu::read_cuda_fat_binary(file);
  for (const gpu::Image& image : container.images) {
    image.label();
    image.target.sm();
  }
  prune(file, container, gpu::read_cuda_fat_binary);
}

void hip(const std::string& bytes) {
  const MemorySource file(bytes);
  attempt([&] { gpu::KernelPack::read(file); });
  const gpu::Container container = gpu::read_hip_bundle(file);
  require(container.size > 0, "the reader of a section moves on");
  prune(file, container, gpu::read_hip_bundle);
}

void kernels(const std::string& bytes) {
  gpu::KernelIndex index;
  if (bytes.starts_with(ELFMAG)) {
    index.add_code_object({}, [&] { return bytes; });
  } else if (bytes.starts_with("_")) {
    index.by_symbol[gpu::stable_symbol(bytes)];
  }
  index.add_container(MemorySource(bytes));
  for (const auto& [symbol, instances] : index.by_symbol) {
    gpu::kernel_name(symbol);
    gpu::template_name(symbol);
    require(instances.size() <= 1000 * bytes.size(), "a file has no more kernels than it has room for");
  }
}

void metadata(const std::string& text) {
  pep::Headers headers(text);
  require(headers.text() == text, "unchanged fields keep their bytes");
  const size_t count = headers.entries().size() - headers.all("Tag").size();
  headers.set("Tag", {"a", "b"});
  const pep::Headers again(headers.text());
  require(count == 0 || again.entries().size() == count + 2, "a field that is set changes no other");
  pep::version_in_file(text);
  wheel::scan_includes(text);
  const auto rows = pep::parse_record(text);
  if (std::ranges::all_of(rows, [](const pep::RecordRow& row) {
        return (row.hash + row.size).find_first_of(",\"\r\n") == std::string::npos;
      }))
    require(mapped(pep::parse_record(pep::format_record(rows)), &pep::RecordRow::path) ==
                mapped(rows, &pep::RecordRow::path),
            "RECORD reads back");
}

void requirement(const std::string& text) {
  if (const auto version = pep::Version::parse(text))
    require(pep::Version::parse(version->text()) == version, "a version reads back");
  if (const auto specifiers = pep::Specifiers::parse(text)) specifiers->allows_any_of(3, 12);
  if (const auto name = pep::WheelName::try_parse(text))
    require(name->file_name() == text, "a name reads back");
  const pep::Requirement parsed = pep::Requirement::parse(text);
  const pep::MarkerValues values = {{"python_version", "3.12"}, {"sys_platform", "linux"}, {"extra", ""}};
  const auto again = pep::valid_requirements({parsed.text()});
  require(again.size() == 1 && again[0].may_apply(values) == parsed.may_apply(values),
          "a requirement reads back");
}

void readme(const std::string& text) {
  for (const char* type : {"text/markdown", "text/x-rst"}) {
    const auto description =
        audit::Description::read(pep::Headers(fmt("Description-Content-Type: {}\n{}", type, text)));
    for (const audit::Reference& reference : description.references) {
      reference.is_repository_page();
      reference.web_address();
      description.absolute_url(reference);
    }
  }
}

void settings(const std::string& text) {
  attempt([&] { pep::VariantFile::of_wheel(text, "a").json(); });
  parse_ini(text, "input");
}

void services(const std::string& text) {
  for (const char* type : {"text/html", "application/json"}) {
    attempt([&] {
      const auto files =
          publish::files_on_page({.headers = {{"content-type", type}}, .body = text}, "http://localhost/a/");
      for (const publish::Listed& file : files.value_or(std::vector<publish::Listed>()))
        require(pep::is_distribution_file(file.file_name), "only distributions are listed");
    });
  }
  const auto attestation = publish::Attestation::read(parse_json(text, "input"), "input");
  attestation.mismatch(pep::WheelName::parse("a-1-py3-none-any.whl"), "");
  const Value twice =
      publish::with_attestations(publish::with_attestations({}, {attestation}), {attestation});
  require(publish::attestations_in(twice).size() == 1, "an attestation is served once");
}

}  // namespace

const std::map<std::string, void (*)(const std::string&)>& targets() {
  static const std::map<std::string, void (*)(const std::string&)> all = {
      {"zip", zip},         {"elf", elf},           {"cuda", cuda},
      {"hip", hip},         {"metadata", metadata}, {"requirement", requirement},
      {"readme", readme},   {"settings", settings}, {"code", code},
      {"scripts", scripts}, {"services", services}, {"kernels", kernels}};
  return all;
}

}  // namespace wheelsmith::fuzz
