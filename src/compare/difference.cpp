#include "compare/difference.hpp"

#include <ranges>

#include "base/wording.hpp"
#include "compare/losses.hpp"
#include "compare/member_changes.hpp"
#include "compare/pairing.hpp"
#include "wheel/linux_view.hpp"
#include "wheel/variant_needs.hpp"

namespace wheelsmith::compare {
namespace {

/// A wheel as its users get it, which is with its shared libraries if it was split.
struct Installed {
  Installed(const Source& source, const Reader& reader)
      : wheel(reader.open(source)), profile(Profile::of(wheel.facts, nullptr, reader.policy)) {
    if (const auto found = source.libraries_for(profile, reader.policy.platforms)) {
      libraries = reader.open(*found);
      profile = Profile::of(wheel.facts, &libraries->facts, reader.policy);
    }
  }

  std::vector<const OpenWheel*> files() const {
    return libraries ? std::vector{&wheel, &*libraries} : std::vector{&wheel};
  }
  Parts parts() const {
    return mapped(files(), [](const OpenWheel* file) { return &file->facts; });
  }

  OpenWheel wheel;
  std::optional<OpenWheel> libraries;
  Profile profile;
};

void add_stored_code(const wheel::Member& member, const policy::Gpus& gpus, Side& side) {
  if (const auto image = member.elf ? gpus.loose_image(*member.elf) : std::nullopt)
    side.targets[label_with_features(*image)].stored += member.size;
  for (const gpu::Container& container : member.stored_device_code()) {
    for (const gpu::Image& image : container.is_hollow ? std::span<const gpu::Image>() : container.images) {
      side.targets[label_with_features(image)].stored += image.size;
      if (image.is_ptx) side.newest_ptx = std::max(side.newest_ptx, {image.version[0], image.version[1]});
    }
  }
}

std::vector<std::uint64_t> oldest_driver_of(const Installed& wheel, const policy::Policy& policy) {
  const wheel::VariantNeeds needs(wheel.parts(), policy);
  gpu::Targets gpus;
  for (const auto& images : std::views::values(wheel.profile.gpu_code)) {
    for (const gpu::Image& image : images) {
      if (image.target.family == gpu::Family::Cuda) add_unique(gpus, image.target);
    }
  }
  return needs.uses(gpu::Family::Cuda) ? needs.driver_for(gpus) : policy::DriverVersion();
}

Side side_of(const Installed& wheel, const WheelKernels& kernels, const policy::Policy& policy) {
  const Profile& profile = wheel.profile;
  Side side = {.file = profile.file,
               .pythons = pythons_served(profile, policy),
               .system = profile.system,
               .oldest_system = profile.oldest_system,
               .oldest_driver = oldest_driver_of(wheel, policy),
               .unread = unread_code(kernels)};
  if (profile.unread_libraries)
    side.unread.push_back(fmt("{} {}: the wheel is not at hand", profile.name->libraries_project(),
                              profile.unread_libraries->text()));
  for (const wheel::Facts* part : wheel.parts()) {
    side.size += part->size;
    side.unpacked_size += part->unpacked_size();
    if (const wheel::LinuxView view(*part, policy.platforms); view.portability)
      side.oldest_libc = std::max(side.oldest_libc, view.portability->best.version);
    for (const wheel::Member& member : part->members) add_stored_code(member, policy.gpus, side);
    for (const std::string& path : part->unexamined_for_gpus()) {
      if (part->member(path)->is_foreign_binary)
        side.unread.push_back(fmt("{}: binaries for Windows and macOS are not searched for it", path));
    }
  }
  for (const auto& index : std::views::values(kernels)) {
    for (const auto& instances : std::views::values(index->by_symbol)) {
      for (const auto& [target, code] : instances) {
        TargetTotals& totals = side.targets[target];
        ++totals.kernels;
        totals.kernel_bytes += code.bytes;
      }
    }
  }
  return side;
}

/// Makes one succession of two sides that have one variant each and no name in common.
void pair_strangers(const Sources& older, Pairing& pairing) {
  if (pairing.successions.size() != 1 || !pairing.successions.front().older.empty()) return;
  std::vector<size_t> candidates = pairing.left_behind;
  for (size_t i = 0; pairing.left_behind.empty() && i < older.size(); ++i) {
    if (!older[i].identity.name.is_of_shared_libraries()) candidates.push_back(i);
  }
  std::set<Strings> variants;
  for (const size_t i : candidates)
    variants.insert({older[i].identity.name.project(), older[i].identity.name.version_and_label()});
  if (variants.size() != 1) return;
  pairing.successions.front().older = candidates;
  pairing.left_behind.clear();
}

class Differ {
 public:
  Differ(const Sources& older, const Sources& newer, const Sources& downstream, const Reader& reader)
      : older_(&older), newer_(&newer), reader_(&reader), kernel_reader_(reader) {
    for (const Source& user : downstream) downstream_.push_back(reader.open(user).facts);
  }

