#include "wheel/facts.hpp"

#include <map>
#include <numeric>

#include "base/glob.hpp"
#include "base/input_diagnostics.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "gpu/fat_binary.hpp"
#include "gpu/mentions.hpp"
#include "pep/name.hpp"
#include "policy/vendors.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"
#include "wheel/absolute_paths.hpp"
#include "wheel/code_traits.hpp"
#include "wheel/kernel_packs.hpp"
#include "wheel/known_members.hpp"
#include "wheel/measured_source.hpp"
#include "wheel/python_source.hpp"

namespace wheelsmith::wheel {
namespace {

constexpr std::uint64_t largest_text = 16 * mebibyte;

void find_dist_info(Facts& facts) {
  for (const Member& member : facts.members) {
    const std::string_view top = split_once(member.name, "/").first;
    if (top.ends_with(".dist-info") && member.name.contains('/'))
      add_unique(facts.dist_info_folders, std::string(top));
  }
  for (const std::string& folder : facts.dist_info_folders) {
    const bool ours =
        facts.name && pep::canonical_name(split_once(folder, "-").first) == facts.name->project();
    if (ours || facts.dist_info.empty()) facts.dist_info = folder;
  }
}

pep::Headers read_headers(const sys::File& file, const Facts& facts, std::string_view name) {
  const std::string text = read_dist_info_file(file, facts, name);
  if (without_bom(text) != text)
    fail("it starts with a byte order mark, which hides every field from installers");
  pep::Headers headers(text);
  if (headers.entries().size() > limits::metadata_fields)
    fail("it has more fields than the limit of {}", limits::metadata_fields);
  std::uint64_t tags = 0;
  for (const std::string& line : headers.all("Tag")) {
    // Each line stands for every combination of its dotted parts.
    std::uint64_t combinations = 1;
    for (const std::string& part : split(line, '-'))
      combinations = std::min(combinations * (std::ranges::count(part, '.') + 1), limits::tags + 1);
    tags += combinations;
  }
  if (tags > limits::tags) fail("it has more tags than the limit of {}", limits::tags);
  return headers;
}

void record_sums(const MeasuredSource::Sums& sums, const std::string& record_algorithm, Member& member) {
  if (sums.crc32 != member.crc32)
    fail("its CRC is {:08x}, but the archive says {:08x}", sums.crc32, member.crc32);
  member.sha256 = sums.sha256;
  if (record_algorithm != "sha256") member.other_hash = record_algorithm + "=" + sys::base64_url(sums.digest);
}

void examine_binary(const ByteSource& content, const gpu::DeviceCodeReader& device_code, Member& member) {
  member.elf = attempt([&] { return elf::Summary::read(content); });
  if (!member.is_host_binary()) return;
  try {
    gpu::DeviceCode code = device_code.read(content, *member.elf);
    member.device_code = std::move(code.loadable);
    member.auxiliary_code = std::move(code.auxiliary);
    member.is_unexamined_for_gpus = code.has_unknown_code || member.elf->sections.empty();
  } catch (const Error& error) {
    member.device_code_problem = error.what();
  }
}

bool is_loose_fat_binary_or_ptx(const ByteSource& content, std::string_view name) {
  const std::string start = content.bytes(0, std::min<std::uint64_t>(content.size(), gpu::hip_magic.size()));
  return name.ends_with(".ptx") || name.ends_with(".fatbin") || start.starts_with(gpu::cuda_magic) ||
         start.starts_with(gpu::hip_magic) || start.starts_with(gpu::compressed_hip_magic);
}

void read_python(const ByteSource& content, Member& member) {
  // Files that import and load nothing share one record.
  static const auto plain = std::make_shared<const PythonSource>();
  const PythonSource source =
      PythonSource::scan(content.bytes(0, member.size), base_name(member.name) == "__init__.py");
  member.python = source == *plain ? plain : std::make_shared<const PythonSource>(source);
}

void read_script(const ByteSource& content, Member& member) {
  if (member.name.ends_with(".py")) read_python(content, member);
  if (is_build_description(member.name)) {
    member.absolute_paths = exported_paths_in(content.bytes(0, member.size), member.name);
  } else if (content.starts_with("#!")) {
    std::string interpreter = interpreter_in(content.bytes(0, std::min<std::uint64_t>(member.size, 1024)));
    if (!interpreter.empty()) member.absolute_paths = Strings{std::move(interpreter)};
  }
}

void read_extras(const ByteSource& content, const Extras& extras, Member& member) {
  if (member.is_foreign_binary) member.foreign = attempt([&] { return elf::read_foreign_binary(content); });
  if (is_header(member.name) && member.size <= largest_text)
    member.includes = scan_includes(content.bytes(0, member.size));
  if (!member.elf && member.size <= largest_text) read_script(content, member);
  if (member.is_host_binary()) {
    const bool may_open_a_runtime = member.device_code.empty() && member.elf->imports("dlopen");
    member.code = std::make_shared<CodeTraits>(CodeTraits::read(
        content, *member.elf, member.name, may_open_a_runtime ? extras.gpu_texts : Strings()));
  }
  if (member.elf && matches_any(extras.target_names_in, policy::public_name(member.name)))
    member.targets_named = gpu::amd_targets_mentioned(content);
}

void examine(const sys::File& file, const std::string& record_algorithm, const Extras& extras, unsigned jobs,
             Meter& meter, Member& member) {
  try {
    const auto content = open_entry(file, member);
    const bool is_elf = elf::is_elf(*content);
    member.is_foreign_binary = elf::is_foreign_binary(*content, member.name);
    member.is_unexamined_for_gpus =
        member.is_foreign_binary || is_loose_fat_binary_or_ptx(*content, member.name);
    MeasuredSource measured(*content, record_algorithm, jobs, meter);
    gpu::DeviceCodeReader device_code;
    if (is_elf) device_code.scout(measured);
    record_sums(measured.finish(), record_algorithm, member);
    if (is_elf) examine_binary(*content, device_code, member);
    member.is_lfs_pointer = is_lfs_pointer(*content);
    if (extras.for_audit) read_extras(*content, extras, member);
  } catch (const Error& error) {
    member.damage = error.what();
  }
}

/// Those of the extras that decide what is learnt of a member.
std::string settings_of(const Extras& extras) {
  return fmt("{} {} {}", extras.for_audit, sys::fingerprint(extras.target_names_in),
             sys::fingerprint(extras.gpu_texts));
}

/// The members that RECORD does not hash with SHA-256.
std::map<const Member*, std::string> other_algorithms(const Facts& facts) {
  std::map<const Member*, std::string> algorithms;
  if (!facts.record) return algorithms;
  for (const pep::RecordRow& row : *facts.record) {
    const std::string_view algorithm = split_once(row.hash, "=").first;
    if (algorithm != "sha256" && facts.member(row.path) && sys::Hasher::knows(algorithm))
      algorithms[facts.member(row.path)] = algorithm;
  }
  return algorithms;
}

auto name_at(const Facts& facts) {
  return [&facts](std::uint32_t position) { return std::string_view(facts.members[position].name); };
}

}  // namespace

std::string Member::measured_hash() const {
  if (!other_hash.empty() || sha256.empty()) return *other_hash;
  return "sha256=" + sys::base64_url(sha256);
}

std::vector<gpu::Container> Member::stored_device_code() const {
  std::vector<gpu::Container> all = *device_code;
  for (gpu::Container& container : all)
    std::erase_if(container.images, [](const gpu::Image& image) { return image.is_linked_on_loading; });
  append(all, auxiliary_code);
  std::ranges::stable_sort(all, {}, &gpu::Container::offset);
  return all;
}

Strings Facts::unexamined_for_gpus() const {
  const bool is_for_linux = name && join(name->platforms, ".").contains("linux");
  Strings names;
  for (const Member& each : members) {
    if (each.is_unexamined_for_gpus && !(each.is_foreign_binary && is_for_linux)) names.push_back(each.name);
  }
  return names;
}

void Facts::sort_names() {
  by_name.resize(members.size());
  std::ranges::iota(by_name, 0);
  std::ranges::stable_sort(by_name, {}, name_at(*this));
}

const Member* Facts::member(std::string_view path) const {
  const auto after = std::ranges::upper_bound(by_name, path, {}, name_at(*this));
  return after != by_name.begin() && members[after[-1]].name == path ? &members[after[-1]] : nullptr;
}

std::vector<std::string_view> Facts::names_starting_with(std::string_view prefix, size_t most) const {
  std::vector<std::string_view> names;
  for (auto next = std::ranges::lower_bound(by_name, prefix, {}, name_at(*this));
       next != by_name.end() && names.size() < most && members[*next].name.starts_with(prefix); ++next)
    names.emplace_back(members[*next].name);
  return names;
}

std::uint64_t Facts::unpacked_size() const {
  std::uint64_t total = 0;
  for (const Member& each : members) total += each.size;
  return total;
}

std::string Facts::dist_info_path(std::string_view file) const {
  return fmt("{}/{}", dist_info, is_sdist() && file == "METADATA" ? "PKG-INFO" : file);
}

bool Facts::is_damaged(std::string_view file) const {
  const Member* found = member(dist_info_path(file));
  return found && !found->damage.empty();
}

std::string read_dist_info_file(const sys::File& file, const Facts& facts, std::string_view name) {
  const Member* member = facts.member(facts.dist_info_path(name));
  if (!member) fail("it is missing");
  const std::uint64_t limit = name == "RECORD" ? limits::listing_size : limits::metadata_size;
  if (member->size > limit) fail("it is {} bytes, over the limit of {} MiB", member->size, limit / mebibyte);
  return open_entry(file, *member)->bytes(0, member->size);
}

Facts read_outline(const sys::File& file, const std::string& file_name) {
  Facts facts = {.file_name = file_name, .size = file.size()};
  facts.name = attempt([&] { return pep::WheelName::parse(file_name); });
  facts.archive = attempt([&] {
    ZipDirectory directory = ZipDirectory::read(file);
    facts.members.reserve(directory.entries.size());
    for (ZipEntry& entry : std::exchange(directory.entries, {}))
      facts.members.push_back({{std::move(entry)}});
    facts.sort_names();
    return directory;
  });
  find_dist_info(facts);
  facts.metadata = attempt([&] { return read_headers(file, facts, "METADATA"); });
  facts.wheel_file = attempt([&] { return read_headers(file, facts, "WHEEL"); });
  facts.record = attempt([&] { return pep::parse_record(read_dist_info_file(file, facts, "RECORD")); });

  if (const auto text = attempt([&] { return read_dist_info_file(file, facts, "entry_points.txt"); }))
    facts.entry_points = *text;
  if (facts.name && facts.name->is_variant()) {
    facts.variant = attempt([&] {
      return pep::VariantFile::of_wheel(read_dist_info_file(file, facts, pep::variant_file_name),
                                        facts.name->label);
    });
  }
  return facts;
}

Facts read_facts(const sys::File& file, const std::string& file_name, unsigned jobs, const Extras& extras) {
  Facts facts = read_outline(file, file_name);
  // The largest first, so that no thread is left with one at the end.
  std::vector<size_t> order(facts.members.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return facts.members[index].size; });
  const auto algorithms = other_algorithms(facts);
  Progress silent;
  Meter meter(extras.progress ? *extras.progress : silent, "reading", facts.unpacked_size());
  const auto known =
      extras.known ? extras.known->reader_for(file, settings_of(extras)) : KnownMembers::Reader();
  sys::parallel_for(order.size() + 1, jobs, [&](size_t task) {
    if (task == 0) {
      if (extras.hash_whole_file) facts.sha256 = sys::sha256_of(file);
    } else {
      Member& member = facts.members[order[task - 1]];
      const std::string algorithm = algorithms.contains(&member) ? algorithms.at(&member) : "sha256";
      const auto examine_it = [&] { examine(file, algorithm, extras, jobs, meter, member); };
      if (!known.examine_once(member, algorithm, examine_it)) meter.add(member.size);
    }
  });
  if (extras.for_audit) add_code_of_kernel_packs(file, facts);
  return facts;
}

void add_python_sources(const sys::File& file, unsigned jobs, Facts& facts) {
  sys::parallel_for(facts.members.size(), jobs, [&](size_t i) {
    Member& member = facts.members[i];
    if (member.name.ends_with(".py") && !member.elf && member.size <= largest_text)
      read_python(*open_entry(file, member), member);
  });
}

Facts read_facts(const fs::path& path, unsigned jobs, const Extras& extras) {
  return read_facts(sys::File::open(path), path.filename(), jobs, extras);
}

}  // namespace wheelsmith::wheel
