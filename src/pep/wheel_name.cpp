#include "pep/wheel_name.hpp"

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pep/name.hpp"

namespace wheelsmith::pep {
namespace {

constexpr std::string_view libraries_suffix = "-libs";

bool may_be_in_a_name(char c) { return is_word_character(c) || std::string_view("-.+!").contains(c); }

Strings parse_tag_set(std::string_view text) {
  Strings tags = split(text, '.');
  for (const std::string& tag : tags) {
    if (tag.empty() || !std::ranges::all_of(tag, is_word_character)) {
      fail("'{}' is not a valid tag", text);
    }
  }
  return tags;
}

/// Of six parts, the last is a label if the third is a Python tag. Otherwise the third is meant as a build
/// tag.
std::string take_label(Strings& parts) {
  const auto is_python_tag = [](std::string_view tag) {
    return tag.size() > 2 && contains(std::array{"py", "cp", "pp", "ip", "jy"}, tag.substr(0, 2)) &&
           is_digit(tag[2]);
  };
  if (parts.size() == 5 ||
      (parts.size() == 6 && !is_python_tag(parts[2]) && !parts[2].starts_with("graalpy")))
    return "";
  std::string label = std::move(parts.back());
  parts.pop_back();
  if (!is_variant_word(label))
    fail("the variant label '{}' is not made of lower-case letters, digits, '_' and '.'", label);
  return label;
}

/// "py3" and "py310" serve that version and every later one.
bool generic_tag_serves(std::string_view interpreter, Python python) {
  return interpreter == "py3" ||
         (interpreter.starts_with("py3") && parse_number(interpreter.substr(3)).value_or(-1) <= python.minor);
}

}  // namespace

WheelName WheelName::parse(std::string_view file_name) {
  if (lower(file_name).contains("%2b"))
    fail("a browser or a download has renamed the file; rename %2B back to +");
  if (std::ranges::any_of(file_name, [](char c) { return static_cast<unsigned char>(c) >= 0x80; }))
    fail("a wheel's name cannot have accents, or anything else that is not ASCII");
  // The name also goes into pages and into the headers of an upload.
  if (const auto* odd = std::ranges::find_if_not(file_name, may_be_in_a_name); odd != file_name.end())
    fail("a wheel's name cannot have '{}'{}", printable({odd, 1}),
         *odd == ' ' || *odd == '(' ? "; a browser or a file manager may have renamed it" : "");
  if (!file_name.ends_with(".whl")) fail("the name does not end in .whl");
  Strings parts = split(file_name.substr(0, file_name.size() - 4), '-');
  if (parts.size() < 5 || parts.size() > 7)
    fail("the name is not NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM[-LABEL].whl");
  if (parse_number(parts.back()))
    fail("the name ends in -{}; a browser or a file manager may have renamed it", parts.back());
  const std::string label = take_label(parts);
  if (!is_valid_name(parts[0])) fail("'{}' is not a valid project name", parts[0]);
  const auto version = Version::parse(parts[1]);
  if (!version) fail("'{}' is not a valid version", parts[1]);
  const std::string build = parts.size() == 6 ? parts[2] : "";
  if (parts.size() == 6 && (build.empty() || !is_digit(build[0]))) {
    fail("the build tag '{}' does not start with a digit", build);
  }
  return {.distribution = parts[0],
          .version_text = parts[1],
          .version = *version,
          .build = build,
          .interpreters = parse_tag_set(parts[parts.size() - 3]),
          .abis = parse_tag_set(parts[parts.size() - 2]),
          .platforms = parse_tag_set(parts.back()),
          .label = label};
}

std::optional<WheelName> WheelName::try_parse(std::string_view file_name) {
  return is_sdist_file(file_name) ? std::nullopt : try_parse_distribution(file_name);
}

WheelName WheelName::parse_distribution(std::string_view file_name) {
  if (!is_sdist_file(file_name)) return parse(file_name);
  const std::string_view stem = file_name.substr(0, file_name.rfind(".tar.gz"));
  // Older tools left hyphens in the project's name.
  const size_t dash = stem.rfind('-');
  const std::string name(stem.substr(0, dash));
  const std::string version_text(stem.substr(dash + 1));
  const auto version = Version::parse(version_text);
  if (dash == std::string_view::npos || !std::ranges::all_of(stem, may_be_in_a_name) ||
      !is_valid_name(name) || !version)
    fail("the name is not NAME-VERSION.tar.gz; a browser or a file manager may have renamed it");
  return {.distribution = name, .version_text = version_text, .version = *version};
}

std::optional<WheelName> WheelName::try_parse_distribution(std::string_view file_name) {
  try {
    return parse_distribution(file_name);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string WheelName::file_name() const {
  if (is_sdist()) return fmt("{}-{}.tar.gz", distribution, version_text);
  return fmt("{}-{}{}-{}-{}-{}{}.whl", distribution, version_text, build.empty() ? "" : "-" + build,
             join(interpreters, "."), join(abis, "."), join(platforms, "."),
             label.empty() ? "" : "-" + label);
}

Strings WheelName::tags() const {
  Strings all;
  for (const std::string& interpreter : interpreters) {
    for (const std::string& abi : abis) {
      for (const std::string& platform : platforms)
        all.push_back(fmt("{}-{}-{}", interpreter, abi, platform));
    }
  }
  return all;
}

std::optional<Python> WheelName::stable_abi_floor() const {
  if (!contains(abis, "abi3") && !contains(abis, "abi3t")) return std::nullopt;
  std::optional<Python> floor;
  for (const std::string& interpreter : interpreters) {
    const auto python = Python::parse(interpreter);
    if (python && (!floor || *python < *floor)) floor = python;
  }
  return floor;
}

bool WheelName::serves(Python python) const {
  const auto floor = stable_abi_floor();
  if (floor && contains(abis, python.free_threaded ? "abi3t" : "abi3") && floor->minor <= python.minor)
    return true;
  return std::ranges::any_of(interpreters, [&](const std::string& interpreter) {
    if (interpreter == python.interpreter_tag()) {
      return contains(abis, python.abi_tag()) || contains(abis, python.abi_tag() + "m") ||
             contains(abis, "none");
    }
    return contains(abis, "none") && generic_tag_serves(interpreter, python);
  });
}

std::string WheelName::project() const { return canonical_name(distribution); }

bool is_variant_word(std::string_view word) {
  return !word.empty() &&
         word.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz_.") == std::string_view::npos;
}

std::string WheelName::version_and_label() const {
  return version.text() + (is_variant() ? " " + label : "");
}

std::string WheelName::libraries_project_of(const std::string& project) {
  return project + std::string(libraries_suffix);
}

std::string WheelName::project_split_into(const std::string& project) {
  return project.ends_with(libraries_suffix) ? project.substr(0, project.size() - libraries_suffix.size())
                                             : "";
}

bool WheelName::is_of_shared_libraries() const {
  return project().ends_with(libraries_suffix) && interpreters == Strings{"py3"} && abis == Strings{"none"} &&
         platforms != Strings{"any"};
}

bool WheelName::is_for_machine(const std::string& machine) const {
  return std::ranges::any_of(
      platforms, [&](const std::string& tag) { return tag == "any" || tag.ends_with("_" + machine); });
}

std::vector<Python> WheelName::pythons() const {
  constexpr unsigned last_minor = 40;
  std::vector<Python> served;
  for (unsigned minor = 0; minor <= last_minor; ++minor) {
    for (const Python python : {Python{.minor = minor}, Python{.minor = minor, .free_threaded = true}}) {
      if (serves(python)) served.push_back(python);
    }
  }
  return served;
}

}  // namespace wheelsmith::pep
