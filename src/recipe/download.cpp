#include "recipe/download.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pep/version.hpp"

namespace wheelsmith::recipe {
namespace {

Download read_sdist(const Value& table) {
  const std::string text = table["sdist"].text();
  const auto [name, version] = split_once(text, "==");
  if (!pep::is_valid_name(name) || !pep::Version::parse(version))
    table["sdist"].refuse(fmt("write '{}' as NAME==VERSION", text));
  Value named = table;
  named.set("url", fmt("{}-{}.tar.gz", pep::escaped_name(name), version));
  Download download = Download::read(named);
  download.urls = {text};
  download.client = Download::Client::Pip;
  return download;
}

/// A file's name gives its place in Debian's pool, which all suites share, so no list of a suite is needed.
Download read_debian_source(const Value& table) {
  const std::string file = table["debian"].text();
  const auto is_allowed = [](char c) { return is_word_character(c) || std::string_view(".+~-").contains(c); };
  if (!matches("[a-z0-9]?*_[0-9]*.tar.*", file) || !std::ranges::all_of(file, is_allowed))
    table["debian"].refuse(
        fmt("'{}' is not an archive of a Debian source package, such as zlib_1.3.orig.tar.gz; "
            "`apt-get source --print-uris PACKAGE` lists them",
            file));
  const std::string_view package = split_once(file, "_").first;
  const std::string_view prefix = package.substr(0, package.starts_with("lib") ? 4 : 1);
  Value named = table;
  named.set("url", mapped(Strings{"main", "contrib", "non-free"}, [&](const std::string& area) {
              return fmt("pool/{}/{}/{}/{}", area, prefix, package, file);
            }));
  Download download = Download::read(named);
  download.client = Download::Client::Apt;
  return download;
}

}  // namespace

Download Download::of_source(const Value& table) {
  if (!table["sdist"].is_null()) return read_sdist(table);
  return table["debian"].is_null() ? read(table) : read_debian_source(table);
}

Download Download::read(const Value& table, std::string_view key) {
  Download download = {.urls = table.at(key).texts(), .sha256 = lower(table.at("sha256").text())};
  if (download.urls.empty()) table[key].refuse("the list of URLs is empty");
  download.file_name = table["file_name"].text(base_name(split_once(download.urls.front(), "?").first));
  if (download.file_name.contains('/') || contains(Strings{"", ".", ".."}, download.file_name)) {
    table.refuse("'file_name' must be given, as a name without a folder");
  }
  return download;
}

}  // namespace wheelsmith::recipe
