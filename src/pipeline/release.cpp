#include "pipeline/release.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::pipeline {
namespace {

/// "cu130" for "+cu130", and "rocm7.14" for "+rocm7.14.0a20260602": the same on every night.
std::string channel_by_version(const pep::Version& version) {
  std::string local = join(version.local, ".");
  const std::string date = version.nightly_date();
  if (date.empty() || !local.contains(date)) return local;
  Strings parts = version.local;
  std::erase_if(parts, [&](const std::string& part) { return part.contains(date); });
  const std::string_view start = split_once(local, date).first;
  return parts.empty() ? std::string(start.substr(0, start.find_last_of("0123456789") + 1))
                       : join(parts, ".");
}

bool are_of_one_release(const pep::WheelName& one, const pep::WheelName& other) {
  return one.project() == other.project() && one.version.without_local() == other.version.without_local() &&
         one.version.nightly_date() == other.version.nightly_date();
}

Strings required_projects(const publish::Upload& upload) {
  return mapped(pep::valid_requirements(pep::Headers(upload.metadata).all("Requires-Dist")),
                &pep::Requirement::name);
}

/// So that nobody can install a wheel whose dependency is not there yet.
std::vector<publish::Upload> in_order_of_need(std::vector<publish::Upload> waiting) {
  std::vector<publish::Upload> ordered;
  while (!waiting.empty()) {
    auto next = std::ranges::find_if(waiting, [&](const publish::Upload& upload) {
      const Strings needed = required_projects(upload);
      return std::ranges::none_of(waiting, [&](const publish::Upload& other) {
        return other.name.project() != upload.name.project() && contains(needed, other.name.project());
      });
    });
    if (next == waiting.end()) next = waiting.begin();
    ordered.push_back(std::move(*next));
    waiting.erase(next);
  }
  return ordered;
}

class Gate {
 public:
  Gate(const ReleaseRequest& request, publish::Destination& destination, const policy::Policy& policy,
       Progress& progress)
      : request_(&request), destination_(&destination), policy_(&policy), progress_(&progress) {}

  ReleaseResult judge() && {
    audit();
    if (!result_.audit.ok()) return std::move(result_);
    for (size_t i = 0; i < request_->wheels.size(); ++i)
      admit(request_->wheels[i], result_.audit.wheels[i].summary);
    result_.uploads = in_order_of_need(std::move(result_.uploads));
    for (const publish::Upload& upload : result_.uploads) {
      const auto is_of_it = [&](const publish::Upload& other) {
        return are_of_one_release(upload.name, other.name);
      };
      if (find_by(result_.uploads, is_of_it, true) == &upload) require_complete(upload.name);
    }
    if (result_.ok()) compare_with_destination();
    return std::move(result_);
  }

 private:
  void audit() {
    audit::Request request = {.inputs = mapped(request_->wheels, &ReleaseRequest::Wheel::audit),
                              .with = request_->with,
                              .jobs = request_->jobs,
                              .progress = progress_};
    Strings projects;
    for (audit::Input& input : request.inputs) {
      if (!destination_->rules().empty()) input.options.index = destination_->rules();
      input.options.pythons.clear();  // The wheels at the destination count too, which the audit cannot know.
      add_unique(projects, pep::canonical_name(split_once(input.wheel.filename().native(), "-").first));
    }
    // Projects that go out together may depend on one another.
    if (projects.size() > 1) append(request.with, mapped(request.inputs, &audit::Input::wheel));
    result_.audit = audit::audit(request, *policy_);
  }

  void admit(const ReleaseRequest::Wheel& wheel, const audit::WheelSummary& summary) {
    const fs::path& path = wheel.audit.wheel;
    const Value manifest = store::read_manifest(path);
    const auto file = std::make_shared<const sys::File>(sys::File::open(path));
    publish::Upload upload = {
        .file = file,
        .name = *summary.name,
        .sha256 = summary.sha256,
        .metadata = summary.metadata,
        .manifest = manifest.is_null() ? "" : sys::read_file(store::manifest_path(path)),
        .channel = wheel.channel.value_or(
            manifest["cell"]["channel"].text(channel_by_version(summary.name->version)))};
    if (!upload.channel.empty() &&
        (!pep::is_valid_name(upload.channel) || upload.channel.starts_with("index.")))
      fail("'{}' cannot be the name of a channel", upload.channel);
    // Without its manifest, such a wheel shows by a library, or on the older runtime by the waiver that it
    // needs.
    const auto is_sign_of_stand_in = [&](const audit::Waived& waived) {
      return waived.finding.wheel == summary.file && waived.finding.check == "gpu/runtime-too-old";
    };
    if (summary.has_stand_in_runtime || manifest["stand_in_rocm"].flag() ||
        (manifest.is_null() && std::ranges::any_of(result_.audit.waived, is_sign_of_stand_in))) {
      const std::string fact =
          fmt("{} was built on the stand-in ROCm, which is not AMD's build", summary.file);
      request_->allow_stand_in
          ? result_.notes.push_back(fact)
          : result_.refusals.push_back(fact + "; --allow-stand-in sends it all the same");
    }
    if (manifest["made_from"]["edited_in_a_shell"].flag())
      result_.notes.push_back(summary.file + " was built from a tree that was open to edits");
    require_tests(wheel.recipe, manifest["tests"][summary.sha256], summary.file);
    if (const publish::Upload* twin =
            find_by(result_.uploads, &publish::Upload::file_name, upload.file_name())) {
      if (twin->sha256 != upload.sha256)
        result_.refusals.push_back(fmt("{} and {} differ, but have one name", twin->file->path(), path));
      if (twin->channel == upload.channel) return;
    }
    result_.uploads.push_back(std::move(upload));
  }

