#include "base/error.hpp"
#include "cli/release_options.hpp"
#include "pep/name.hpp"
#include "pipeline/lockfile.hpp"
#include "publish/selection.hpp"
#include "publish/static_index.hpp"
#include "store/manifest.hpp"
#include "store/wheel_ledger.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::cli {
namespace {

class Promote : public Command {
 public:
  About about() const override {
    return {.name = "promote",
            .summary = "Copy a version from one index to another, through the gate",
            .example = "wheelsmith promote frame 2.1.0 --from s3://wheels/staging --to s3://wheels/release"};
  }

  void declare(Options& options) override {
    options.text("PROJECT", "", project_, "The project's name");
    options.text("VERSION", "", version_, "Without a local part, all of its variants");
    options.text("--lock", "FILE", lock_file_, "Take the project and version from this lock file");
    options.text("--from", "DIR", source_, "A static index: a folder or s3://BUCKET/PREFIX");
    options.flag("--remove", remove_, "Then remove the wheels from the source index");
    release_.declare(options);
  }

  int run(const Context& context) override {
    Strings versions = {version_};
    if (!lock_file_.empty()) {
      const pipeline::Lock lock = pipeline::Lock::read(lock_file_);
      project_ = lock.project();
      versions = lock.versions();
    }
    if (project_.empty() || versions.empty() || versions.front().empty() || source_.empty())
      fail("name the project, the version, and the index to take them --from");
    const auto destination = release_.open(context);
    publish::StaticIndex staging(publish::open_storage(source_, context.console), context.console);
    if (staging.name() == destination->name()) fail("--from and --to are the same index");
    if (remove_ &&
        (staging.name().starts_with(destination->name()) || destination->name().starts_with(staging.name())))
      fail("--remove could take the only copy, since one of the two indexes lies inside the other");
    const std::string project = pep::canonical_name(project_);
    if (remove_ && !release_.dry_run) staging.finish_removals(project);
    const std::vector<publish::Listed> staged = staging.list(project);
    if (remove_ && !has_any_of(staged, versions) && has_any_of(destination->list(project), versions)) {
      context.console.say(fmt("{} {} is in {} already, and gone from {}", project_, versions.front(),
                              destination->name(), staging.name()));
      return release_.release({}, {}, *destination, context);
    }
    auto files = files_of_versions(staged, versions, staging.name());
    for (const publish::Listed& file : files) {
      if (file.is_yanked) context.console.say(fmt("{} is yanked, and stays behind", file.file_name));
    }
    std::erase_if(files, [](const publish::Listed& file) { return file.is_yanked; });
    if (files.empty()) fail<Rejected>("every wheel of {} {} is yanked", project_, versions.front());

    const sys::FileLock in_use = context.cache.hold();
    const fs::path folder =
        context.cache.root() / "work" / ("promote-" + sys::fingerprint({staging.name(), project_}));
    const sys::FileLock lock(folder / "lock");
    sys::reset_folder(folder / "wheels");
    const Paths wheels = mapped(files, [&](const publish::Listed& file) {
      fs::path wheel = staging.fetch(file, folder / "wheels" / sys::fingerprint({file.channel}));
      if (const auto known = store::WheelLedger::find(staging.name(), file.sha256, context.cache)) {
        const store::WheelLedger ledger(*known);
        ledger.link(store::place_of(wheel), file.sha256, context.cache);
        if (!ledger.tests().runs().empty())
          store::update_manifest(
              wheel, [&](store::Manifest& manifest) { manifest.tests.merge(ledger.tests().runs()); });
      }
      return wheel;
    });
    const int exit_code =
        release_.release(wheels, mapped(files, &publish::Listed::channel), *destination, context);
    sys::remove_tree(folder / "wheels");
    if (remove_ && exit_code == exit_passed && !release_.dry_run) staging.remove(files);
    return exit_code;
  }

 private:
  std::string project_;
  std::string version_;
  std::string source_;
  std::string lock_file_;
  bool remove_ = false;
  ReleaseOptions release_;
};

}  // namespace

std::unique_ptr<Command> promote_command() { return std::make_unique<Promote>(); }

}  // namespace wheelsmith::cli
