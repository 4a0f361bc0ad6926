#include "pipeline/missing_cells.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pipeline/indexed_wheels.hpp"
#include "publish/static_index.hpp"
#include "recipe/output.hpp"
#include "sys/folder.hpp"
#include "sys/url.hpp"

namespace wheelsmith::pipeline {
namespace {

std::vector<publish::Listed> files_in_static_index(const std::string& address, const std::string& project,
                                                   Progress& progress) {
  publish::StaticIndex index(publish::open_storage(address, progress), progress);
  // An empty folder is a new index, such as a fresh branch for Pages. Any other may be a typing error.
  if (!index.exists() && !address.starts_with("s3://")) {
    const fs::path folder = sys::path_in_file_url(address);
    if (!sys::is_folder(folder))
      fail("--missing-from {}: there is no such folder; make it if the index is new", address);
    if (!sys::list_folder(folder, "[!.]*").empty())
      fail("--missing-from {}: this folder has no index.json, and is not empty as a new index would be",
           address);
  }
  return index.list(project);
}

/// A yanked file counts, since its name cannot be used again.
bool is_among(const recipe::Output& output, const std::vector<pep::WheelName>& names) {
  return std::ranges::any_of(names, [&](const pep::WheelName& name) {
    if (!recipe::installs_on(name, output.cell())) return false;
    // A wheel variant's label comes from its binaries, so any label has to do.
    if (output.kind == recipe::Output::Kind::Variant) return name.is_variant();
    return !name.is_variant() && name.local().text() == output.variant.local_version;
  });
}

}  // namespace

Strings take_out_published(std::vector<recipe::Cell>& cells, const std::string& index,
                           const policy::Gpus& gpus, Progress& progress) {
  std::map<std::string, std::set<std::string>> channels_by_project;
  for (const recipe::Cell& cell : cells) {
    if (cell.project.empty() || !pep::Version::parse(cell.version))
      fail(
          "--missing-from needs the project's name and version before the build; set project.name and "
          "project.version");
    for (const recipe::Output& output : recipe::outputs_of(cell, gpus))
      channels_by_project[pep::canonical_name(cell.wheel_project())].insert(output.channel());
  }
  std::map<std::pair<std::string, pep::Version>, std::vector<pep::WheelName>> by_release;
  for (const auto& [project, channels] : channels_by_project) {
    for (const publish::Listed& file :
         matches_any({"https://*", "http://*"}, lower(index))
             ? list_in_channels({{.url = index}, progress}, sys::with_final_slash(index), project, channels)
             : files_in_static_index(index, project, progress)) {
      if (const auto name = pep::WheelName::try_parse(file.file_name))
        by_release[{project, name->version.without_local()}].push_back(*name);
    }
  }
  Strings published;
  std::erase_if(cells, [&](const recipe::Cell& cell) {
    const pep::Version version = pep::Version::parse(cell.version).value_or(pep::Version()).without_local();
    // The gate has let no wheel in without its shared libraries.
    const bool has_all =
        std::ranges::all_of(recipe::outputs_of(cell, gpus), [&](const recipe::Output& output) {
          return output.kind == recipe::Output::Kind::Libraries ||
                 is_among(output, by_release[{output.project(), version}]);
        });
    if (has_all) published.push_back(cell.id);
    return has_all;
  });
  return published;
}

}  // namespace wheelsmith::pipeline
