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
/// A wheel's entry keeps its variant.json under this key, so that the page alone says what the list of
/// variants holds.
constexpr std::string_view variant_key = "_variant";

std::string link_to_file(const Value& file) {
  const std::string sha256 = file["hashes"]["sha256"].text();
  std::string link =
      fmt("<a href=\"{}\"", markup_escaped(file["url"].text() + (sha256.empty() ? "" : "#sha256=" + sha256)));
  if (!file["requires-python"].is_null())
    link += fmt(" data-requires-python=\"{}\"", markup_escaped(file["requires-python"].text()));
  // The first is PEP 714's name, and the second the one that older installers know.
  for (const char* name : {"core-metadata", "dist-info-metadata"}) {
    if (!file["core-metadata"].is_null())
      link += fmt(" data-{}=\"sha256={}\"", name, markup_escaped(file["core-metadata"]["sha256"].text()));
  }
  // uv's exclude-newer needs it here, since a static host never serves it the JSON page.
  if (!file["upload-time"].is_null())
    link += fmt(" data-upload-time=\"{}\"", markup_escaped(file["upload-time"].text()));
  if (!file["provenance"].is_null())
    link += fmt(" data-provenance=\"{}\"", markup_escaped(file["provenance"].text()));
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
  if (!upload.gpu_code.is_null()) entry.set(gpu_code_key, upload.gpu_code);
  if (upload.variant) entry.set(variant_key, upload.variant->json());
  return entry;
}

Value::List distributions_in(const Value& page) {
  Value::List files = page["files"].items();
  std::erase_if(files, [](const Value& file) { return pep::is_variants_file(file["filename"].text()); });
  return files;
}

std::map<std::string, pep::VariantFile> variants_of(const Value::List& distributions) {
  std::map<std::string, pep::VariantFile> lists;
  for (const Value& file : distributions) {
    if (file[variant_key].is_null()) continue;
    const std::string name = file["filename"].text();
    const pep::VariantFile own = pep::VariantFile::read(file[variant_key]);
    try {
      lists.try_emplace(pep::variants_file_for(pep::WheelName::parse(name)), own).first->second.merge(own);
    } catch (const Rejected& error) {
      fail<Rejected>("{} cannot be listed with the other variants of its version: {}", name, error.what());
    }
  }
  return lists;
}

Value with_files(Value page, const std::string& project, Value::List files) {
  const auto order = [](const Value& file) {
    return std::pair(pep::WheelName::parse_distribution(file["filename"].text()).version,
                     file["filename"].text());
  };
  std::ranges::sort(files, {}, order);
  Strings versions = mapped(files, [&](const Value& file) { return order(file).first.text(); });
  versions.erase(std::ranges::unique(versions).begin(), versions.end());
  // Such a list changes with its version's wheels, so it is listed without a hash.
  for (const auto& [name, list] : variants_of(files)) {
    files.push_back(Value::table({{"filename", name},
                                  {"url", sys::percent_encoded(name)},
                                  {"hashes", Value::table({})},
                                  {"size", to_json(list.json()).size()}}));
  }
  if (std::ranges::any_of(files, [](const Value& file) { return !file["provenance"].is_null(); })) {
    Value meta = page["meta"];
    meta.set("api-version", "1.3");
    page.set("meta", meta);
  }
  page.set("name", project);
  page.set("versions", versions);
  page.set("files", std::move(files));
  return page;
}

Strings names_in(const Value& page, std::string_view key) {
  return mapped(page[key].items(), [](const Value& entry) { return entry["name"].text(); });
}

Value with_names(Value page, std::string_view key, const Strings& more) {
  const Strings old = names_in(page, key);
  std::set<std::string> names(old.begin(), old.end());
  names.insert(more.begin(), more.end());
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
      "content=\"{}\">\n"
      "<title>{}</title>\n</head>\n<body>\n{}</body>\n</html>\n",
      markup_escaped(page["meta"]["api-version"].text()), markup_escaped(page["name"].text("Index")), links);
}

}  // namespace wheelsmith::publish
