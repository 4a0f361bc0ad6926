#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/wheel_arguments.hpp"
#include "pep/name.hpp"
#include "repair/repair.hpp"
#include "store/manifest.hpp"
#include "store/wheel_ledger.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::cli {
namespace {

pep::Version version_in(const std::string& text, std::string_view option) {
  const auto version = pep::Version::parse(text);
  if (!version) fail("{}: '{}' does not make a version", option, text);
  return *version;
}

void install_with_manifest(const fs::path& parent, const store::Cache& cache, const sys::File& output,
                           const repair::Result& result) {
  const bool only_metadata = std::ranges::all_of(
      result.changes, [](const repair::Change& change) { return change.path == "METADATA"; });
  const store::Manifest::Wheel old_wheel = {.file = parent.filename(), .sha256 = sys::sha256_of_file(parent)};
  const store::Manifest::Wheel new_wheel = {.file = result.wheel.filename(),
                                            .sha256 = sys::sha256_of(output)};
  const auto describe = [&](store::Manifest& manifest) {
    manifest.describe_retag(new_wheel, store::read_manifest(parent), old_wheel, only_metadata);
  };
  store::update_manifest(result.wheel, describe, &output);
  if (const auto ledger = store::WheelLedger::find(store::place_of(parent), old_wheel.sha256, cache))
    store::WheelLedger(ledger->parent_path() / (new_wheel.sha256 + ".json"))
        .add_copy(result.wheel, new_wheel.sha256, cache);
}

class Retag : public Command {
 public:
  About about() const override {
    return {.name = "retag",
            .summary =
                "Give wheels a new version without compiling, as for a release candidate that becomes the "
                "release",
            .example = "wheelsmith retag candidates --version 2.1.0 -w wheelhouse"};
  }

  void declare(Options& options) override {
    options.list("WHEEL", "", wheels_, "Wheels, or folders of them. Their exact pins on one another follow");
    options.text("-w,--wheel-dir", "DIR", output_folder_, "Where the new wheels go (default: wheelhouse)");
    options.text("--version", "VERSION", version_,
                 "The new version. Each wheel keeps its local part, unless this has one");
    options.any_text("--local", "PART", local_, "The new local part; '' for none");
    options.any_text("--build-tag", "TAG", build_, "The new build tag, such as 1; '' for none");
    options.list("--pin", "NAME==VERSION", pins_, "Make the requirement on that project this one");
    options.list("--edit-version-in", "GLOB", edit_version_in_,
                 "Also replace the version in these text files. Test results then do not carry over");
  }

  int run(const Context& context) override {
    const Paths wheels = find_inputs(wheels_, Takes::Wheels, context);
    repair::Request request = {
        .output_folder = output_folder_, .keep_tags = true, .retag = settings(wheels), .jobs = context.jobs};
    repair::Repairer repairer(context.policy, context.cache, context.console);
    for (const fs::path& wheel : wheels)
      store::read_manifest(wheel);  // A damaged one must stop it before any is written.
    for (const fs::path& wheel : wheels) {
      request.wheel = wheel;
      const repair::Result result =
          repairer.repair(request, std::bind_front(install_with_manifest, wheel, context.cache));
      for (const std::string& note : result.notes)
        context.console.say(fmt("{}: {}", result.wheel.filename(), note));
      context.console.print(result.wheel.string() + "\n");
    }
    return exit_passed;
  }

 private:
  repair::Retag settings(const Paths& wheels) const {
    repair::Retag retag = {.build = build_, .edit_version_in = edit_version_in_};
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

  Strings wheels_;
  std::string output_folder_ = "wheelhouse";
  std::string version_;
  std::optional<std::string> local_;
  std::optional<std::string> build_;
  Strings pins_;
  Strings edit_version_in_;
};

}  // namespace

std::unique_ptr<Command> retag_command() { return std::make_unique<Retag>(); }

}  // namespace wheelsmith::cli
