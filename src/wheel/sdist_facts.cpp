#include "wheel/sdist_facts.hpp"

#include "base/input_diagnostics.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "sys/extract.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::wheel {
namespace {

bool is_pkg_info(const sys::ArchiveEntry& entry) { return split_once(entry.name, "/").second == "PKG-INFO"; }

void add_member(const sys::ArchiveEntry& entry, const std::string& start, Facts& facts) {
  Member& member = facts.members.emplace_back(Member{{.name = entry.name, .size = entry.size}});
  member.is_lfs_pointer = start.size() == entry.size && is_lfs_pointer(MemorySource(start));
  const std::string top(split_once(entry.name, "/").first);
  // Two are enough to show that there is not just one.
  if (facts.dist_info_folders.size() < 2) add_unique(facts.dist_info_folders, top);
  if (facts.dist_info.empty() || is_pkg_info(entry)) facts.dist_info = top;
  if (!is_pkg_info(entry)) return;
  facts.metadata = {.content = std::make_shared<pep::Headers>(start)};
  if (start.size() < entry.size || facts.metadata->entries().size() > limits::metadata_fields)
    facts.metadata = {.problem = "it is over the limit of size or of fields"};
}

}  // namespace

Facts read_sdist_facts(const fs::path& path) {
  const sys::File file = sys::File::open(path);
  Facts facts = {.file_name = path.filename(),
                 .size = file.size(),
                 .sha256 = sys::sha256_of(file),
                 .metadata = {.problem = "it is missing"}};
  facts.name = attempt([&] { return pep::WheelName::parse_distribution(facts.file_name); });
  facts.archive = attempt([&] {
    constexpr std::uint64_t largest_lfs_pointer = 1024;
    sys::scan_tar_gz(
        path,
        [](const sys::ArchiveEntry& entry) {
          return is_pkg_info(entry) ? limits::metadata_size : largest_lfs_pointer;
        },
        [&](const sys::ArchiveEntry& entry, const std::string& start) { add_member(entry, start, facts); });
    return ZipDirectory();
  });
  facts.sort_names();
  return facts;
}

}  // namespace wheelsmith::wheel
