#include "base/html.hpp"

#include "base/format.hpp"
#include "base/wording.hpp"
#include "base/xml.hpp"

namespace wheelsmith {

Html::Html(std::string_view text) : markup_(markup_escaped(printable(text))) {}

Html Html::element(std::string_view tag, const Html& content, const Attributes& attributes) {
  Html result;
  result.markup_ = fmt("<{}", tag);
  for (const auto& [name, value] : attributes) result.markup_ += fmt(" {}=\"{}\"", name, Html(value).markup_);
  result.markup_ += tag == "input" || tag == "meta" ? ">" : fmt(">{}</{}>", content.markup_, tag);
  return result;
}

std::string Html::page(std::string_view title, std::string_view style, const Html& body, const Html& head) {
  return fmt(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{}<title>{}</title><style>
{}</style></head>
<body>{}</body></html>
)",
             head.markup_, Html(title).markup_, style, body.markup_);
}

}  // namespace wheelsmith
