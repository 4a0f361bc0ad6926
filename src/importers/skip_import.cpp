#include "importers/skip_import.hpp"

#include <map>
#include <set>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "importers/python_data.hpp"

namespace wheelsmith::importers {
namespace {

/// {2, 9}; empty for the file that applies to every version.
using Series = std::vector<std::uint64_t>;

Series series_of(const fs::path& file) {
  const std::string stem = file.stem();
  const Series series = dotted_numbers(stem.substr(stem.rfind('_') + 1));
  if (stem != "generic" && series.size() != 2)
    fail("{}: its name is neither generic.py nor NAME_X.Y.py, so its versions are unknown", file);
  return series;
}

/// These names were given to pytest's -k. Empty for an expression that no id can stand for.
std::string id_for(const std::string& module, const std::string& name) {
  fs::path file = replace_all(module, ".", "/") + ".py";
  if (!file.filename().native().starts_with("test_"))
    file.replace_filename("test_" + file.filename().native());
  const Strings parts = words(replace_all(replace_all(name, "(", " "), ")", " "));
  if (parts.size() == 3 && parts[1] == "and" && parts[0].starts_with("Test") && parts[2].starts_with("test"))
    return fmt("{}::{}::{}", file, parts[0], parts[2]);
  if (parts.size() != 1) return "";
  if (parts[0].contains(".py")) return parts[0];
  return fmt("{}::{}{}", file, parts[0].starts_with("Test") ? "" : "*::", parts[0]);
}

void require_plain_data(const Value& value) {
  if (value.is_null()) value.refuse("expected a string, list or dict; only plain data can be read");
  if (value.kind() == Value::Kind::List) std::ranges::for_each(value.items(), require_plain_data);
  if (value.kind() == Value::Kind::Table)
    std::ranges::for_each(value.fields(), require_plain_data, &Field::value);
}

class Importer {
 public:
  Importer(fs::path python, const policy::Gpus& gpus) : python_(std::move(python)), gpus_(&gpus) {}

  void read(const fs::path& file) {
    series_ = series_of(file);
    if (!series_.empty()) all_series_.insert(series_);
    data_ = PythonData::read(file, python_, Value::table({}), "skip_tests");
    const Field* skips = find_by(data_.variables.fields(), &Field::key, "skip_tests");
    if (!skips) fail("{}: there is no 'skip_tests = ...' in it", file);
    require_plain_data(skips->value);
    if (data_.uses_last_again)
      result_.left_out.push_back(fmt("{}: whatever its code does to skip_tests afterwards", file));
    for (const auto& [section, modules] : skips->value.fields()) {
      const auto archs = archs_for(section);
      if (!archs && !modules.fields().empty())
        leave_out(modules, fmt("the section '{}', which names no known GPU", section));
      if (!archs) continue;
      for (const auto& [module, names] : modules.fields()) read_module(*archs, module, names);
    }
  }

  ImportedSkips finish() && {
    for (const auto& [key, found] : found_) {
      for (const std::string& range : ranges_for(found.series))
        result_.skips.push_back(
            {.test = key.first, .reason = found.reason, .versions = range, .archs = key.second});
    }
    return std::move(result_);
  }

 private:
  struct Found {
    std::set<Series> series;
    std::string reason;
    bool is_explained = false;
  };

  void leave_out(const Value& where, const std::string& what) {
    result_.left_out.push_back(fmt("{}:{}: {}", where.place().file, where.place().line, what));
  }

  std::optional<Strings> archs_for(const std::string& section) const {
    if (section == "common") return Strings();
    try {
      return Strings{gpus_->parse_archs({section}).at(0).label};
    } catch (const Error&) {
      // "gfx94" and "gfx90X-dcgpu" stand for the targets that have one more character.
      const std::string start = replace_all(
          lower(split_once(section, "-").first).substr(std::min<size_t>(3, section.size())), "x", "");
      Strings targets = gpus_->amd_targets();
      std::erase_if(targets,
                    [&](const std::string& target) { return !matches("gfx" + start + "?", target); });
      return section.starts_with("gfx") && !targets.empty() ? std::optional(targets) : std::nullopt;
    }
  }

  void read_module(const Strings& archs, const std::string& module, const Value& names) {
    if (names.kind() == Value::Kind::Table) {
      if (!names.fields().empty()) leave_out(names, fmt("the inner section '{}'", module));
      return;
    }
    // A comment explains the names below it, up to the next one.
    std::string heading;
    for (const Value& name : names.items()) {
      const std::string line = std::to_string(name.place().line);
      heading = data_.comments_above[line].text(heading);
      const std::string comment = data_.comments_beside[line].text(heading);
      const std::string text = join(name.texts(), " ");
      const std::string id = id_for(module, text);
      if (id.empty()) {
        leave_out(name, fmt("the expression '{}'", text));
        continue;
      }
      Found& found = found_[{id, archs}];
      found.series.insert(series_);
      if (std::exchange(found.is_explained, found.is_explained || !comment.empty())) continue;
      found.reason =
          comment.empty() ? fmt("listed in {} without a reason", base_name(name.place().file)) : comment;
    }
  }

  /// One for each run of files, in order of version, that all have the test.
  Strings ranges_for(const std::set<Series>& series) const {
    if (series.contains({})) return {""};
    Strings ranges;
    const Series* last = nullptr;
    for (const Series& each : all_series_) {
      if (series.contains(each) && !last) ranges.push_back(">=" + dotted(each));
      if (!series.contains(each) && last) ranges.back() += ",<" + dotted({last->at(0), last->at(1) + 1});
      last = series.contains(each) ? &each : nullptr;
    }
    return ranges;
  }

  fs::path python_;
  const policy::Gpus* gpus_;
  Series series_;
  PythonData data_;
  std::set<Series> all_series_;
  std::map<std::pair<std::string, Strings>, Found> found_;
  ImportedSkips result_;
};

}  // namespace

ImportedSkips import_skips(const Paths& files, const fs::path& python, const policy::Gpus& gpus) {
  Importer importer(python, gpus);
  for (const fs::path& file : files) importer.read(file);
  return std::move(importer).finish();
}

}  // namespace wheelsmith::importers
