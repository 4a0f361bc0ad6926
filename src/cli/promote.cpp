#include <CLI/CLI.hpp>

#include <set>

#include "base/error.hpp"
#include "cli/release_options.hpp"
#include "pep/name.hpp"
#include "pipeline/lockfile.hpp"
#include "pipeline/related_files.hpp"
#include "publish/selection.hpp"
#include "publish/static_index.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::cli {
namespace {

fs::path fetch(const publish::Listed& file, publish::StaticIndex& staging, const fs::path& folder) {
  return staging.fetch(file, folder / "wheels" / sys::fingerprint({file.channel}));
}

/// Takes out the shared libraries that a wheel in the index still requires.
void spare_libraries_in_use(std::vector<publish::Listed>& files, publish::StaticIndex& index) {
  std::map<std::string, std::vector<publish::Listed>> left;
  std::erase_if(files, [&](const publish::Listed& file) {
    const std::string dependent =
        pep::WheelName::project_split_into(pep::WheelName::parse_distribution(file.file_name).project());
    if (dependent.empty()) return false;
    if (!left.contains(dependent)) left[dependent] = index.list(dependent);
    return !pipeline::users_of_libraries(file, left[dependent]).empty();
  });
}

std::vector<publish::Listed> list_all(const Strings& projects, publish::Destination& index) {
  std::vector<publish::Listed> files;
  for (const std::string& project : projects) append(files, index.list(project));
  return files;
}

/// Those of the staged shared libraries that the wheels require. `channels` is in step with the wheels.
std::vector<publish::Listed> libraries_of(const Paths& wheels, const Strings& channels,
                                          std::vector<publish::Listed> staged, const Context& context) {
  if (staged.empty()) return staged;
  std::set<const publish::Listed*> required;
  for (size_t i = 0; i < wheels.size(); ++i) {
    if (wheels[i].extension() != ".whl") continue;
    const wheel::Facts facts = wheel::read_outline(sys::File::open(wheels[i]), wheels[i].filename());
    const auto pin = wheel::pinned_libraries(facts);
    for (const publish::Listed& file : staged) {
      if (pin && !file.is_yanked && file.channel == channels[i] &&
          wheel::holds_libraries_of(*facts.name, *pin, pep::WheelName::parse_distribution(file.file_name),
                                    context.policy.platforms))
        required.insert(&file);
    }
  }
  return mapped(required, [](const publish::Listed* file) { return *file; });
}

class Promote : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_text(parser, "PROJECT", "", project_, "The project's name");
    add_text(parser, "VERSION", "", version_, "Without a local part, all of its variants");
    add_text(parser, "--lock", "FILE", lock_file_, "Take the project and version from this lock file");
    add_text(parser, "--from", "DIR", source_, "A static index: a folder or s3://BUCKET/PREFIX");
    parser.add_flag("--remove", remove_, "Then remove the wheels from the source index");
    release_.declare(parser);
  }

  int run(const Context& context) override {
    Strings versions = {version_};
    Strings projects;
    if (!lock_file_.empty()) {
      const pipeline::Lock lock = pipeline::Lock::read(lock_file_);
      projects = mapped(lock.projects(), pep::canonical_name);
      project_ = projects.empty() ? "" : projects.front();
      versions = lock.versions();
      release_.hold_to(lock);
    }
    if (project_.empty() || versions.empty() || versions.front().empty() || source_.empty())
      fail("name the project, the version, and the index to take them --from");
    const auto destination = release_.open(context);
    publish::StaticIndex staging(publish::open_storage(source_, context.console), context.console);
    if (staging.name() == destination->name()) fail("--from and --to are the same index");
    if (remove_ &&
        (staging.name().starts_with(destination->name()) || destination->name().starts_with(staging.name())))
      fail("--remove could take the only copy, since one of the two indexes lies inside the other");
    if (!staging.exists()) fail("--from {}: there is no index there", source_);
    if (projects.empty()) projects = release_.projects_meant_by(project_, context);
    for (const std::string& project : remove_ && !release_.dry_run ? projects : Strings())
      staging.finish_removals(project);
    const std::vector<publish::Listed> staged = list_all(projects, staging);
    if (remove_ && !has_any_of(staged, versions) && has_any_of(list_all(projects, *destination), versions)) {
      context.console.say(fmt("{} {} is in {} already, and gone from {}", project_, versions.front(),
                              destination->name(), staging.name()));
      return release_.release({}, {}, *destination, context);
    }
    auto files =
        pipeline::with_derived_wheels(files_of_versions(staged, versions, staging.name()), staged, staging);
    for (const publish::Listed& file : files) {
      if (file.is_yanked) context.console.say(fmt("{} is yanked, and stays behind", file.file_name));
    }
    std::erase_if(files, [](const publish::Listed& file) { return file.is_yanked; });
    if (files.empty()) fail<Rejected>("every wheel of {} {} is yanked", project_, versions.front());

    const sys::FileLock in_use = context.cache.hold();
    const fs::path folder =
        context.cache.place("work/promote-" + sys::fingerprint({staging.name(), project_}));
    const sys::FileLock lock(folder / "lock");
    sys::reset_folder(folder / "wheels");
    Paths wheels = mapped(files, [&](const publish::Listed& file) { return fetch(file, staging, folder); });
    Strings channels = mapped(files, &publish::Listed::channel);
    const std::vector<publish::Listed> libraries = libraries_of(
        wheels, channels, list_all(mapped(projects, pep::WheelName::libraries_project_of), staging), context);
    for (const publish::Listed& file : libraries) {
      wheels.push_back(fetch(file, staging, folder));
      channels.push_back(file.channel);
    }
    const int exit_code = release_.release(wheels, channels, *destination, context);
    sys::remove_tree(folder / "wheels");
    if (!remove_ || exit_code != exit_passed || release_.dry_run) return exit_code;
    remove_promoted(files, staging, context);
    remove_promoted(libraries, staging, context);
    return exit_code;
  }

 private:
  static void remove_promoted(std::vector<publish::Listed> files, publish::StaticIndex& staging,
                              const Context& context) {
    const size_t count = files.size();
    spare_libraries_in_use(files, staging);
    if (files.size() < count)
      context.console.say(fmt("shared libraries that other wheels require stay in {}", staging.name()));
    staging.remove(files);
  }

  std::string project_;
  std::string version_;
  std::string source_;
  std::string lock_file_;
  bool remove_ = false;
  ReleaseOptions release_;
};

const Registration<Promote> promote_command(
    {.name = "promote",
     .summary = "Copy a version from one index to another, through the gate",
     .example = "wheelsmith promote frame 2.1.0 --from s3://wheels/staging --to s3://wheels/release"});

}  // namespace
}  // namespace wheelsmith::cli
