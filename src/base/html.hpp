#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith {

/// A piece of a page. Strings become one only by being escaped, so text from a wheel cannot turn into markup.
class Html {
 public:
  using Attributes = std::vector<std::pair<std::string_view, std::string>>;

  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  static Html element(std::string_view tag, const Html& content, const Attributes& attributes = {});
  /// A whole document. The style sheet is trusted.
  static std::string page(std::string_view title, std::string_view style, const Html& body,
                          const Html& head = {});

  const std::string& markup() const { return markup_; }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html left, const Html& right) { return left += right; }

 private:
  std::string markup_;
};

}  // namespace wheelsmith
