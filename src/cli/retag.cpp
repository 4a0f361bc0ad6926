#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/derived_wheels.hpp"
#include "pep/name.hpp"
#include "sys/folder.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::cli {
namespace {

pep::Version version_in(const std::string& text, std::string_view option) {
  const auto version = pep::Version::parse(text);
  if (!version) fail("{}: '{}' does not make a version", option, text);
  return *version;
}

/// Shared libraries keep their name, and go along with the variants that require them.
void copy_with_manifest(const fs::path& wheel, const fs::path& folder) {
  const fs::path copy = folder / wheel.filename();
  if (sys::is_file(copy) && fs::equivalent(copy, wheel)) return;
  sys::File file = sys::File::scratch(folder);
  sys::File::open(wheel).stream([&](std::string_view block) { file.append(block); });
  store::update_manifest(
      copy, [&](store::Manifest& manifest) { manifest.replace_with(store::read_manifest(wheel)); }, &file);
}

/// A renamed wheel requires its shared libraries under their new name, so they must be renamed too.
void add_renamed_libraries(Paths& wheels, const repair::NewNames& names, const Context& context) {
  for (const fs::path& wheel : Paths(wheels)) {
    const auto name = pep::WheelName::try_parse(wheel.filename().native());
    if (!name || !names.contains(name->project())) continue;
    const auto pin = wheel::pinned_libraries(wheel::read_outline(sys::File::open(wheel), wheel.filename()));
    const auto holds_them = [&](const fs::path& other) {
      const auto its = pep::WheelName::try_parse(other.filename().native());
      return its && wheel::holds_libraries_of(*name, *pin, *its, context.policy.platforms);
    };
    if (!pin || std::ranges::any_of(wheels, holds_them)) continue;
    const Paths beside = wheel::libraries_beside(wheel, context.policy.platforms);
    if (beside.empty())
      fail("{} requires {} {}, which must be renamed with it; put that wheel beside it", wheel,
           name->libraries_project(), pin->text());
    wheels.insert(wheels.begin(), beside.front());
  }
}

class Retag : public Command {
 public:
  void declare(CLI::App& parser) override {
    wheels_.declare(parser, "Wheels, or folders of them. Exact pins between them are updated");
    add_list(parser, "--name", "NAME", names_,
             "The project's new name, such as frame-cu13. OLD=NEW renames one of several, or a requirement");
    add_text(parser, "--version", "VERSION", version_,
             "The new version. Each wheel keeps its local part, unless this has one");
    add_any_text(parser, "--local", "PART", local_, "The new local part; '' for none");
    add_any_text(parser, "--build-tag", "TAG", build_, "The new build tag, such as 1; '' for none");
    add_list(parser, "--pin", "NAME==VERSION", pins_, "Replace the requirement on that project");
    add_list(parser, "--edit-version-in", "GLOB", edit_version_in_,
             "Also replace the version in these text files. Test results then do not carry over");
    parser.add_flag(
        "--as-variants", as_variants_,
        "Experimental: make wheel variants (PEP 825), labelled by their GPU targets and the oldest driver");
  }

