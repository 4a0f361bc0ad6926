#include "base/xml.hpp"

#include <pugixml.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith {
namespace {

Element from_node(pugi::xml_node node, const std::string& file, int depth) {
  constexpr int deepest = 64;
  if (depth > deepest) fail("{}: its elements are nested more than {} deep", file, deepest);
  Element element = {.name = node.name(), .text = node.text().get()};
  for (const pugi::xml_attribute attribute : node.attributes())
    element.attributes.emplace_back(attribute.name(), attribute.value());
  for (const pugi::xml_node child : node.children()) {
    if (child.type() == pugi::node_element) element.children.push_back(from_node(child, file, depth + 1));
  }
  return element;
}

std::string writable(std::string_view text) { return join(mapped(split(text, '\n'), printable), "\n"); }

void add_to(pugi::xml_node parent, const Element& element) {
  pugi::xml_node node = parent.append_child(element.name);
  for (const auto& [name, value] : element.attributes) node.append_attribute(name) = writable(value);
  if (!element.text.empty()) node.text() = writable(element.text);
  for (const Element& child : element.children) add_to(node, child);
}

}  // namespace

std::string Element::attribute(std::string_view wanted) const {
  const auto* found = find_by(attributes, &std::pair<std::string, std::string>::first, wanted);
  return found ? found->second : "";
}

Element parse_xml(std::string_view text, const std::string& file) {
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(text.data(), text.size()); !parsed)
    fail("{}: this is not XML: {}, at byte {}", file, parsed.description(), parsed.offset);
  return from_node(document.document_element(), file, 0);
}

std::string markup_escaped(std::string_view text) {
  return replace_all(replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;"),
                     "\"", "&quot;");
}

std::string to_xml(const Element& root) {
  pugi::xml_document document;  // NOLINT(misc-const-correctness): it is changed through a handle.
  add_to(document, root);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace wheelsmith
