#include "repair/assembly.hpp"

#include <sys/stat.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/request_inputs.hpp"
#include "base/text.hpp"
#include "repair/packer.hpp"
#include "repair/renaming.hpp"
#include "repair/sbom.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::repair {
namespace {

constexpr std::uint32_t plain_mode = S_IFREG | 0644;
constexpr std::uint32_t program_mode = S_IFREG | 0755;

using store::Packed;
using Pack = std::function<Packed(Packer&, unsigned jobs)>;

/// A member of the new wheel.
struct Piece {
  wheel::ZipEntry entry;
  std::string sha256;
  Pack pack;  ///< Empty for one that is copied from the input.
  std::shared_ptr<const sys::File> file;
  bool is_for_one_thread = false;

  void make(Packer& packer, unsigned jobs) {
    try {
      const Packed packed = pack(packer, jobs);
      entry.method = wheel::method_deflated;
      entry.size = packed.sums.size;
      entry.crc32 = packed.sums.crc32;
      entry.compressed_size = packed.compressed_size;
      entry.data_offset = packed.offset;
      sha256 = packed.sums.sha256;
      file = packed.file;
    } catch (const Error& error) {
      fail_because(error.cause(), "{}: {}", entry.name, error.what());
    }
  }
};

Pack text(std::string content) {
  return [source = MemorySource(std::move(content))](Packer& packer, unsigned jobs) {
    return packer.pack(source, jobs);
  };
}

Packed pack_library(const Bundled& library, Packer& packer, unsigned jobs) {
  const elf::EditedFile edited(library.file->content(), library.file->elf(), library.edits);
  const auto identity = [&] { return Strings{serialized(library.edits), library.file->sha256()}; };
  const auto when_packed = [&](const sys::ContentSums& sums) {
    if (library.edits.empty()) library.file->note_sha256(hex(sums.sha256));
  };
  return packer.pack_once({.content = edited, .identity = identity, .when_packed = when_packed}, jobs);
}

class Assembly {
 public:
  Assembly(const Original& original, const Plan& plan, const OutputSettings& settings)
      : settings_(&settings),
        input_(&original.file),
        facts_(&original.facts),
        plan_(&plan),
        time_(facts_->member(facts_->dist_info_path("WHEEL"))->modified) {
    pieces_.reserve(facts_->members.size() + plan.moved_programs.size() + plan.bundled.size() +
                    plan.added_files.size() + plan.aliases.size() + 2);
    for (const wheel::Member& member : facts_->members) add_member(member);
    std::set<std::string> bundled;  // The same bytes may be found in two places.
    for (const Bundled& library : plan.bundled) {
      if (bundled.insert(library.member).second) add_library(library);
    }
    for (const auto& [member, file] : plan.added_files) add_file(member, file);
    for (const auto& [member, content] : plan.aliases)
      add(new_entry(member, program_mode, content.size()), text(content));
    for (const auto& [member, content] : plan.rewritten) {
      if (!facts_->member(member)) add(new_entry(member, plain_mode, content.size()), text(content));
    }
    // The wheel format asks for .dist-info to come last.
    const std::string dist_info = facts_->dist_info_path("");
    const auto is_payload = [&](const Piece& piece) { return !piece.entry.name.starts_with(dist_info); };
    std::stable_partition(std::ranges::find_if_not(pieces_, is_payload), pieces_.end(), is_payload);
  }

  std::uint64_t bytes_to_pack() const {
    std::uint64_t total = 0;
    for (const Piece& piece : pieces_) total += piece.pack ? piece.entry.size : 0;
    return total;
  }

  /// A large piece keeps all cores busy by itself, and the others get a thread each. Both kinds go on at
  /// once, to fill each other's pauses, and beside them the originals of edited libraries are hashed.
  void pack(Packer& packer) {
    const unsigned jobs = settings_->jobs;
    std::vector<Piece*> wide;
    std::vector<Piece*> narrow;
    for (Piece& piece : pieces_) {
      if (piece.pack)
        (piece.is_for_one_thread || piece.entry.size <= Packer::largest_small ? narrow : wide)
            .push_back(&piece);
    }
    std::ranges::stable_sort(narrow, std::greater(), [](const Piece* piece) { return piece->entry.size; });
    const std::array<std::function<void()>, 3> tasks = {
        [&] { sys::parallel_for(narrow.size(), jobs, [&](size_t i) { narrow[i]->make(packer, 1); }); },
        [&] { std::ranges::for_each(wide, [&](Piece* piece) { piece->make(packer, jobs); }); },
        [&] {
          for (const Bundled& library : plan_->bundled) {
            if (!library.edits.empty()) library.file->sha256();
          }
        }};
    sys::parallel_for(tasks.size(), jobs > 1 ? tasks.size() : 1, [&](size_t i) { tasks.at(i)(); });
    add_sbom(packer);
  }