  int run(const Context& context) override {
    Paths wheels = wheels_.inputs(context);
    const repair::NewNames names = new_names(wheels);
    add_renamed_libraries(wheels, names, context);
    // If a later wheel is refused, the variants before it still have their libraries.
    if (as_variants_)
      std::ranges::stable_partition(wheels, [](const fs::path& wheel) {
        const auto name = pep::WheelName::try_parse(wheel.filename().native());
        return name && name->is_of_shared_libraries();
      });
    repair::Retag retag = settings(wheels);
    retag.names = names;
    repair::Deriver deriver = wheels_.deriver(context);
    for (const fs::path& wheel : wheels) {
      const auto name = pep::WheelName::try_parse(wheel.filename().native());
      if (as_variants_ && name && name->is_of_shared_libraries() &&
          retag.applied_to(*name).file_name() == wheel.filename()) {
        copy_with_manifest(wheel, wheels_.output_folder());
        context.console.print(fmt("{}\n", fs::path(wheels_.output_folder()) / wheel.filename()));
        continue;
      }
      const Paths beside = as_variants_ ? wheel::libraries_beside(wheel, context.policy.platforms) : Paths();
      const auto libraries = mapped(beside, [&](const fs::path& path) { return deriver.read(path); });
      const store::Manifest manifest = store::read_manifest(wheel);
      retag.origin = {.slimmed_for = manifest.slimmed_for(),
                      .cuda_version = manifest.made_from.version_of("nvcc")};
      deriver.retag(deriver.read(wheel), retag, libraries.empty() ? nullptr : &libraries.front().facts);
    }
    if (as_variants_)
      context.console.say(
          "note: wheel variants are experimental. pip ignores them, so publish a plain wheel of the same "
          "version too; "
          "`wheelsmith retag --local ''` makes one");
    return exit_passed;
  }

 private:
  repair::NewNames new_names(const Paths& wheels) const {
    Strings projects;
    for (const fs::path& wheel : wheels) {
      if (const auto name = pep::WheelName::try_parse(wheel.filename().native()))
        add_unique(projects, name->is_of_shared_libraries()
                                 ? pep::WheelName::project_split_into(name->project())
                                 : name->project());
    }
    repair::NewNames names;
    for (const std::string& text : names_) {
      if (!text.contains('=') && projects.size() != 1)
        fail("--name {}: the wheels are of {}; say which is meant, as OLD=NEW", text,
             join(projects, " and "));
      const std::string both = text.contains('=') ? text : projects.front() + "=" + text;
      const auto [old, name] = split_once(both, "=");
      if (!pep::is_valid_name(old) || !pep::is_valid_name(name))
        fail("--name {}: a project's name is letters, digits and . _ -, with none of those marks at an end",
             text);
      if (!names.emplace(pep::canonical_name(old), name).second) fail("--name gives {} two names", old);
    }
    return names;
  }

  repair::Retag settings(const Paths& wheels) const {
    repair::Retag retag = {.build = build_, .edit_version_in = edit_version_in_, .as_variant = as_variants_};
    if (as_variants_ && local_) fail("--as-variants drops the local version, so it does not go with --local");
    if (!version_.empty()) retag.version = version_in(version_, "--version");
    if (local_) retag.local = local_->empty() ? Strings() : version_in("0+" + *local_, "--local").local;
    if (build_ && !build_->empty() &&
        !(is_digit(build_->front()) && std::ranges::all_of(*build_, is_word_character)))
      fail("--build-tag {}: it must start with a digit, and have only letters, digits and underscores",
           *build_);
    for (const std::string& pin : pins_) {
      const auto [name, version] = split_once(pin, "==");
      if (!pep::is_valid_name(name) || version.empty()) fail("--pin {}: write it as NAME==VERSION", pin);
      retag.pins[pep::canonical_name(name)] = version_in(std::string(version), "--pin").text();
    }
    for (const fs::path& wheel : wheels) {
      if (const auto name = pep::WheelName::try_parse(wheel.filename().native()))
        retag.siblings[name->project()] = name->version;
    }
    for (const auto& [project, version] : retag.siblings) {
      const auto& [first, first_version] = *retag.siblings.begin();
      if (retag.version && version.base() != first_version.base())
        fail("--version would give one version to {} {} and {} {}; retag them apart, with --pin", first,
             first_version.text(), project, version.text());
    }
    return retag;
  }

  DerivedWheels wheels_;
  bool as_variants_ = false;
  Strings names_;
  std::string version_;
  std::optional<std::string> local_;
  std::optional<std::string> build_;
  Strings pins_;
  Strings edit_version_in_;
};

const Registration<Retag> retag_command(
    {.name = "retag",
     .summary = "Give wheels a new version or name without compiling",
     .example = "wheelsmith retag candidates --version 2.1.0 -w wheelhouse"});

}  // namespace
}  // namespace wheelsmith::cli
