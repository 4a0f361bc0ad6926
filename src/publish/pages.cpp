#include "publish/pages.hpp"

#include <set>

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/xml.hpp"
#include "pep/headers.hpp"
#include "sys/hash.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

constexpr int index_schema = 1;

std::string link_to_file(const Value& file) {
  std::string link = fmt("<a href=\"{}#sha256={}\"", markup_escaped(file["url"].text()),
                         markup_escaped(file["hashes"]["sha256"].text()));
  if (!file["requires-python"].is_null())
    link += fmt(" data-requires-python=\"{}\"", markup_escaped(file["requires-python"].text()));
  // The first is PEP 714's name, and the second the one that older installers know.
  for (const char* name : {"core-metadata", "dist-info-metadata"}) {
    if (!file["core-metadata"].is_null())
      link += fmt(" data-{}=\"sha256={}\"", name, markup_escaped(file["core-metadata"]["sha256"].text()));
  }
  if (const Value& yanked = file["yanked"]; !yanked.is_null())
    link +=
        fmt(" data-yanked=\"{}\"", yanked.kind() == Value::Kind::Text ? markup_escaped(yanked.text()) : "");
  return fmt("{}>{}</a><br>\n", link, markup_escaped(file["filename"].text()));
}

}  // namespace

Value read_page(const std::optional<std::string>& content, const std::string& address) {
  if (!content)
    return Value::table(
        {{"meta", Value::table(
                      {{"api-version", "1.1"}, {"_wheelsmith", Value::table({{"schema", index_schema}})}})}});
  Value page = parse_json(*content, address);
  if (page["meta"]["_wheelsmith"].is_null())
    fail("{} was not written by wheelsmith, which will not overwrite it", address);
  page["meta"]["_wheelsmith"].require_schema(index_schema);
  return page;
}

Value file_entry(const Upload& upload, std::int64_t time) {
  Value entry = Value::table(
      {{"filename", upload.file_name()},
       {"url", sys::percent_encoded(upload.file_name())},
       {"hashes", Value::table({{"sha256", upload.sha256}})},
       {"core-metadata", Value::table({{"sha256", sys::sha256_of(MemorySource(upload.metadata))}})},
       {"size", upload.file->size()},
       {"upload-time", iso_time(time)}});
  // An installer would trust it, though building may give other requirements.
  if (upload.name.is_sdist()) entry.erase("core-metadata");
  if (const auto python = pep::Headers(upload.metadata).first("Requires-Python"))
    entry.set("requires-python", *python);
  return entry;
}

Value with_files(Value page, const std::string& project, Value::List files) {
  const auto order = [](const Value& file) {
    return std::pair(pep::WheelName::parse_distribution(file["filename"].text()).version,
                     file["filename"].text());
  };
  std::ranges::sort(files, {}, order);
  Strings versions = mapped(files, [&](const Value& file) { return order(file).first.text(); });
  versions.erase(std::ranges::unique(versions).begin(), versions.end());
  page.set("name", project);
  page.set("versions", versions);
  page.set("files", std::move(files));
  return page;
}

Strings names_in(const Value& page, std::string_view key) {
  return mapped(page[key].items(), [](const Value& entry) { return entry["name"].text(); });
}

Value with_name(Value page, std::string_view key, const std::string& name) {
  const Strings old = names_in(page, key);
  std::set<std::string> names(old.begin(), old.end());
  names.insert(name);
  if (page["projects"].is_null()) page.set("projects", Value::List());
  page.set(key, mapped(names, [](const std::string& each) { return Value::table({{"name", each}}); }));
  return page;
}

std::string html_of(const Value& page) {
  std::string links = join(mapped(page["files"].items(), link_to_file), "");
  for (const char* key : {"projects", "_channels"}) {
    for (const std::string& name : names_in(page, key))
      links += fmt("<a href=\"{}/\">{}</a><br>\n", sys::percent_encoded(name), markup_escaped(name));
  }
  return fmt(
      "<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n<meta name=\"pypi:repository-version\" "
      "content=\"1.1\">\n"
      "<title>{}</title>\n</head>\n<body>\n{}</body>\n</html>\n",
      markup_escaped(page["name"].text("Index")), links);
}

}  // namespace wheelsmith::publish