  PackedWheel finish(Packer& packer) {
    for (Piece& piece : pieces_) piece.entry.name = renamed(piece.entry.name);
    add_record(packer);
    PackedWheel packed = {.notes = {notes_.begin(), notes_.end()}};
    packed.members.reserve(pieces_.size());
    for (Piece& piece : pieces_) {
      if (piece.file) packed.files.insert(piece.file);
      wheel::ZipEntry& entry = piece.entry;
      if (const auto time = settings_->timestamp) entry.modified = wheel::ZipTime::from_unix(*time);
      if (entry.mode == 0) entry.mode = entry.is_folder() ? S_IFDIR | 0755 : plain_mode;
      packed.members.push_back({.entry = std::move(entry), .data = piece.file ? piece.file.get() : input_});
    }
    return packed;
  }

 private:
  bool version_changes() const { return plan_->name.version_text != facts_->name->version_text; }

  /// The .dist-info and .data folders carry the project and its version in their names.
  std::string renamed(const std::string& path) const {
    if (!version_changes() && !plan_->metadata) return path;
    const std::string stem = fs::path(facts_->dist_info).stem();
    if (!path.starts_with(stem + ".dist-info/") && !path.starts_with(stem + ".data/")) return path;
    return fmt("{}-{}{}", plan_->metadata ? plan_->name.distribution : split_once(stem, "-").first,
               plan_->name.version_text, path.substr(stem.size()));
  }

  wheel::ZipEntry new_entry(const std::string& name, std::uint32_t mode, std::uint64_t size = 0) const {
    return {.name = name, .size = size, .mode = mode, .modified = time_};
  }

  Piece& add(wheel::ZipEntry entry, Pack pack) {
    return pieces_.emplace_back(Piece{.entry = std::move(entry), .pack = std::move(pack)});
  }

  /// WHEEL and METADATA as they must be; empty for other members.
  std::optional<pep::Headers> new_headers(const std::string& member) const {
    std::optional<pep::Headers> headers;
    if (member == facts_->dist_info_path("WHEEL")) {
      headers = *facts_->wheel_file;
      if (!plan_->keeps_tags_in_wheel_file) headers->set("Tag", plan_->name.tags());
      if (const std::string& build = plan_->name.build; build != facts_->name->build)
        headers->set("Build", build.empty() ? Strings() : Strings{build});
    } else if (member == facts_->dist_info_path("METADATA")) {
      headers = plan_->metadata.value_or(*facts_->metadata);
      if (version_changes()) headers->set("Version", {plan_->name.version_text});
      if (!plan_->requires_python.empty()) headers->set("Requires-Python", {plan_->requires_python});
      if (headers->all("Requires-Dist") != plan_->requirements)
        headers->set("Requires-Dist", plan_->requirements);
    }
    return headers;
  }

  bool is_compressed_as_wanted(const wheel::Member& member) const {
    const int level = settings_->compression;
    return member.size == 0 ||
           (member.method == wheel::method_stored ? level == 0 : level == sys::adaptive_compression);
  }

  void add_member(const wheel::Member& member) {
    if (wheel::is_record_or_signature(*facts_, member.name) || plan_->removed.contains(member.name) ||
        member.name == facts_->dist_info_path(sbom_file))
      return;
    Piece piece = {.entry = static_cast<const wheel::ZipEntry&>(member), .sha256 = member.sha256};
    if (const auto moved = plan_->moved_programs.find(member.name); moved != plan_->moved_programs.end()) {
      add(new_entry(member.name, program_mode), text(launcher_for(plan_->name.project(), moved->second)));
      piece.entry = new_entry(moved->second, program_mode, member.size);
    }
    if (const auto headers = new_headers(member.name)) {
      piece.pack = text(headers->text());
    } else if (plan_->rewritten.contains(member.name)) {
      piece.pack = text(plan_->rewritten.at(member.name));
    } else if (plan_->pruned.contains(member.name)) {
      piece.pack = [this, &member](Packer& packer, unsigned jobs) {
        return pack_pruned(member, packer, jobs);
      };
    } else if (const auto edits = plan_->edits.find(member.name); edits != plan_->edits.end()) {
      const bool can_splice =
          member.method == wheel::method_deflated && is_compressed_as_wanted(member) && !edits->second.strip;
      piece.is_for_one_thread = can_splice;
      piece.pack = [this, &member, edits, can_splice](Packer& packer, unsigned jobs) {
        const auto original = wheel::open_entry(*input_, member);
        const elf::EditedFile edited(*original, *member.elf, edits->second);
        if (!can_splice) return packer.pack(edited, jobs);
        return packer.splice(Slice(*input_, member.data_offset, member.compressed_size), member.size, edited);
      };
    } else if (!is_compressed_as_wanted(member) || piece.entry.name != member.name) {
      piece.pack = [this, &member](Packer& packer, unsigned jobs) {
        return packer.pack(*wheel::open_entry(*input_, member), jobs);
      };
    }
    pieces_.push_back(std::move(piece));
  }

