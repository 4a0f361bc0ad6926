#include <cmark-gfm-extension_api.h>
#include <cmark-gfm.h>

#include <map>
#include <memory>
#include <mutex>

#include "audit/description.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

// The header that declares this includes a config.h which cmark-gfm does not install.
extern "C" void cmark_gfm_core_extensions_ensure_registered();

namespace wheelsmith::audit {
namespace {

template <class Visit>
void walk(cmark_node* root, const Visit& visit) {
  const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> iterator(cmark_iter_new(root),
                                                                         cmark_iter_free);
  for (cmark_event_type event = CMARK_EVENT_NONE;
       (event = cmark_iter_next(iterator.get())) != CMARK_EVENT_DONE;) {
    if (event == CMARK_EVENT_ENTER) visit(cmark_iter_get_node(iterator.get()));
  }
}

/// GitHub's rule, which indexes follow: lower case, no punctuation, and hyphens for spaces.
std::string anchor_of(cmark_node* heading) {
  std::string title;
  walk(heading, [&](cmark_node* node) {
    const cmark_node_type type = cmark_node_get_type(node);
    if (type == CMARK_NODE_TEXT || type == CMARK_NODE_CODE) title += cmark_node_get_literal(node);
  });
  std::string anchor = replace_all(lower(title), " ", "-");
  std::erase_if(anchor, [](char c) {
    return !is_word_character(c) && c != '-' && static_cast<unsigned char>(c) < 0x80;
  });
  return anchor;
}

}  // namespace

void scan_markdown(std::string_view text, Description& into) {
  static std::once_flag registered;
  std::call_once(registered, cmark_gfm_core_extensions_ensure_registered);
  const std::unique_ptr<cmark_parser, decltype(&cmark_parser_free)> parser(
      cmark_parser_new(CMARK_OPT_FOOTNOTES), cmark_parser_free);
  cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension("autolink"));
  cmark_parser_feed(parser.get(), text.data(), text.size());
  const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document(cmark_parser_finish(parser.get()),
                                                                         cmark_node_free);
  std::map<std::string, int> uses;
  walk(document.get(), [&](cmark_node* node) {
    const auto line = static_cast<unsigned>(cmark_node_get_start_line(node));
    const cmark_node_type type = cmark_node_get_type(node);
    if (type == CMARK_NODE_LINK || type == CMARK_NODE_IMAGE) {
      into.references.push_back(
          {.url = cmark_node_get_url(node), .is_image = type == CMARK_NODE_IMAGE, .line = line});
    } else if (type == CMARK_NODE_HTML_BLOCK || type == CMARK_NODE_HTML_INLINE) {
      scan_html(cmark_node_get_literal(node), line, into);
    } else if (type == CMARK_NODE_HEADING) {
      const std::string anchor = anchor_of(node);
      const int earlier = uses[anchor]++;
      into.anchors.insert(earlier == 0 ? anchor : fmt("{}-{}", anchor, earlier));
    }
  });
}

}  // namespace wheelsmith::audit
