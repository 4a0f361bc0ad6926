#include "recipe/rocm_settings.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "pep/version.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::recipe {
namespace {

using Source = RocmSettings::Source;

/// The schema and the command line have refused any other name.
Source source_named(const std::string& name) {
  const auto& names = RocmSettings::source_names;
  return static_cast<Source>(std::ranges::find(names, name) - names.begin());
}

/// pip also takes a folder for an index, and runs in folders of its own.
std::string index_from(const fs::path& folder, const std::string& index) {
  return index.empty() || index.contains("://") ? index : sys::normal(folder / index).native();
}

}  // namespace

RocmSettings RocmSettings::read(const Value& table) {
  RocmSettings settings = {
      .version = table["version"].text(),
      .index = index_from(fs::path(table["index"].place().file).parent_path(), table["index"].text()),
      .components = mapped(table["components"].texts(), lower),
      .allow_old_runtime = table["allow_old_runtime"].flag()};
  if (!table["tarball"].is_null()) {
    settings.tarball = Download::read(table, "tarball");
  } else if (!table["sha256"].is_null()) {
    table["sha256"].refuse("'sha256' applies only to a tarball");
  }
  if (!settings.version.empty() && !pep::Version::parse(settings.version))
    table["version"].refuse(fmt("'{}' is not one version, such as \"7.14.0\"", settings.version));
  const bool names_the_sdk =
      !settings.index.empty() || !settings.tarball.urls.empty() || !settings.version.empty();
  settings.source = source_named(table["source"].text(names_the_sdk ? "sdk" : "auto"));
  return settings;
}

void RocmSettings::apply(const Flags& flags) {
  if (!flags.source.empty()) source = source_named(flags.source);
  if (flags.index.empty() && flags.tarball.empty()) return;
  if (!flags.source.empty() && source != Source::Sdk)
    fail("--rocm-index and --rocm-tarball name AMD's SDK, so they do not go with --rocm {}", flags.source);
  source = Source::Sdk;
  tarball = {};
  if (!flags.index.empty()) index = index_from(".", flags.index);
  if (flags.tarball.empty()) return;
  if (!sys::is_file(flags.tarball))
    fail("--rocm-tarball {}: no such file; to download one, set rocm.tarball in the recipe", flags.tarball);
  tarball_file = sys::normal(flags.tarball);
}

}  // namespace wheelsmith::recipe