  Packed pack_pruned(const wheel::Member& member, Packer& packer, unsigned jobs) {
    const auto original = wheel::open_entry(*input_, member);
    const gpu::PrunedFile pruned(*original, plan_->pruned.at(member.name), settings_->output_folder);
    for (const std::string& reason : pruned.refusals()) {
      const std::scoped_lock lock(mutex_);
      notes_.insert(fmt("{}: some code for other GPUs stays, because {}", member.name, reason));
    }
    // Kernels are compressed already, so a higher level would spend its time for little gain.
    constexpr int level = 4;
    return packer.pack(pruned, jobs, level);
  }

  void add_library(const Bundled& library) {
    add(new_entry(library.member, program_mode, library.file->content().size()),
        [&library](Packer& packer, unsigned jobs) { return pack_library(library, packer, jobs); });
  }

  void add_file(const std::string& member, const fs::path& path) {
    const bool is_program = (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none;
    add(new_entry(member, is_program ? program_mode : plain_mode, fs::file_size(path)),
        [&path](Packer& packer, unsigned jobs) {
          const sys::File file = sys::File::open(path);
          if (file.size() <= Packer::largest_small) return packer.pack(file, jobs);
          std::string sha256;
          return packer.pack_once(
              {.content = file,
               .identity = [&] { return Strings{sha256.empty() ? sys::sha256_of(file) : sha256}; },
               .when_packed = [&](const sys::ContentSums& sums) { sha256 = hex(sums.sha256); }},
              jobs);
        });
  }

  void add_sbom(Packer& packer) {
    const std::string name = facts_->dist_info_path(sbom_file);
    const wheel::Member* own = facts_->member(name);
    if (!own && plan_->bundled.empty()) return;
    const Value earlier =
        own ? parse_json(wheel::read_dist_info_file(*input_, *facts_, sbom_file), name) : Value();
    std::map<std::string_view, std::string_view> hashes;
    for (const Piece& piece : pieces_) hashes[piece.entry.name] = piece.sha256;
    const Value sbom = make_sbom(*plan_, earlier, [&](const std::string& member) {
      return hashes.contains(member) ? hex(hashes.at(member)) : "";
    });
    if (sbom["components"].items().empty()) return;
    add(new_entry(name, plain_mode), text(to_json(sbom))).make(packer, 1);
  }

  void add_record(Packer& packer) {
    std::string record;
    for (const Piece& piece : pieces_) {
      if (piece.entry.is_folder()) continue;
      record += pep::format_record({{.path = piece.entry.name,
                                     .hash = "sha256=" + sys::base64_url(piece.sha256),
                                     .size = std::to_string(piece.entry.size)}});
    }
    const std::string name = renamed(facts_->dist_info_path("RECORD"));
    record += pep::format_record({{.path = name}});
    add(new_entry(name, plain_mode), text(std::move(record))).make(packer, settings_->jobs);
  }

  const OutputSettings* settings_;
  const sys::File* input_;
  const wheel::Facts* facts_;
  const Plan* plan_;
  wheel::ZipTime time_;  ///< Of the new members.
  std::vector<Piece> pieces_;
  std::mutex mutex_;
  std::set<std::string> notes_;
};

}  // namespace

PackedWheel assemble(const Original& original, const Plan& plan, const OutputSettings& settings,
                     const store::Cache& cache, Progress& progress,
                     const std::function<void()>& when_done_with_members) {
  Assembly assembly(original, plan, settings);
  Meter meter(progress, "packing", assembly.bytes_to_pack());
  Packer packer(cache, settings.output_folder, settings.compression, meter);
  assembly.pack(packer);
  when_done_with_members();
  return assembly.finish(packer);
}

}  // namespace wheelsmith::repair
