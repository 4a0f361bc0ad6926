// Only docutils parses reStructuredText fully. This reads the constructs that hold an address, and knows the
// usual reasons why an index cannot render a README: it takes any warning of docutils for a failure.

#include <utility>
#include "audit/description.hpp"
#include "base/format.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::audit {
namespace {

constexpr std::string_view directives =
    "admonition attention caution class code code-block compound container contents csv-table danger date "
    "default-role "
    "epigraph error figure footer header highlights hint image important line-block list-table math meta "
    "note "
    "parsed-literal pull-quote replace role rubric section-numbering sectnum sidebar sourcecode table "
    "target-notes tip "
    "title topic unicode warning";
constexpr std::string_view standard_roles =
    "ab abbreviation ac acronym code emphasis literal math pep pep-reference rfc rfc-reference strong sub "
    "subscript sup "
    "superscript t title title-reference";

size_t indentation(std::string_view line) { return line.find_first_not_of(" \t"); }
std::string reference_name(std::string_view text) { return lower(join(words(text), " ")); }

bool is_underline(std::string_view line) {
  return line.size() > 1 && std::string_view("=-~^\"'#*+_").contains(line[0]) &&
         line.find_first_not_of(line[0]) == std::string_view::npos;
}

class Reader {
 public:
  Reader(std::string_view text, Description& into) : lines_(lines(text)), into_(&into) {}

  void read() {
    for (; next_ < lines_.size(); ++next_) {
      Scanner in(trim(lines_[next_]));
      if (in.rest() == ".." || in.accept(".. ")) {
        read_explicit_markup(in.rest() == ".." ? "" : trim(in.rest()));
      } else if (in.accept(":target:") || in.accept("__ ")) {
        add(address_from(in.rest()), false, line_number());
      } else if (in.accept(":name:")) {
        targets_.insert(reference_name(in.rest()));
      } else if (!in.done()) {
        read_paragraph();
      }
    }
    for (const auto& [name, line] : substitutions_used_) {
      if (!substitutions_.contains(name)) complain(line, fmt("nothing defines the substitution |{}|", name));
    }
    for (const auto& [name, line] : named_references_) {
      if (!targets_.contains(name)) complain(line, fmt("nothing defines the link target '{}'", name));
    }
  }

 private:
  unsigned line_number() const { return static_cast<unsigned>(next_ + 1); }
  void complain(unsigned line, const std::string& problem) {
    constexpr size_t most_errors = 100;
    if (into_->markup_errors.size() < most_errors)
      into_->markup_errors.push_back(fmt("line {}: {}", line, problem));
  }

