#include "audit/description.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/limits.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::audit {
namespace {

/// Old metadata keeps the text in a field, each line indented by eight columns.
std::string text_of(const pep::Headers& metadata) {
  if (!trim(metadata.body()).empty()) return std::string(metadata.body());
  return replace_all(replace_all(metadata.first("Description").value_or(""), "\n        ", "\n"),
                     "\n       |", "\n");
}

std::string find_repository(const pep::Headers& metadata) {
  Strings fields = metadata.all("Project-URL");
  std::ranges::stable_partition(fields, [](const std::string& field) {
    return matches_any({"source*", "repository*", "code*", "github*"}, lower(field));
  });
  Strings urls = mapped(
      fields, [](const std::string& field) { return std::string(trim(split_once(field, ",").second)); });
  append(urls, metadata.all("Home-page"));
  for (const std::string& url : urls) {
    const Strings parts = split(split_once(url, "#").first, '/');
    if (parts.size() < 5 || parts[2] != "github.com" || parts[3] == "sponsors" || parts[4].empty()) continue;
    return fmt("https://github.com/{}/{}", parts[3],
               parts[4].substr(0, parts[4].size() - (parts[4].ends_with(".git") ? 4 : 0)));
  }
  return "";
}

/// A parser's memory grows with these, and not with plain words or embedded images.
std::uint64_t marks_in(std::string_view text) {
  return std::ranges::count_if(text,
                               [](char c) { return std::string_view("\n\r[]<>*_`&\\-.):@!").contains(c); });
}

}  // namespace

bool Reference::is_relative() const {
  Scanner in(url);
  const bool has_scheme =
      !in.take_while([](char c) { return is_alphanumeric(c) || c == '+' || c == '-' || c == '.'; }).empty() &&
      in.accept(":");
  return !url.empty() && !has_scheme && !url.starts_with("//") && !url.starts_with('#');
}

bool Reference::is_repository_page() const {
  const auto [address, query] = split_once(split_once(url, "#").first, "?");
  const Strings parts = split(address, '/');
  if (parts.size() < 7 || query.contains("raw=true") || query.contains("raw=1")) return false;
  const std::string host = lower(parts[2]);
  const bool is_page = parts[5] == "blob" || parts[5] == "tree";
  return (contains(words("github.com www.github.com"), host) && is_page) || address.contains("/-/blob/") ||
         (host == "huggingface.co" && address.contains("/blob/"));
}

std::string Reference::web_address() const {
  const std::string address =
      (url.starts_with("//") ? "https:" : "") + replace_all(split_once(url, "#").first, " ", "%20");
  return lower(address).starts_with("http://") || lower(address).starts_with("https://") ? address : "";
}

Description Description::read(const pep::Headers& metadata) {
  Description description = {.text = text_of(metadata), .repository = find_repository(metadata)};
  const std::string content_type = metadata.first("Description-Content-Type").value_or("text/x-rst");
  const std::string type = lower(trim(split_once(content_type, ";").first));
  if ((type == "text/markdown" || type == "text/x-rst") &&
      marks_in(description.text) > limits::readme_marks) {
    description.is_too_large = true;
  } else if (type == "text/markdown") {
    description.markup = Markup::Markdown;
    scan_markdown(description.text, description);
  } else if (type == "text/x-rst") {
    description.markup = Markup::ReStructuredText;
    scan_restructured_text(description.text, description);
  } else if (type != "text/plain") {
    description.markup_errors.push_back(
        fmt("'{}' is not text/markdown, text/x-rst or text/plain", content_type));
  }
  for (const std::string& parameter : split(lower(split_once(content_type, ";").second), ';')) {
    const std::string setting = replace_all(trim(parameter), "\"", "");
    if ((setting.starts_with("charset=") || setting.starts_with("variant=")) &&
        !contains(words("charset=utf-8 variant=gfm variant=commonmark"), setting)) {
      description.markup_errors.push_back(fmt("indexes do not take {} in the content type", setting));
    }
  }
  return description;
}

std::string Description::absolute_url(const Reference& reference) const {
  if (repository.empty() || !reference.is_relative() || reference.url.starts_with("../")) return "";
  Scanner path(reference.url);
  while (path.accept("./") || path.accept("/")) {
  }
  return fmt("{}/{}/HEAD/{}", repository, reference.is_image ? "raw" : "blob", path.rest());
}

}  // namespace wheelsmith::audit
