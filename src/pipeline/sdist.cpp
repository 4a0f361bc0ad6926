#include "pipeline/sdist.hpp"

#include "audit/audit.hpp"
#include "base/calendar.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "compile/compile.hpp"
#include "pep/requirement.hpp"
#include "pipeline/cell_setup.hpp"
#include "pipeline/delivery.hpp"
#include "report/audit_report.hpp"
#include "store/manifest.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {
namespace {

/// An installer has the archive and nothing else: no patches, no other sources and none of the steps.
recipe::Cell as_an_installer_builds_it(recipe::Cell cell, const fs::path& sdist, const std::string& sha256) {
  cell.sources = {{.path = sdist, .download = {.sha256 = sha256, .file_name = sdist.filename()}}};
  cell.patches.clear();
  cell.build.steps.clear();
  cell.build.subdirectory.clear();
  cell.source_version_file = cell.project_version_file = Value();
  return cell;
}

/// An installer also lacks the recipe's build requirements. Of those, only the pins of packages that the
/// project names itself, or is compiled against, stay. Returns the others.
Strings drop_undeclared(recipe::Cell& cell, const Strings& declared) {
  Strings dropped;
  std::erase_if(cell.build.requirements, [&](const std::string& text) {
    const std::string name = pep::Requirement::parse(text).name;
    const bool stays = contains(declared, name) || find_by(cell.against, &recipe::Against::package, name);
    if (!stays) add_unique(dropped, name);
    return !stays;
  });
  return dropped;
}

class SdistMaker {
 public:
  SdistMaker(const recipe::Cell& cell, Shared& shared)
      : shared_(&shared),
        folder_(work_folder(cell, shared).parent_path() / ".sdist"),
        lock_(folder_ / "lock"),
        log_(sys::File::open_to_append(folder_ / "build.log")),
        setup_(CellSetup::of(cell, shared)) {}

  SdistResult run() {
    log_.clear();
    describe_sources(made_from_, setup_.cell, *setup_.sources);
    // Steps prepare the wheels of one cell, and the source distribution serves all.
    made_from_.steps.clear();
    stage("building the source distribution", [&] {
      sdist_ =
          compile::build_sdist(request_in("made", setup_.cell, *setup_.sources), shared_->provisioner, log_);
    });
    stage("auditing it", [&] { audit(); });
    sys::normalise_tar_gz(sdist_, shared_->request.timestamp.value_or(start_of_1980));
    keep_earlier_bytes();
    sha256_ = sys::sha256_of_file(sdist_);
    stage("building a wheel from it", [&] { prove(); });
    deliver();
    for (const char* part : {"made", "proof"}) sys::remove_tree(folder_ / part);
    return result_;
  }

 private:
  compile::Request request_in(const char* part, const recipe::Cell& cell,
                              const compile::Sources& sources) const {
    return {.cell = cell,
            .tools = setup_.tools,
            .sources = sources,
            .tree = folder_ / part / "source",
            .output_folder = folder_ / part / "output",
            .jobs = shared_->request.jobs};
  }

  void stage(std::string_view what, const std::function<void()>& perform) {
    Progress& progress = *shared_->provisioner.fetcher().progress;
    progress.say(fmt("sdist: {}", what));
    const Watch watch(progress, "sdist", what, log_.path());
    try {
      perform();
    } catch (const Rejected& error) {
      fail_because<Rejected>(error.cause(), "{} failed: {}\nlog: {}", what, trim(error.what()), log_.path());
    }
  }

  /// A backend may write the time into a file, and an index refuses other bytes under a name that it has.
  void keep_earlier_bytes() {
    const fs::path earlier = shared_->request.output_folder / sdist_.filename();
    if (!sys::is_file(earlier)) return;
    const store::Manifest manifest = store::read_manifest(earlier);
    if (manifest.has_recipe(setup_.cell.resolved) && manifest.wheel.sha256 == sys::sha256_of_file(earlier) &&
        manifest.made_from.difference_from(made_from_).empty())
      fs::copy_file(earlier, sdist_, fs::copy_options::overwrite_existing);
  }

  void audit() {
    const policy::Policy& policy = shared_->provisioner.policy();
    audit::Options options = audit::Options::for_cell(setup_.cell, policy);
    options.select.clear();
    if (!setup_.cell.version.empty())
      options.versions.push_back({.source = "the recipe", .versions = {setup_.cell.version}});
    const audit::Result audited = audit::audit({.inputs = {{.wheel = sdist_, .options = options}}}, policy);
    if (!audited.ok()) fail<Rejected>("\n{}", report::audit_text(audited, {}));
    for (const audit::Finding& finding : audited.findings)
      result_.warnings.push_back(fmt("{}: {}", finding.check, finding.message));
  }

  void prove() {
    recipe::Cell cell = as_an_installer_builds_it(setup_.cell, sdist_, sha256_);
    const Strings declared = mapped(pep::valid_requirements(compile::backend_requirements(
                                        folder_ / "made/source" / setup_.cell.build.subdirectory)),
                                    &pep::Requirement::name);
    const Strings dropped = drop_undeclared(cell, declared);
    for (const recipe::Against& against : cell.against) {
      if (!contains(declared, against.package))
        result_.warnings.push_back(
            fmt("build-system.requires lacks {0}, so it builds only where {0} is installed, with "
                "--no-build-isolation",
                against.package));
    }
    const compile::Sources sources(cell, shared_->provisioner, shared_->snapshots);
    result_.cell = cell.id;
    try {
      result_.wheel =
          compile::compile(request_in("proof", cell, sources), shared_->provisioner, log_).wheel.filename();
    } catch (const Rejected& error) {
      if (dropped.empty()) throw;
      fail_because<Rejected>(error.cause(),
                             "{}\nAn installer would not have {}, which build-system.requires lacks",
                             trim(error.what()), abridged(dropped));
    }
    const auto wheel = pep::WheelName::parse(result_.wheel);
    const auto sdist = pep::WheelName::parse_distribution(sdist_.filename().native());
    if (wheel.project() != sdist.project() || wheel.version.without_local() != sdist.version.without_local())
      fail<Rejected>("{} gives {}, which installers discard", sdist_.filename(), result_.wheel);
  }

  void deliver() {
    made_from_.proved_by = result_.wheel;
    const recipe::Cell& cell = setup_.cell;
    result_.sdist = deliver_file(sdist_,
                                 {.wheel = {.file = sdist_.filename(), .sha256 = sha256_},
                                  .cell = {.id = "sdist", .project = cell.project, .version = cell.version},
                                  .recipe = cell.resolved,
                                  .made_from = made_from_,
                                  .warnings = result_.warnings},
                                 *shared_);
  }

  Shared* shared_;
  fs::path folder_;
  sys::FileLock lock_;
  sys::File log_;
  CellSetup setup_;
  fs::path sdist_;
  std::string sha256_;
  store::Provenance made_from_;
  SdistResult result_;
};

}  // namespace

SdistResult make_sdist(const Request& request, const toolchain::Provisioner& provisioner) {
  Shared shared = {.request = request, .provisioner = provisioner};
  const recipe::Cell* native = find_by(
      request.cells, [](const recipe::Cell& cell) { return cell.variant.machine; }, sys::host_machine());
  const recipe::Cell& cell = native ? *native : request.cells.front();
  outdate_other_states(cell, sources_for(cell, shared), shared, true);
  return SdistMaker(cell, shared).run();
}

}  // namespace wheelsmith::pipeline
