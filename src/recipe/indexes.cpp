#include "recipe/indexes.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::recipe {
namespace {

Strings locations_in(const Value& value) {
  Strings locations = value.texts();
  for (std::string& location : locations) {
    if (is_address(location) && !matches_any({"https://?*", "http://?*", "file:///*"}, location))
      value.refuse(
          fmt("'{}' is neither a folder nor an https, http or file address", sys::url_for_display(location)));
    location = sys::path_in_file_url(location);
  }
  return locations;
}

}  // namespace

std::string as_address(const std::string& location) {
  return is_address(location) ? location : "file://" + sys::percent_encoded(location, "/");
}

Indexes Indexes::read(const Value& table) {
  for (const Field& base : table["base"].fields()) locations_in(base.value);
  return {.main = join(locations_in(table["main"]), ""),
          .extra = locations_in(table["extra"]),
          .find_links = locations_in(table["find_links"])};
}

Strings Indexes::all() const {
  Strings locations = main.empty() ? Strings() : Strings{main};
  append(locations, extra);
  append(locations, find_links);
  return locations;
}

Paths Indexes::folders() const {
  Strings locations = all();
  std::erase_if(locations, is_address);
  return {locations.begin(), locations.end()};
}

Strings Indexes::pip_options() const {
  for (const fs::path& folder : folders()) {
    if (!fs::exists(folder))
      fail("the recipe names {} as a package index, but there is no such folder", folder);
  }
  Strings options = main.empty() ? Strings() : Strings{"--index-url=" + as_address(main)};
  for (const std::string& index : extra) options.push_back("--extra-index-url=" + as_address(index));
  for (const std::string& links : find_links) options.push_back("--find-links=" + as_address(links));
  return options;
}

std::string Indexes::fingerprint() const {
  if (all().empty() && rocm.empty()) return "";
  Strings parts = {std::to_string(extra.size()), std::to_string(find_links.size())};
  for (const std::string& location : all())
    parts.push_back(is_address(location) ? sys::url_for_display(location) : location);
  if (!rocm.empty()) parts.push_back(sys::url_for_display(rocm));
  for (const fs::path& folder : folders()) {
    for (const fs::path& file : sys::files_under(folder))
      append(parts, Strings{file, sys::change_mark(file)});
  }
  return sys::fingerprint(parts);
}

}  // namespace wheelsmith::recipe
