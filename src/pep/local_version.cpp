#include "pep/local_version.hpp"

#include "base/calendar.hpp"
#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"

namespace wheelsmith::pep {
namespace {

std::string take_release(Scanner& in) {
  const std::string_view text = in.take_while([](char c) { return is_digit(c) || c == '.'; });
  return std::string(text.ends_with('.') ? text.substr(0, text.size() - 1) : text);
}

bool names_targets(const std::string& part) {
  return matches_any({"gfx[0-9]*", "sm[0-9]*", "*xnack", "*sramecc", "all", "dgpu", "dcgpu"}, part);
}

}  // namespace

std::vector<std::uint64_t> cuda_version_in(std::string_view text) {
  for (Scanner in(text); !in.done();) {
    const std::string_view word = in.take_while(is_letter);
    const std::string_view digits = in.take_while(is_digit);
    if ((word == "cu" || word == "cuda") && digits.starts_with('1') &&
        (digits.size() == 2 || digits.size() == 3))
      return dotted_numbers(fmt("{}.{}", digits.substr(0, 2), digits.substr(2)));
    if (word.empty() && digits.empty()) in.take(1);
  }
  return {};
}

LocalVersion::LocalVersion(const Version& version) : text_(join(version.local, ".")) {}

LocalVersion LocalVersion::parse(std::string_view text) {
  return LocalVersion(Version::parse(fmt("0+{}", text)).value_or(Version()));
}

LocalVersion LocalVersion::of_targets(const std::string& arch) {
  std::string text = replace_all(replace_all(lower(arch), "sm_", "sm"), "+ptx", "ptx");
  for (const char* feature : {"xnack", "sramecc"}) {
    text = replace_all(text, fmt(":{}+", feature), fmt(".{}", feature));
    text = replace_all(text, fmt(":{}-", feature), fmt(".no{}", feature));
  }
  return parse(replace_all(text, "+", "."));
}

Strings LocalVersion::parts() const { return empty() ? Strings() : split(text_, '.'); }

LocalVersion::Toolkit LocalVersion::toolkit() const {
  Scanner in(text_);
  const std::string_view word = in.take_while(is_letter);
  const std::string digits = take_release(in);
  if (digits.size() < 2) return {};
  if (word == "rocm") return {.vendor = Toolkit::Vendor::Rocm, .version = digits};
  if (word != "cu") return {};
  const bool has_minor = digits.size() > 2 && is_digit(digits[2]);
  return {.vendor = Toolkit::Vendor::Cuda,
          .version = digits.substr(0, 2) + (has_minor ? "." + digits.substr(2, 1) : "")};
}

bool LocalVersion::promises_a_gpu() const { return matches_any({"cu[0-9]*", "rocm*", "gfx*"}, text_); }

size_t LocalVersion::start_of_release(const std::string& package) const {
  const std::string name = replace_all(package, "-", "");
  size_t at = text_.find(name);
  while (at != std::string::npos && !is_digit(text_[at + name.size()])) at = text_.find(name, at + 1);
  return std::min(at, text_.size());
}

size_t LocalVersion::start_of_releases(const Strings& packages) const {
  size_t first = text_.size();
  for (const std::string& package : packages) first = std::min(first, start_of_release(package));
  return first;
}

std::string LocalVersion::release_of(const std::string& package) const {
  Scanner in(std::string_view(text_).substr(start_of_release(package)));
  return in.accept(replace_all(package, "-", "")) ? take_release(in) : "";
}

std::string LocalVersion::channel() const {
  const std::string date = date_in(text_);
  if (date.empty()) return text_;
  Strings undated = parts();
  std::erase_if(undated, [&](const std::string& part) { return part.contains(date); });
  if (!undated.empty()) return join(undated, ".");
  const std::string_view start = split_once(text_, date).first;
  return std::string(start.substr(0, start.find_last_of("0123456789") + 1));
}

std::string LocalVersion::without_releases() const {
  Strings kept;
  for (const std::string& part : LocalVersion(channel()).parts()) {
    // A target keeps its number.
    const size_t number = names_targets(part) ? part.find_first_of("0123456789") : 0;
    const size_t end =
        names_targets(part) ? std::min(part.find_first_not_of("0123456789", number), part.size()) : 0;
    std::string word = part.substr(0, end);
    std::ranges::remove_copy_if(part.substr(end), std::back_inserter(word), is_digit);
    if (!word.empty()) kept.push_back(word);
  }
  return join(kept, ".");
}

LocalVersion LocalVersion::with_targets(const std::string& arch, const Strings& packages) const {
  const size_t releases = start_of_releases(packages);
  Strings start = LocalVersion(text_.substr(0, releases)).parts();
  const auto place = std::ranges::find_if(start, names_targets) - start.begin();
  std::erase_if(start, names_targets);
  start.insert(start.begin() + place, of_targets(arch).text());
  return LocalVersion(join(start, ".") + text_.substr(releases));
}

}  // namespace wheelsmith::pep
