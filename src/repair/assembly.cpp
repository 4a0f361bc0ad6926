#include "repair/assembly.hpp"

#include <sys/stat.h>

#include "base/about.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "elf/second_reading.hpp"
#include "sys/hash.hpp"
#include "wheel/integrity.hpp"
#include "wheel/zip_writer.hpp"

namespace wheelsmith::repair {
namespace {

constexpr std::uint32_t plain_mode = S_IFREG | 0644;
constexpr std::uint32_t library_mode = S_IFREG | 0755;

void confirm_if_small(const elf::Summary& before, const elf::Edits& edits, const ByteSource& after) {
  if (!edits.empty() && after.size() <= elf::second_reading_limit) elf::confirm_edits(before, edits, after);
}

class Assembly {
 public:
  Assembly(const sys::File& input, const wheel::Facts& facts, const pep::WheelName& name,
           const Request& request, Packer& packer)
      : input_(&input), facts_(&facts), name_(&name), packer_(&packer) {
    if (request.timestamp) fixed_time_ = wheel::ZipTime::from_unix(*request.timestamp);
  }

  void add_member(const wheel::Member& member, const Bundling& bundling) {
    if (wheel::is_record_or_signature(*facts_, member.name)) return;
    if (member.name == facts_->dist_info_path("WHEEL")) {
      add_with_field(member, *facts_->wheel_file, "Tag", name_->tags());
    } else if (member.name == facts_->dist_info_path("METADATA") && version_changes()) {
      add_with_field(member, *facts_->metadata, "Version", {name_->version_text});
    } else if (const auto edits = bundling.member_edits.find(member.name);
               edits != bundling.member_edits.end()) {
      const auto original = wheel::open_entry(*input_, member);
      const elf::EditedFile edited(*original, *member.elf, edits->second);
      confirm_if_small(*member.elf, edits->second, edited);
      add_packed(member, packer_->pack(edited));
    } else {
      add(member, *input_, member.sha256);
    }
  }

  void add_library(const Bundled& bundled) {
    if (find_by(rows_, &pep::RecordRow::path, bundled.member))
      return;  // The same bytes, found in two places.
    const elf::EditedFile edited(bundled.library->file, bundled.library->elf, bundled.edits);
    Strings key = bundled.edits.describe();
    append(key, Strings{bundled.sha256, tool_version()});
    const auto check = [&] { confirm_if_small(bundled.library->elf, bundled.edits, edited); };
    add_packed(new_entry(bundled.member, library_mode),
               packer_->pack_once(sys::fingerprint(key), edited, check));
  }

  void finish(sys::File& out) {
    const std::string record = facts_->dist_info_path("RECORD");
    std::vector<pep::RecordRow> rows = rows_;
    rows.push_back({.path = renamed(record)});
    add_packed(new_entry(record, plain_mode), packer_->pack(MemorySource(pep::format_record(rows))));
    wheel::write_zip(members_, out);
  }

 private:
  bool version_changes() const { return name_->version_text != facts_->name->version_text; }

  /// The .dist-info and .data folders carry the version in their names.
  std::string renamed(const std::string& path) const {
    const std::string stem = fs::path(facts_->dist_info).stem();
    if (!version_changes() || !(path.starts_with(stem + ".dist-info/") || path.starts_with(stem + ".data/")))
      return path;
    return fmt("{}-{}{}", split_once(stem, "-").first, name_->version_text, path.substr(stem.size()));
  }

  wheel::ZipEntry new_entry(const std::string& path, std::uint32_t mode) const {
    return {
        .name = path, .mode = mode, .modified = facts_->member(facts_->dist_info_path("WHEEL"))->modified};
  }

  void add_with_field(const wheel::Member& member, pep::Headers headers, std::string_view field,
                      const Strings& values) {
    headers.set(field, values);
    add_packed(member, packer_->pack(MemorySource(headers.text())));
  }

  void add_packed(wheel::ZipEntry entry, const Packed& packed) {
    entry.method = wheel::method_deflated;
    entry.size = packed.sums.size;
    entry.crc32 = packed.sums.crc32;
    entry.compressed_size = packed.compressed_size;
    entry.data_offset = packed.offset;
    open_files_.push_back(packed.file);
    add(std::move(entry), *packed.file, packed.sums.sha256);
  }

  void add(wheel::ZipEntry entry, const ByteSource& data, const std::string& sha256) {
    entry.name = renamed(entry.name);
    entry.modified = fixed_time_.value_or(entry.modified);
    if (entry.mode == 0) entry.mode = entry.is_folder() ? S_IFDIR | 0755 : plain_mode;
    if (!entry.is_folder()) {
      rows_.push_back({.path = entry.name,
                       .hash = "sha256=" + sys::base64_url(sha256),
                       .size = std::to_string(entry.size)});
    }
    members_.push_back({.entry = std::move(entry), .data = &data});
  }

  const sys::File* input_;
  const wheel::Facts* facts_;
  const pep::WheelName* name_;
  Packer* packer_;
  std::optional<wheel::ZipTime> fixed_time_;
  std::vector<wheel::PackedMember> members_;
  std::vector<pep::RecordRow> rows_;
  std::vector<std::shared_ptr<const sys::File>> open_files_;
};

template <class Work>
void naming_the_file(std::string_view file, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    fail("{}: {}", file, error.what());
  }
}

}  // namespace

void assemble(const sys::File& input, const wheel::Facts& facts, const Bundling& bundling,
              const pep::WheelName& name, const Request& request, Packer& packer, Progress& progress,
              sys::File& out) {
  Assembly assembly(input, facts, name, request, packer);
  // The wheel format asks for .dist-info to come last.
  const auto add_members = [&](bool dist_info) {
    for (const wheel::Member& member : facts.members) {
      if (member.name.starts_with(facts.dist_info_path("")) != dist_info) continue;
      naming_the_file(member.name, [&] { assembly.add_member(member, bundling); });
    }
  };
  add_members(false);
  std::uint64_t total = 0;
  std::uint64_t done = 0;
  for (const Bundled& bundled : bundling.bundled) total += bundled.library->file.size();
  for (const Bundled& bundled : bundling.bundled) {
    naming_the_file(bundled.source.native(), [&] { assembly.add_library(bundled); });
    progress.advance("bundling", done += bundled.library->file.size(), total);
  }
  add_members(true);
  assembly.finish(out);
}

}  // namespace wheelsmith::repair