  Difference run() && {
    Pairing pairing = pair_variants(*older_, mapped(*newer_, &Source::identity), reader_->policy.platforms);
    pair_strangers(*older_, pairing);
    for (const Succession& succession : pairing.successions) add(succession);
    for (const size_t i : pairing.left_behind) result_.only_old.push_back((*older_)[i].file);
    if (result_.pairs.empty())
      fail("nothing on the old side comes before {}; it has {}", abridged(result_.only_new, 3),
           older_->empty() ? "no such wheel" : abridged(mapped(*older_, &Source::file), 3));
    return std::move(result_);
  }

 private:
  /// The profiles have only what the names tell, until their wheels are read.
  struct Wheels {
    std::vector<Profile> profiles;
    Profiles all() const {
      return mapped(profiles, [](const Profile& it) { return &it; });
    }
  };

  Wheels named(const Sources& sources, const std::vector<size_t>& positions) const {
    return {mapped(positions, [&](size_t i) {
      return Profile::of_file_name(sources[i].file, reader_->policy.platforms);
    })};
  }

  /// Returns the position of the old wheel that each new one is compared with, if any.
  static std::vector<std::optional<size_t>> match(const Wheels& before, const Wheels& now) {
    if (before.profiles.size() == 1 && now.profiles.size() == 1) return {0};
    const auto found =
        mapped(now.profiles, [&](const Profile& it) { return predecessor_of(it, before.all(), now.all()); });
    const auto is_same_python = [&](size_t i) {
      return found[i] && found[i]->shares_a_python_with(now.profiles[i]);
    };
    // Next to pairs of one Python, a pair of two Pythons would only repeat them.
    const bool has_better = std::ranges::any_of(std::views::iota(size_t{0}, found.size()), is_same_python);
    std::vector<std::optional<size_t>> matches(found.size());
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] && (is_same_python(i) || !has_better)) matches[i] = found[i] - before.profiles.data();
    }
    return matches;
  }

  void add(const Succession& succession) {
    Wheels before = named(*older_, succession.older);
    Wheels now = named(*newer_, succession.newer);
    const std::vector<std::optional<size_t>> matches = match(before, now);
    for (size_t i = 0; i < matches.size(); ++i) {
      const std::optional<size_t> old = matches[i];
      if (!old) {
        result_.only_new.push_back(now.profiles[i].file);
        continue;
      }
      const Installed older((*older_)[succession.older[*old]], *reader_);
      const Installed newer((*newer_)[succession.newer[i]], *reader_);
      result_.pairs.push_back(compare(older, newer));
      before.profiles[*old] = older.profile;
      now.profiles[i] = newer.profile;
    }
    for (size_t i = 0; i < before.profiles.size(); ++i) {
      if (!contains(matches, i)) result_.only_old.push_back(before.profiles[i].file);
    }
    for (const auto& [system, pythons] : lost_pythons(before.all(), now.all(), reader_->policy))
      result_.lost_pythons.push_back({.variant = variant_text(*now.profiles.front().name),
                                      .system = system,
                                      .pythons = mapped(pythons, &pep::Python::text)});
  }

  PairDifference compare(const Installed& older, const Installed& newer) {
    const policy::Policy& policy = reader_->policy;
    const std::vector<WheelKernels> kernels = kernel_reader_.read({older.files(), newer.files()});
    auto changes = std::make_shared<const KernelChanges>(kernel_changes(kernels[0], kernels[1]));
    for (const PairDifference& earlier : result_.pairs) {
      if (*earlier.kernels == *changes) changes = earlier.kernels;
    }
    PairDifference pair = {
        .older = side_of(older, kernels[0], policy),
        .newer = side_of(newer, kernels[1], policy),
        .lost_gpus = lost_gpus(older.profile, {&newer.profile}, policy.gpus),
        .gpus_left_with_ptx = gpus_left_with_ptx(older.profile, newer.profile, policy.gpus),
        .lost_contents = lost_contents(older.profile, newer.profile),
        .requirements = requirement_changes(older.wheel.facts, newer.wheel.facts),
        .libraries = library_changes(older.files(), newer.files(), policy),
        .files = file_changes(older.parts(), newer.parts()),
        .kernels = changes};
    Parts users;
    for (const wheel::Facts& user : downstream_) {
      const bool fits = wheel::can_be_installed_together(*newer.profile.name, *user.name, policy.platforms);
      (fits ? pair.downstream : pair.unfit_downstream).push_back(user.file_name);
      if (fits) users.push_back(&user);
    }
    pair.exports = removed_exports(older.parts(), newer.parts(), users);
    return pair;
  }

  const Sources* older_;
  const Sources* newer_;
  const Reader* reader_;
  KernelReader kernel_reader_;
  std::vector<wheel::Facts> downstream_;
  Difference result_;
};

}  // namespace

Difference difference(const Sources& older, const Sources& newer, const Sources& downstream,
                      const Reader& reader) {
  return Differ(older, newer, downstream, reader).run();
}

}  // namespace wheelsmith::compare
