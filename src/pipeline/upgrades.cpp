#include "pipeline/upgrades.hpp"

#include "base/text.hpp"
#include "compare/pairing.hpp"
#include "pipeline/indexed_wheels.hpp"

namespace wheelsmith::pipeline {
namespace {

class UpgradeFinder {
 public:
  UpgradeFinder(GateFacts& facts, publish::Destination& destination, const compare::Reader& reader,
                fs::path scratch)
      : facts_(&facts), destination_(&destination), reader_(&reader), scratch_(std::move(scratch)) {}

  /// `given` are the wheels of one release that go to one channel, and `listed` is that channel's page.
  void add(const std::vector<size_t>& given, const std::vector<const publish::Listed*>& listed) {
    const auto release = compare::release_order(facts_->files[given.front()].name());
    compare::Sources older;
    auto newer = mapped(given, [&](size_t i) { return facts_->files[i].identity; });
    for (const publish::Listed* file : listed) {
      const auto name = pep::WheelName::try_parse(file->file_name);
      if (!name || compare::release_order(*name) > release) continue;
      const bool is_earlier = compare::release_order(*name) < release;
      if (is_earlier || is_rebuilt(*name, given)) older.push_back(source_of(*file));
      if (!is_earlier) newer.push_back(store::Identity::of(*name, {}));
    }

    const compare::Pairing pairing = compare::pair_variants(older, newer, reader_->policy.platforms);
    bool has_new_variant = false;
    for (const compare::Succession& succession : pairing.successions) {
      Upgrade upgrade;
      for (const size_t i : succession.newer) {
        if (i < given.size()) upgrade.newer.push_back(given[i]);
        if (i >= given.size()) add_unique(upgrade.systems_begun, system_of(newer[i]));
      }
      if (std::ranges::all_of(upgrade.newer, [&](size_t i) { return facts_->files[i].is_already_there; }))
        continue;
      has_new_variant = has_new_variant || succession.older.empty();
      complete(std::move(upgrade), older, succession.older);
    }
    // Without a new variant in their place, those that are left behind may just be published later.
    if (!has_new_variant) return;
    complete({.newer = given,
              .replaces_variants = true,
              .systems_begun = mapped(std::span(newer).subspan(given.size()),
                                      [&](const store::Identity& it) { return system_of(it); })},
             older, pairing.left_behind);
  }

 private:
  std::string system_of(const store::Identity& wheel) const {
    return compare::system_of(wheel.name, reader_->policy.platforms);
  }

  /// Whether a given wheel takes the listed one's place by a higher build tag.
  bool is_rebuilt(const pep::WheelName& listed, const std::vector<size_t>& given) const {
    return std::ranges::any_of(given, [&](size_t i) {
      const pep::WheelName& name = facts_->files[i].name();
      return dotted_numbers(name.build) > dotted_numbers(listed.build) &&
             name.version_and_label() == listed.version_and_label() && name.tags() == listed.tags();
    });
  }

  compare::Sources libraries_at_destination(const pep::WheelName& wheel) {
    compare::Sources sources;
    for (const publish::Listed& file : destination_->list(wheel.libraries_project())) {
      if (pep::WheelName::try_parse(file.file_name)) sources.push_back(source_of(file));
    }
    return sources;
  }

  /// The file must be a wheel.
  compare::Source source_of(const publish::Listed& file) {
    compare::Source source = source_for(file, [this](const publish::Listed& wanted) {
      reader_->progress->say(fmt("reading {}, to compare the release with it", wanted.file_name));
      return destination_->download(wanted, scratch_);
    });
    source.list_libraries = [this, name = source.identity.name] { return libraries_at_destination(name); };
    if (file.gpu_code.is_null()) return source;
    compare::Profile& profile =
        source.recorded.emplace(compare::Profile::of_file_name(file.file_name, reader_->policy.platforms));
    profile.requires_python = pep::Specifiers::parse(file.requires_python).value_or(pep::Specifiers());
    profile.gpu_code = compare::gpu_code_in(file.gpu_code);
    return source;
  }

  void complete(Upgrade upgrade, const compare::Sources& older, const std::vector<size_t>& chosen) {
    if (chosen.empty()) return;
    try {
      for (const size_t i : upgrade.newer) {
        GateFile& file = facts_->files[i];
        file.profile = reader_->read_profile(
            {.identity = file.identity, .recorded = file.profile, .list_libraries = [&] {
               return libraries_at_destination(file.name());
             }});
      }
      for (const size_t i : chosen) {
        const compare::Profile named =
            compare::Profile::of_file_name(older[i].file, reader_->policy.platforms);
        const bool is_followed = std::ranges::any_of(upgrade.newer, [&](size_t position) {
          const compare::Profile& wheel = facts_->files[position].profile;
          return wheel.installs_on(named.system) || named.installs_on(wheel.system);
        });
        upgrade.older.push_back(is_followed ? reader_->read_profile(older[i]) : named);
      }
    } catch (const Error& error) {
      upgrade.problem = error.what();
    }
    facts_->upgrades.push_back(std::move(upgrade));
  }

  GateFacts* facts_;
  publish::Destination* destination_;
  const compare::Reader* reader_;
  fs::path scratch_;
};

}  // namespace

void find_upgrades(GateFacts& facts, const std::vector<publish::Listed>& listed,
                   publish::Destination& destination, const compare::Reader& reader,
                   const fs::path& scratch_folder) {
  using Page = std::pair<std::string, std::string>;  // A channel and a project.
  std::map<Page, std::vector<const publish::Listed*>> pages;
  for (const publish::Listed& file : listed) {
    if (const auto name = pep::WheelName::try_parse(file.file_name); name && !file.is_yanked)
      pages[{file.channel, name->project()}].push_back(&file);
  }
  std::map<std::pair<std::string, ReleaseId>, std::vector<size_t>> releases;
  for (size_t i = 0; i < facts.files.size(); ++i) {
    const GateFile& file = facts.files[i];
    // Shared libraries are compared as a part of the wheels that require them.
    if (!file.name().is_sdist() && !file.is(recipe::Output::Kind::Libraries))
      releases[{facts.has_channels ? file.channel : "", release_of(file.name())}].push_back(i);
  }
  UpgradeFinder finder(facts, destination, reader, scratch_folder);
  for (const auto& [key, given] : releases) finder.add(given, pages[{key.first, std::get<0>(key.second)}]);
}

}  // namespace wheelsmith::pipeline
