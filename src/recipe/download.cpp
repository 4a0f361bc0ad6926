#include "recipe/download.hpp"

#include "base/text.hpp"

namespace wheelsmith::recipe {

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