  void add(std::string url, bool is_image, unsigned line) {
    // A final underscore makes it the name of another target.
    if (!url.empty() && !url.ends_with('_'))
      into_->references.push_back({.url = std::move(url), .is_image = is_image, .line = line});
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

  void read_target(Scanner& in) {
    const bool quoted = in.accept("`");
    targets_.insert(reference_name(in.take_until(quoted ? "`" : ":")));
    in.accept("`");
    if (in.accept(":")) add(address_from(in.rest()), false, line_number());
  }

  void read_explicit_markup(std::string_view rest) {
    Scanner in(rest);
    if (in.accept("_")) {
      read_target(in);
      return;
    }
    if (in.accept("|")) {
      const std::string substitution = reference_name(in.take_until("|"));
      substitutions_.insert(substitution);
      in.accept("|");
      in.skip_spaces();
    }
    const std::string name = lower(in.take_while([](char c) { return is_word_character(c) || c == '-'; }));
    in.accept(" ");
    const bool is_directive = !name.empty() && in.accept("::") && (in.done() || is_space(in.peek()));
    if (!is_directive || contains(Strings{"code", "code-block", "sourcecode", "math", "csv-table"}, name)) {
      skip_block();
    } else if (name == "image" || name == "figure") {
      add(address_from(in.rest()), true, line_number());
    } else if (name == "role") {
      roles_.emplace(trim(in.take_until("(")));
    } else if (name == "contents") {
      targets_.insert(trim(in.rest()).empty() ? "contents" : reference_name(in.rest()));
    } else if (!contains(words(directives), name)) {
      complain(line_number(), fmt("indexes do not know the directive '{}'", name));
      skip_block();
    }
  }

  void read_paragraph() {
    const size_t first = next_;
    std::string text(trim(lines_[next_]));
    const auto goes_on = [&](std::string_view line) {
      return !line.empty() && !line.starts_with(".. ") && !line.starts_with(":target:");
    };
    while (next_ + 1 < lines_.size() && goes_on(trim(lines_[next_ + 1]))) {
      const std::string_view above = trim(lines_[next_]);
      const std::string_view line = trim(lines_[++next_]);
      if (is_underline(line) && indentation(lines_[next_]) == 0) {
        targets_.insert(reference_name(replace_all(replace_all(above, "`", ""), "*", "")));
        if (next_ == first + 1 && line.size() >= 4 && line.size() < length_of(above))
          complain(line_number(), "a title's underline is too short");
      }
      text += fmt("\n{}", line);
    }
    // In a table, inline markup is split among cells.
    const bool is_table =
        text.starts_with("+-") || text.starts_with("+=") || text.starts_with("==") || text.starts_with(">>>");
    if (!is_table) read_inline(text, static_cast<unsigned>(first + 1));
    if (!is_table) read_words(text, static_cast<unsigned>(first + 1));
    if (text.ends_with("::")) skip_block();
  }

  void read_inline(std::string_view text, unsigned line) {
    size_t counted = 0;
    for (Scanner in(text); (in.take_until("`"), !in.done());) {
      const std::string_view before = text.substr(0, text.size() - in.rest().size());
      line += static_cast<unsigned>(
          std::ranges::count(before.substr(std::exchange(counted, before.size())), '\n'));
      const bool may_start = before.empty() || is_space(before.back()) ||
                             std::string_view("-:/'\"<([{_").contains(before.back());
      const std::string_view quote = in.rest().starts_with("``") ? "``" : "`";
      in.accept(quote);
      if (!may_start || in.done() || is_space(in.peek())) continue;
      const std::string_view inside = in.take_until(quote);
      if (!in.accept(quote)) complain(line, fmt("a {} is never closed", quote));
      in.take_while([](char c) { return c == '`'; });
      if (quote == "`") read_interpreted(before, inside, in, line);
    }
  }

  /// name_, |substitution| and *emphasis*, outside backquotes.
  void read_words(std::string_view text, unsigned line) {
    std::string plain;
    for (Scanner in(text); !in.done();) {
      plain += in.take_until("`");
      const std::string_view quote = in.take_while([](char c) { return c == '`'; }).substr(0, 2);
      if (!quote.empty()) plain += "`";
      in.take_until(quote);
      in.take(quote.size());
    }
    const bool has_one_star = std::ranges::count(plain, '*') == 1;
    for (std::string word : words(plain)) {
      if (word.size() > 1 && word[0] == '*' && is_letter(word[1]) && has_one_star)
        complain(line, "a * is never closed");
      word.erase(word.find_last_not_of(".,;:!?)") + 1);
      if (word.size() < 3) continue;
      const std::string_view stem = std::string_view(word).substr(0, word.size() - 1);
      if (word.back() == '_' && std::ranges::all_of(stem, is_alphanumeric))
        named_references_.emplace_back(lower(stem), line);
      if (word[0] == '|' && word.back() == '|' && std::ranges::all_of(stem.substr(1), is_word_character))
        substitutions_used_.emplace_back(lower(stem.substr(1)), line);
    }
  }

  /// :role:`text`, _`target`, `name`_ or `text <address>`_.
  void read_interpreted(std::string_view before, std::string_view inside, Scanner& after, unsigned line) {
    if (before.ends_with('_')) targets_.insert(reference_name(inside));
    constexpr size_t longest_role = 100;
    before.remove_prefix(before.size() - std::min(before.size(), longest_role));
    if (const std::string_view word = before.substr(before.find_last_of(" \n(") + 1);
        word.size() > 2 && word[0] == ':' && word.back() == ':') {
      const std::string role = lower(word.substr(1, word.size() - 2));
      if (!roles_.contains(role) && !contains(words(standard_roles), role))
        complain(line, fmt("indexes do not know the role '{}'", role));
    }
    const std::string_view underscores = after.take_while([](char c) { return c == '_'; });
    const size_t bracket = inside.rfind('<');
    if (!underscores.empty() && inside.ends_with('>') && bracket != std::string_view::npos) {
      add(join(words(inside.substr(bracket + 1, inside.size() - bracket - 2)), ""), false, line);
      targets_.insert(reference_name(inside.substr(0, bracket)));
    } else if (underscores == "_") {
      named_references_.emplace_back(reference_name(inside), line);
    }
  }

  std::vector<std::string_view> lines_;
  size_t next_ = 0;
  Description* into_;
  std::set<std::string> roles_;
  std::set<std::string> targets_;
  std::set<std::string> substitutions_;
  std::vector<std::pair<std::string, unsigned>> substitutions_used_;
  std::vector<std::pair<std::string, unsigned>> named_references_;
};

}  // namespace

void scan_restructured_text(std::string_view text, Description& into) { Reader(text, into).read(); }

}  // namespace wheelsmith::audit