  void require_tests(const Value& recipe, const Value& result, const std::string& file) {
    const bool is_demanded = recipe["publish"]["require_tests"].flag();
    const Value& test = recipe["test"];
    const bool has_suite =
        !test["suite"].is_null() || !test["packages"].is_null() || !test["driver"].is_null();
    std::string fault;
    if (result.is_null()) {
      if (is_demanded) fault = "there is no test result for its hash; run `wheelsmith test -r RECIPE` on it";
    } else if (!result["ok"].flag()) {
      fault = fmt("it has not passed its tests ({})", result["suite"].text("see its manifest"));
    } else if (is_demanded && has_suite && result["suite"].is_null()) {
      fault = "it was only imported, and the recipe has a suite";
    } else if (is_demanded && test["require_gpu"].flag() && !result["had_gpu"].flag()) {
      fault = "it was tested without a GPU, and the recipe requires one";
    }
    if (!fault.empty()) result_.refusals.push_back(fmt("{}: {}", file, fault));
  }

  bool is_channel_of_release(const std::string& channel) const {
    const auto has_cell_in = [&](const std::string& name) {
      return std::ranges::any_of(request_->cells,
                                 [&](const recipe::Cell& cell) { return cell.variant.channel == name; });
    };
    const bool has_channels = !destination_->index_url("").empty();
    return !has_channels || std::ranges::any_of(result_.uploads, [&](const publish::Upload& upload) {
      return upload.channel == channel || (has_cell_in(upload.channel) && has_cell_in(channel));
    });
  }

  /// The release's wheels, here and at the destination.
  std::vector<pep::WheelName> wheels_of(const pep::WheelName& release) const {
    std::vector<pep::WheelName> names = mapped(result_.uploads, &publish::Upload::name);
    for (const publish::Listed& file : destination_->list(release.project())) {
      if (const auto name = pep::WheelName::try_parse(file.file_name);
          name && !file.is_yanked && is_channel_of_release(file.channel))
        names.push_back(*name);
    }
    std::erase_if(names, [&](const pep::WheelName& name) { return !are_of_one_release(name, release); });
    return names;
  }

  bool fills(const pep::WheelName& name, const recipe::Cell& cell) const {
    // For PyPI, one variant goes out without its local version. Then it must be the only one that is
    // selected.
    const auto runs_it = [&](const recipe::Cell& any) {
      return any.python == cell.python && any.output().matches(name).installs();
    };
    return cell.output().matches(name).is_exact() ||
           (name.version.local.empty() && cell.output().matches(name).installs() &&
            std::ranges::count_if(request_->cells, runs_it) == 1);
  }

  Strings missing_pythons(const pep::WheelName& release, const std::vector<pep::WheelName>& names) const {
    Strings missing;
    for (const publish::Upload& upload : result_.uploads) {
      if (!are_of_one_release(upload.name, release)) continue;
      const std::string system = audit::system_of(upload.name, policy_->platforms);
      for (const pep::Python python : request_->pythons) {
        const auto serves = [&](const pep::WheelName& name) {
          return name.version == upload.name.version && name.serves(python) &&
                 contains(Strings{system, "any"}, audit::system_of(name, policy_->platforms));
        };
        if (std::ranges::none_of(names, serves))
          add_unique(missing, fmt("Python {} for {} on {}", python.text(), upload.name.version_text, system));
      }
    }
    return missing;
  }

  void require_complete(const pep::WheelName& release) {
    if (request_->cells.empty() && request_->pythons.empty()) return;
    const std::vector<pep::WheelName> names = wheels_of(release);
    Strings missing = missing_pythons(release, names);
    Strings optional;
    for (const recipe::Cell& cell : request_->cells) {
      if (!cell.project.empty() && pep::canonical_name(cell.project) != release.project()) {
        add_unique(result_.refusals,
                   fmt("the recipe is for {}, not for {}", cell.project, release.project()));
      } else if (std::ranges::none_of(names, [&](const pep::WheelName& name) { return fills(name, cell); })) {
        (cell.is_optional ? optional : missing).push_back(cell.id);
      }
    }
    const std::string title = fmt("{} {}", release.project(), release.version.without_local().text());
    if (!optional.empty())
      result_.notes.push_back(fmt("{} goes out without the optional {}", title, join(optional, ", ")));
    if (missing.empty()) return;
    request_->allow_partial
        ? result_.notes.push_back(fmt("{} goes out without {}", title, join(missing, ", ")))
        : result_.refusals.push_back(fmt(
              "{} has no wheel, here or at the destination, for {}; --allow-partial sends it all the same",
              title, join(missing, ", ")));
  }

  void compare_with_destination() {
    for (const publish::Upload& upload : result_.uploads) {
      try {
        result_.deliveries.push_back(destination_->has(upload) ? publish::Delivery::AlreadyThere
                                                               : publish::Delivery::Sent);
      } catch (const Rejected& error) {
        result_.refusals.emplace_back(error.what());
      }
    }
    if (!result_.ok()) result_.deliveries.clear();
  }

  const ReleaseRequest* request_;
  publish::Destination* destination_;
  const policy::Policy* policy_;
  Progress* progress_;
  ReleaseResult result_;
};

}  // namespace

ReleaseResult release(const ReleaseRequest& request, publish::Destination& destination,
                      const policy::Policy& policy, Progress& progress) {
  ReleaseResult result = Gate(request, destination, policy, progress).judge();
  if (result.ok() && !request.dry_run) result.deliveries = destination.deliver(result.uploads);
  return result;
}

}  // namespace wheelsmith::pipeline
