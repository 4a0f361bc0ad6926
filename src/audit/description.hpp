#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "pep/headers.hpp"

namespace wheelsmith::audit {

struct Reference {
  std::string url;
  bool is_image = false;
  unsigned line = 0;

  /// Whether the address has no scheme and no host, and is more than an anchor.
  bool is_relative() const;
  /// Whether the address is a page of GitHub, GitLab or Hugging Face that shows a file.
  bool is_repository_page() const;
  /// Returns the address that a browser would request, or nothing unless it is http or https.
  std::string web_address() const;
};

/// The README in METADATA, as an index would render it.
struct Description {
  enum class Markup : std::uint8_t { Plain, Markdown, ReStructuredText };

  std::string text;
  Markup markup = Markup::Plain;
  /// Whether the text had too much markup to be parsed.
  bool is_too_large = false;
  std::vector<Reference> references;
  std::set<std::string> anchors;
  /// The reasons why an index could not render it.
  Strings markup_errors;
  /// "https://github.com/OWNER/NAME", if the project's URLs name such a repository.
  std::string repository;

  static Description read(const pep::Headers& metadata);

  /// Returns an absolute address for a relative reference, or nothing if the repository is unknown.
  std::string absolute_url(const Reference& reference) const;
};

/// Each of these adds the references and anchors that it finds.
void scan_markdown(std::string_view text, Description& into);
void scan_restructured_text(std::string_view text, Description& into);
void scan_html(std::string_view html, unsigned first_line, Description& into);

}  // namespace wheelsmith::audit
