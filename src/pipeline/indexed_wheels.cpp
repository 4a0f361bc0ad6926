#include "pipeline/indexed_wheels.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "compare/pairing.hpp"
#include "pep/name.hpp"
#include "publish/selection.hpp"
#include "publish/simple_index.hpp"
#include "publish/static_index.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::pipeline {

std::vector<publish::Listed> list_in_channels(const publish::SimpleIndexReader& reader,
                                              const std::string& index, const std::string& project,
                                              const std::set<std::string>& expected) {
  Strings channels = reader.channels(index);
  for (const std::string& channel : expected) add_unique(channels, channel);
  add_unique(channels, std::string());
  std::vector<publish::Listed> all;
  for (const std::string& channel : channels) {
    auto files = reader.list(index, project, channel);
    if (!files) fail("{} does not look like a simple index", sys::url_for_display(index));
    for (publish::Listed& file : *files) all.emplace_back(std::move(file)).channel = channel;
  }
  return all;
}

compare::Source source_for(const publish::Listed& file,
                           std::function<sys::File(const publish::Listed&)> download) {
  return {.file = file.file_name,
          .identity = store::Identity::of(pep::WheelName::parse(file.file_name), {}),
          .sha256 = file.sha256,
          .open = [file, download = std::move(download)] { return download(file); }};
}

bool is_index(const std::string& argument) {
  if (argument.contains("://")) return true;
  return sys::is_folder(argument) && sys::list_folder(argument, "*.whl").empty() &&
         (sys::is_file(fs::path(argument) / "index.json") || !sys::find_paths(argument, "*/*.whl").empty());
}

WheelIndex::WheelIndex(const std::string& address, const store::Cache& cache, Progress& progress)
    : name_(sys::url_for_display(address)) {
  const fs::path folder = sys::path_in_file_url(address);
  if (matches_any({"https://*", "http://*"}, lower(address))) {
    const publish::SimpleIndexReader reader({.url = address}, progress);
    list_ = [reader, index = sys::with_final_slash(address)](const std::string& project) {
      return list_in_channels(reader, index, project);
    };
    download_ = [reader, scratch = cache.root(), &progress](const publish::Listed& file) {
      progress.say("fetching " + file.file_name);
      return reader.download(file, scratch);
    };
  } else if (folder.native().contains("://") || sys::is_file(folder / "index.json")) {
    const auto index =
        std::make_shared<publish::StaticIndex>(publish::open_storage(address, progress), progress);
    list_ = [index](const std::string& project) { return index->list(project); };
    download_ = [index, scratch = cache.root()](const publish::Listed& file) {
      return index->download(file, scratch);
    };
  } else {
    if (!sys::is_folder(folder)) fail("{}: there is no such index", address);
    list_ = [folder](const std::string& project) {
      return mapped(sys::list_folder(folder / project, "*.whl"), [](const fs::path& file) {
        return publish::Listed{.file_name = file.filename(), .url = file};
      });
    };
    download_ = [](const publish::Listed& file) { return sys::File::open(file.url); };
  }
}

compare::Sources WheelIndex::sources_of(const std::vector<publish::Listed>& files) const {
  compare::Sources sources;
  std::set<std::string> names;  // Several channels may list one file.
  for (const publish::Listed& file : files) {
    if (!pep::WheelName::try_parse(file.file_name) || !names.insert(file.file_name).second) continue;
    compare::Source& source = sources.emplace_back(source_for(file, download_));
    source.list_libraries = [index = *this, project = source.identity.name.libraries_project()] {
      return index.sources_of(index.list_(project));
    };
  }
  return sources;
}

compare::Sources WheelIndex::release(const std::string& requirement) const {
  const auto [project, version] = split_once(requirement, "==");
  if (!pep::is_valid_name(project)) fail("name a release as NAME==VERSION, and not as '{}'", requirement);
  std::vector<publish::Listed> files = list_(pep::canonical_name(project));
  std::erase_if(files,
                [](const publish::Listed& file) { return !pep::WheelName::try_parse(file.file_name); });
  if (files.empty()) fail("{} has no wheel of {}", name_, project);
  return sources_of(publish::files_of_versions(files, {std::string(version)}, name_));
}

compare::Sources WheelIndex::before(const compare::Sources& newer) const {
  std::set<std::string> channels;
  Strings projects;
  for (const compare::Source& wheel : newer) {
    channels.insert(wheel.identity.channel);
    add_unique(projects, wheel.identity.name.project());
  }
  compare::Sources all;
  for (const std::string& project : projects) {
    std::vector<publish::Listed> files = list_(project);
    std::erase_if(files, [](const publish::Listed& file) { return file.is_yanked; });
    std::ranges::stable_partition(
        files, [&](const publish::Listed& file) { return channels.contains(file.channel); });
    const compare::Sources listed = sources_of(files);
    compare::Sources others = listed;
    for (const compare::Source& wheel : newer) {
      const auto hash_of = [](const compare::Source& it) {
        return it.sha256.empty() ? sys::sha256_of(it.open()) : it.sha256;
      };
      const compare::Source* twin = find_by(others, &compare::Source::file, wheel.file);
      if (!twin || hash_of(*twin) != hash_of(wheel)) continue;
      std::erase_if(others, [&](const compare::Source& it) {
        return compare::release_order(it.identity.name) >= compare::release_order(wheel.identity.name);
      });
    }
    append(all, others.empty() ? listed : others);
  }
  if (all.empty() && !projects.empty()) fail("{} has no wheel of {}", name_, projects.front());
  return all;
}

}  // namespace wheelsmith::pipeline
