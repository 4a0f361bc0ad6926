#include "compile/direct_mode.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "shared_cache/storage_helper.hpp"
#include "sys/deflate.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/inflate.hpp"

namespace wheelsmith::compile {
namespace {

/// A command has an entry for each state of its headers, as on two branches.
constexpr size_t most_entries = 4;

void remove_unused_notes(const fs::path& folder) {
  const auto oldest = fs::file_time_type::clock::now() - std::chrono::days(30);
  for (const fs::path& note : sys::list_folder(folder)) {
    std::error_code is_gone;
    if (fs::last_write_time(note, is_gone) < oldest) unlink(note.c_str());
  }
}

}  // namespace

DirectMode::DirectMode(const CompilerCommand& command, const Strings& options,
                       const RecorderSettings& settings, const RunSettings& run)
    : run_(&run), relative_(settings.cache_root, fs::current_path()) {
  // ccache's own key has the options too. This one must have what the wrappers hide from ccache.
  const auto value_of = [&](const char* name) {
    return command.environment.contains(name) ? command.environment.at(name) : "";
  };
  Strings parts = {std::string(base_name(run.toolchain_folder)),
                   std::string(base_name(command.argv.front()))};
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "WHEELSMITH_DEPENDENCY_PREFIXES"})
    parts.push_back(join(mapped(split(value_of(name), ':'), std::cref(relative_)), ":"));
  const fs::path link = fs::path(value_of("WHEELSMITH_CELL_DIR")) / "site-packages";
  std::error_code has_no_link;
  const std::string packages = fs::read_symlink(link, has_no_link);
  const Strings name_outputs = words("-o --output-file -MF -MT -MQ --dependency-output -optf --options-file");
  for (size_t i = 0; i < options.size(); ++i) {
    if (contains(name_outputs, options[i])) {
      ++i;
    } else if (!options[i].empty() && !options[i].starts_with('@')) {
      parts.push_back(relative_(has_no_link ? options[i] : replace_all(options[i], packages, link.native())));
    }
  }
  const std::string name = sys::fingerprint(parts);
  key_ = "note 1 " + name;
  file_ = fs::path(run.notes_folder) / name.substr(0, 2) / name;
}

void DirectMode::take_in(const std::string& note) {
  try {
    const MemorySource packed(note);
    const std::uint64_t size = ByteReader(note).u32();
    const std::string bytes = sys::InflatedSource(Slice(packed, 4, packed.size() - 4), size).bytes(0, size);
    ByteReader in(bytes);
    const CompileCost cost = {.seconds = static_cast<double>(in.u64()) / 1000, .peak_memory = in.u64()};
    if (cost.seconds > 0) cost_ = cost;
    while (in.remaining() > 0) {
      Entry entry = {.salt = std::string(in.take(in.u32())), .lookups = std::string(in.take(in.u32()))};
      if (is_hexadecimal(entry.salt) && !find_by(entries_, &Entry::salt, entry.salt))
        entries_.push_back(std::move(entry));
    }
  } catch (const Error&) {
    return;
  }
}

std::string DirectMode::note() const {
  std::string bytes = encode_number(static_cast<std::uint64_t>(cost_.seconds * 1000), 8) +
                      encode_number(cost_.peak_memory, 8);
  for (size_t i = 0; i < std::min(entries_.size(), most_entries); ++i) {
    for (const std::string* field : {&entries_[i].salt, &entries_[i].lookups})
      bytes.append(encode_number(field->size(), 4)).append(*field);
  }
  return encode_number(bytes.size(), 4) + sys::deflate_part(bytes, true);
}

std::optional<std::string> DirectMode::find(const std::function<bool(const std::string&)>& ask_ccache) {
  size_t next = 0;
  const auto try_new_entries = [&](bool are_from_elsewhere) -> std::optional<std::string> {
    for (; next < entries_.size(); ++next) {
      Entry& entry = entries_[next];
      std::optional<std::string> trace = HeaderLookups(entry.lookups).repeat();
      if (!trace) continue;
      if (!ask_ccache(entry.salt)) {
        entry.lookups.clear();  // Its object was evicted, or ccache has a reason to preprocess it.
        continue;
      }
      std::swap(entries_.front(), entry);
      save(are_from_elsewhere, false);
      return trace;
    }
    return std::nullopt;
  };
  try {
    if (sys::is_file(file_)) take_in(sys::read_file(file_));
    if (auto trace = try_new_entries(false); trace || run_->helper_socket.empty()) return trace;
    take_in(shared_cache::StorageClient(run_->helper_socket).get(key_).value_or(""));
  } catch (const Error&) {
    return std::nullopt;
  }
  return try_new_entries(true);
}

void DirectMode::remember(const std::string& salt, std::string_view lookups, const fs::path& source,
                          const CompilerCall& call) {
  const auto found = HeaderLookups::from_trace(lookups, source, relative_, call.start);
  if (!found) return;
  if (call.cost.seconds > 0) cost_ = call.cost;
  std::erase_if(entries_, [](const Entry& entry) { return entry.lookups.empty(); });
  entries_.insert(entries_.begin(), {.salt = salt, .lookups = found->text()});
  save(true, true);
}

void DirectMode::save(bool is_new_here, bool is_new_everywhere) const {
  try {
    if (is_new_here) {
      remove_unused_notes(file_.parent_path());
      sys::write_file(file_, note());
    }
    sys::mark_used(file_);
    if (!run_->helper_socket.empty())
      shared_cache::StorageClient(run_->helper_socket).put(key_, sys::read_file(file_), is_new_everywhere);
  } catch (const Error&) {
    return;  // Without its note, the file is only preprocessed once more.
  }
}

}  // namespace wheelsmith::compile
