#include "publish/project_page.hpp"

#include "base/calendar.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/scanner.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

std::vector<Listed> files_in_html(std::string_view html, const std::string& page_url) {
  std::vector<Listed> files;
  Scanner in(html);
  for (in.take_until("<"); in.accept("<"); in.take_until("<")) {
    if (lower(in.take_while(is_letter)) != "a") continue;
    // Some servers leave the > of data-requires-python as it is, so the tag's end cannot be trusted.
    const std::string_view anchor = in.take_until("</");
    const size_t href = lower(anchor).find("href=");
    const std::string_view quoted = href == std::string::npos ? "" : anchor.substr(href + 5);
    if (quoted.empty()) continue;
    const auto [link, fragment] = split_once(split_once(quoted.substr(1), quoted.substr(0, 1)).first, "#");
    const std::string name = sys::percent_decoded(base_name(split_once(link, "?").first));
    if (!pep::is_distribution_file(name)) continue;
    files.push_back({.file_name = name,
                     .sha256 = fragment.starts_with("sha256=") ? lower(split_once(fragment, "=").second) : "",
                     .is_yanked = anchor.contains("data-yanked"),
                     .url = sys::resolve_url(page_url, replace_all(link, "&amp;", "&"))});
  }
  return files;
}

std::vector<Listed> files_in_json(const Value& page, const std::string& page_url) {
  std::vector<Listed> files;
  for (const Value& file : page["files"].items()) {
    if (!pep::is_distribution_file(file["filename"].text())) continue;
    files.push_back({.file_name = file["filename"].text(),
                     .sha256 = lower(file["hashes"]["sha256"].text()),
                     .is_yanked = file["yanked"].kind() == Value::Kind::Text || file["yanked"].flag(),
                     .url = sys::resolve_url(page_url, file["url"].text()),
                     .upload_time = parse_iso_time(file["upload-time"].text())});
  }
  return files;
}

bool is_json(const sys::HttpResponse& page) {
  const auto type = page.headers.find("content-type");
  return type != page.headers.end() && type->second.contains("json");
}

/// By PEP 629's mark, or by the words that servers have in the title of such a page.
bool declares_itself(const std::string& html, std::string_view words_in_title) {
  const std::string start = lower(html.substr(0, 4096));
  return start.contains("pypi:repository-version") ||
         split_once(split_once(start, "<title>").second, "<").first.contains(words_in_title);
}

}  // namespace

std::optional<std::vector<Listed>> files_on_page(const sys::HttpResponse& page, const std::string& page_url) {
  if (is_json(page)) {
    const Value json = parse_json(page.body, sys::url_for_display(page_url));
    return json["files"].is_null() ? std::nullopt : std::optional(files_in_json(json, page_url));
  }
  std::vector<Listed> files = files_in_html(page.body, page_url);
  if (files.empty() && !declares_itself(page.body, "links for")) return std::nullopt;
  return files;
}

bool is_index_without(const sys::HttpResponse& top, const std::string& project) {
  // It is not parsed, since PyPI's list has hundreds of thousands of entries.
  if (top.body.contains("sha256=") || top.body.contains("\"hashes\""))
    return false;  // That is a project's page.
  if (is_json(top)) return top.body.contains("\"api-version\"") && !top.body.contains(fmt("\"{}\"", project));
  return declares_itself(top.body, "simple") && !top.body.contains(fmt(">{}</a>", project));
}

}  // namespace wheelsmith::publish
