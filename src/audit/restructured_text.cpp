// Only docutils parses reStructuredText fully. This reads the few constructs that hold an address.

#include "audit/description.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::audit {
namespace {

size_t indentation(std::string_view line) { return line.find_first_not_of(" \t"); }

class Reader {
 public:
  Reader(std::string_view text, Description& into) : lines_(lines(text)), into_(&into) {}

  void read() {
    for (; next_ < lines_.size(); ++next_) {
      const std::string_view line = trim(lines_[next_]);
      Scanner in(line);
      if (in.accept(".. ") || line == "..") {
        read_explicit_markup(line == ".." ? "" : trim(in.rest()));
      } else if (in.accept(":target:") || in.accept("__ ")) {
        add(address_from(in.rest()), false);
      } else {
        read_inline_links(line);
        if (line.ends_with("::") && line.find_first_not_of(':') != std::string_view::npos) skip_block();
        if (line == "::") skip_block();
      }
    }
  }

 private:
  void add(std::string url, bool is_image) {
    // A final underscore makes it the name of another target.
    if (url.empty() || url.ends_with('_')) return;
    into_->references.push_back(
        {.url = std::move(url), .is_image = is_image, .line = static_cast<unsigned>(next_ + 1)});
  }

  /// An address may start on the next line.
  std::string address_from(std::string_view rest) const {
    const bool continues =
        next_ + 1 < lines_.size() && indentation(lines_[next_ + 1]) > indentation(lines_[next_]);
    if (trim(rest).empty() && continues && !trim(lines_[next_ + 1]).starts_with(':'))
      rest = lines_[next_ + 1];
    return join(words(rest), "");
  }

  /// Passes over all that is indented deeper than the current line: code, or a comment.
  void skip_block() {
    const size_t depth = indentation(lines_[next_]);
    while (next_ + 1 < lines_.size() && indentation(lines_[next_ + 1]) > depth) ++next_;
  }

  void read_explicit_markup(std::string_view rest) {
    Scanner in(rest);
    if (in.accept("_")) {
      if (in.accept("`")) in.take_until("`");
      in.take_until(":");
      if (in.accept(":")) add(address_from(in.rest()), false);
      return;
    }
    if (in.accept("|")) {
      in.take_until("|");
      in.accept("|");
    }
    const std::string directive = lower(trim(in.take_until("::")));
    if (in.accept("::") && (directive == "image" || directive == "figure")) {
      add(address_from(in.rest()), true);
    } else if (!rest.contains("::") ||
               contains(Strings{"code", "code-block", "sourcecode", "math", "raw"}, directive)) {
      skip_block();
    }
  }

  /// `text <address>`_, outside ``literals``.
  void read_inline_links(std::string_view line) {
    for (Scanner in(line); !in.done();) {
      if (in.accept("``")) {
        in.take_until("``");
        in.accept("``");
      } else if (in.accept("<")) {
        const std::string_view address =
            in.take_while([](char c) { return c != '>' && c != '<' && c != '`'; });
        if (in.accept(">`_")) add(std::string(address), false);
      } else {
        in.take(1);
      }
    }
  }

  std::vector<std::string_view> lines_;
  size_t next_ = 0;
  Description* into_;
};

}  // namespace

void scan_restructured_text(std::string_view text, Description& into) { Reader(text, into).read(); }

}  // namespace wheelsmith::audit
