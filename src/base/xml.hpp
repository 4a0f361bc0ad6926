#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith {

/// An XML element, with text or with children.
struct Element {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::string text;
  std::vector<Element> children;

  /// Empty if it has none of that name.
  std::string attribute(std::string_view wanted) const;
};

/// The root. Throws an Error that names `file` on bad syntax.
Element parse_xml(std::string_view text, const std::string& file);
/// What XML cannot hold, such as control characters, is spelt out.
std::string to_xml(const Element& root);

/// Fit for an element or a double-quoted attribute, in HTML too.
std::string markup_escaped(std::string_view text);

}  // namespace wheelsmith
