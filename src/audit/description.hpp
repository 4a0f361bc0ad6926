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

  /// Has no scheme and no host, and is more than an anchor.
  bool is_relative() const;
  /// A page of GitHub or GitLab that shows a file, rather than the file.
  bool is_repository_page() const;
  /// What a browser would request; empty unless it is http or https.
  std::string web_address() const;
};

/// The README in METADATA, as an index would render it.
struct Description {
  enum class Markup : std::uint8_t { Plain, Markdown, ReStructuredText };

  std::string text;
  Markup markup = Markup::Plain;
  /// If so, the text was not parsed.
  bool is_too_large = false;
  std::vector<Reference> references;
  std::set<std::string> anchors;
  /// Why an index could not render it.
  Strings markup_errors;
  /// "https://github.com/OWNER/NAME", if the project's URLs name such a repository.
  std::string repository;

  static Description read(const pep::Headers& metadata);

  /// Where a relative reference would work from anywhere; empty if the repository is unknown.
  std::string absolute_url(const Reference& reference) const;
};

/// Each adds the references and anchors that it finds.
void scan_markdown(std::string_view text, Description& into);
void scan_restructured_text(std::string_view text, Description& into);
void scan_html(std::string_view html, unsigned first_line, Description& into);

}  // namespace wheelsmith::audit
