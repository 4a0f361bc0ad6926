#include "audit/waivers.hpp"

#include "audit/validator.hpp"
#include "base/error.hpp"
#include "base/scanner.hpp"
#include "base/toml.hpp"
#include "recipe/schema.hpp"
#include "sys/file.hpp"

namespace wheelsmith::audit {
namespace {

/// Turns a path or a message into a glob, with a star for each part that changes from build to build.
struct Generaliser {
  std::string version;  ///< The wheel's own. It may be empty.
  bool hides_numbers = false;

  std::string operator()(std::string_view text) const {
    const bool is_plain = printable(text) == text;
    std::string glob;
    for (size_t at = 0; at < text.size();) {
      const char next = text[at];
      size_t length = changing_part(text.substr(0, at), text.substr(at));
      // The file could not spell such a byte as it is.
      if (length == 0 && (next == '\t' || (!is_plain && (next < ' ' || next > '~')))) length = 1;
      if (length == 0) {
        glob += std::string_view("*?[").contains(next) ? fmt("[{}]", next) : std::string(1, next);
      } else if (!glob.ends_with('*')) {
        glob += '*';
      }
      at += std::max<size_t>(length, 1);
    }
    return glob;
  }

  /// Returns the length of the Python tag, hash, version or number with which `rest` starts, or 0.
  size_t changing_part(std::string_view before, std::string_view rest) const {
    constexpr size_t hash_length = 8;
    const std::string_view word =
        Scanner(rest).take_while([](char c) { return is_word_character(c) || c == '.' || c == '-'; });
    if (word.empty()) return 0;
    if ((before.ends_with(".cpython-") || before.ends_with(".cp")) && is_digit(word[0]))
      return split_once(word, ".").first.size();
    if (before.ends_with('-') && word.find('.') == hash_length && word.contains(".so") &&
        is_hexadecimal(word.substr(0, hash_length)))
      return word.size();
    const bool continues_number = before.size() > 1 && before.back() == '.' && is_digit(before.end()[-2]);
    if (!is_digit(word[0]) || continues_number || (!before.empty() && is_word_character(before.back())))
      return 0;
    if (Scanner after(rest); !version.empty() && after.accept(version)) {
      after.accept(".");
      if (after.done() || !is_digit(after.peek())) return version.size();
    }
    if (!hides_numbers || (!before.empty() && before.back() != ' ')) return 0;
    if (matches_any({" B", " B[!a-z]*", " [kMG]B*"}, rest.substr(word.size())))
      return rest.find('B', word.size()) + 1;
    return parse_number(word) || word.starts_with("0x") ? word.size() : 0;
  }
};

Strings sorted_globs(const Strings& texts, const Generaliser& generalise) {
  Strings globs = mapped(texts, std::cref(generalise));
  std::ranges::sort(globs);
  globs.erase(std::ranges::unique(globs).begin(), globs.end());
  return globs;
}

recipe::Waiver waiver_of(const Finding& finding, const WheelSummary& wheel) {
  const std::string version = wheel.name ? wheel.name->version_text : "";
  recipe::Waiver waiver = {
      .check = finding.check,
      .about = sorted_globs(finding.about, {}),
      .severity = std::string(name_of(finding.severity)),
      .reason = wheel.name ? fmt("already in {} {}", wheel.name->project(), version) : "already there"};
  if (!finding.path.empty())
    waiver.paths = sorted_globs(mapped(finding.files, &Finding::File::path), {.version = version});
  if (finding.about.empty()) {
    // What follows a semicolon only explains the message, and changes more often.
    const auto [statement, explanation] = split_once(finding.message, ";");
    const std::string glob = Generaliser{.version = version, .hides_numbers = true}(statement);
    waiver.about = {explanation.empty() ? glob : glob + ";*"};
  }
  return waiver;
}

std::string toml_list(const Strings& items) {
  constexpr size_t widest = 100;
  std::string line = items.size() == 1 ? toml_value(items.front()) : toml_value(items);
  if (line.size() <= widest || items.size() == 1) return line;
  return fmt("[\n  {},\n]",
             join(mapped(items, [](const std::string& it) { return toml_value(it); }), ",\n  "));
}

bool is_pyproject(const fs::path& file) { return file.filename() == "pyproject.toml"; }

std::string toml_of(const recipe::Waiver& waiver, const fs::path& file) {
  std::string text = fmt("\n[[{}audit.waiver]]\ncheck = {}\n", is_pyproject(file) ? "tool.wheelsmith." : "",
                         toml_value(waiver.check));
  if (waiver.severity != "error") text += fmt("severity = {}\n", toml_value(waiver.severity));
  if (waiver.paths != Strings{"*"}) text += fmt("path = {}\n", toml_list(waiver.paths));
  return text + fmt("about = {}\nreason = {}\n", toml_list(waiver.about), toml_value(waiver.reason));
}

WaiverFile parse_waivers(std::string_view text, const fs::path& file) {
  const Value document = parse_toml(text, file);
  const Value& layer = is_pyproject(file) ? document["tool"]["wheelsmith"] : document;
  recipe::check_against_schema(layer);
  WaiverFile result;
  Value::List plain;
  for (const Value& table : layer["audit"]["waiver"].items())
    (table["when"].is_null() ? plain : result.conditional).push_back(table);
  const Options settings = {{recipe::AuditSettings::read(Value::table({{"waiver", plain}}))}};
  settings.validate();
  result.waivers = settings.waivers;
  return result;
}

}  // namespace

WaiverFile WaiverFile::read(const fs::path& file) { return parse_waivers(sys::read_file(file), file); }

std::vector<recipe::Waiver> waivers_for(const Result& result) {
  std::vector<recipe::Waiver> waivers;
  for (const Finding& finding : result.findings) {
    const Audited& wheel = result.wheels.at(finding.wheel_position);
    // A wheel that cannot be read never passes, whatever is waived.
    if (finding.severity == Severity::Note || find_validator(finding.check)->must_be_fixed ||
        !wheel.blocked.empty())
      continue;
    const recipe::Waiver next = waiver_of(finding, wheel.summary);
    // The wheels of a release mostly have the same findings.
    const auto can_absorb = [&](const recipe::Waiver& other) {
      return other.check == next.check && other.severity == next.severity &&
             (other.paths == next.paths || other.about == next.about);
    };
    if (recipe::Waiver* same = find_by(waivers, can_absorb, true)) {
      for (const std::string& path : next.paths) add_unique(same->paths, path);
      for (const std::string& item : next.about) add_unique(same->about, item);
    } else {
      waivers.push_back(next);
    }
  }
  return waivers;
}

void append_waivers(const fs::path& file, const std::vector<recipe::Waiver>& waivers) {
  const bool exists = fs::exists(file);
  if (exists && waivers.empty()) return;
  std::string text = exists ? sys::read_file(file)
                            : "# Findings that `wheelsmith audit --waivers FILE` accepts. Delete each one "
                              "that you fix.\n";
  std::string more = text.empty() || text.ends_with('\n') ? "" : "\n";
  for (const recipe::Waiver& waiver : waivers) more += toml_of(waiver, file);
  text += text.contains("\r\n") ? replace_all(more, "\n", "\r\n") : more;
  try {
    parse_waivers(text, file);
  } catch (const Error& error) {
    fail(
        "{} is unchanged, because tables cannot be added to its end: {}. Write its waivers as "
        "[[audit.waiver]] tables, or name another file",
        file, error.what());
  }
  sys::write_file(exists ? fs::canonical(file) : file, text);
}

}  // namespace wheelsmith::audit
