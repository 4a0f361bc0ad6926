#include "audit/description.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::audit {
namespace {

std::string read_attribute_value(Scanner& in) {
  in.skip_spaces();
  if (!in.accept("=")) return "";
  in.skip_spaces();
  for (const char* quote : {"\"", "'"}) {
    if (!in.accept(quote)) continue;
    const std::string_view value = in.take_until(quote);
    in.accept(quote);
    return replace_all(trim(value), "&amp;", "&");
  }
  return std::string(in.take_while([](char c) { return !is_space(c) && c != '>'; }));
}

void read_tag(Scanner& in, unsigned line, Description& into) {
  const std::string tag = lower(in.take_while(is_alphanumeric));
  while (!tag.empty() && !in.done() && !in.accept(">")) {
    const std::string name =
        lower(in.take_while([](char c) { return !is_space(c) && c != '=' && c != '>' && c != '/'; }));
    if (name.empty()) {
      in.take(1);
      continue;
    }
    const std::string value = read_attribute_value(in);
    // Indexes strip <source> and <video>, so their addresses are never followed.
    if ((tag == "img" && name == "src") || (tag == "a" && name == "href")) {
      into.references.push_back({.url = value, .is_image = tag == "img", .line = line});
    }
    if (name == "id" || (tag == "a" && name == "name")) into.anchors.insert(lower(value));
  }
}

}  // namespace

void scan_html(std::string_view html, unsigned first_line, Description& into) {
  unsigned line = first_line;
  for (Scanner in(html); !in.done();) {
    const std::string_view before = in.rest();
    if (in.accept("<!--")) {
      in.take_until("-->");
    } else if (in.accept("<")) {
      read_tag(in, line, into);
    } else {
      in.take_until("<");
    }
    line +=
        static_cast<unsigned>(std::ranges::count(before.substr(0, before.size() - in.rest().size()), '\n'));
  }
}

}  // namespace wheelsmith::audit
