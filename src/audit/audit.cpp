#include "audit/audit.hpp"

#include "audit/causes.hpp"
#include "audit/coverage.hpp"
#include "audit/requirements.hpp"
#include "audit/validator.hpp"
#include "base/error.hpp"
#include "compare/pairing.hpp"
#include "sys/parallel.hpp"
#include "wheel/known_members.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::audit {
namespace {

std::vector<Part> readable_parts(const wheel::Facts& facts) {
  std::vector<Part> parts;
  if (facts.archive) parts.push_back(Part::Archive);
  if (facts.name) parts.push_back(Part::Name);
  if (facts.metadata && metadata_fault(*facts.metadata).empty()) parts.push_back(Part::Metadata);
  if (facts.wheel_file) parts.push_back(Part::WheelFile);
  if (facts.record) parts.push_back(Part::Record);
  return parts;
}

class Auditor {
 public:
  Auditor(const Request& request, const policy::Policy& policy) : request_(&request), policy_(&policy) {}

  Result run() && {
    for (const Input& input : request_->inputs) input.options.validate();
    given_ = mapped(request_->with, [&](const fs::path& wheel) { return dependency_at(wheel); });
    for (const Input& input : request_->inputs)
      naming_on_exhaustion(input.wheel, [&] { audit_wheel(input); });
    audit_releases();
    for (Pile& pile : piles_) report(pile);
    for (size_t i = 0; i < result_.wheels.size(); ++i)
      note_unused_waivers(request_->inputs[i].options, result_.wheels[i]);
    return std::move(result_);
  }

 private:
  using Dependencies = std::vector<const wheel::Facts*>;
  /// What one validator saw in one wheel, and one waiver or none covers.
  struct Pile {
    size_t wheel;
    const Validator* validator;
    const recipe::Waiver* waiver;
    std::vector<Observation> observations;
  };

  wheel::KnownMembers* known() { return request_->known ? request_->known : &from_last_wheel_; }

  const wheel::Facts* dependency_at(const fs::path& wheel) {
    if (!dependencies_.contains(wheel))
      dependencies_.emplace(wheel, read_reference(wheel, *policy_, request_->jobs, known()));
    return &dependencies_.at(wheel);
  }

  /// A release has a wheel of shared libraries for each variant, and a wheel is judged against its own.
  Dependencies given_for(const Input& input, const wheel::Facts& facts) {
    const auto pin = wheel::pinned_libraries(facts);
    Dependencies given = given_;
    if (!pin) return given;
    const auto is_its_own = [&](const wheel::Facts* other) {
      return wheel::holds_libraries_of(*facts.name, *pin, *other->name, policy_->platforms);
    };
    for (const fs::path& path : std::ranges::any_of(given, is_its_own)
                                    ? Paths()
                                    : wheel::libraries_beside(input.wheel, policy_->platforms)) {
      try {
        given.push_back(dependency_at(path));
      } catch (const Error&) {
        continue;  // Its own audit says what is wrong with it.
      }
    }
    std::erase_if(given, [&](const wheel::Facts* other) {
      return other->name->project() == facts.name->libraries_project() && !is_its_own(other);
    });
    return given;
  }

  /// Adds the audited wheels that a wheel requires, and returns whether there were any.
  bool add_audited_dependencies(const Subject& wheel, Dependencies& at_hand, Audited& audited) {
    const size_t before = at_hand.size();
    for (const pep::Requirement* requirement :
         wheel.facts.name ? uninspected_requirements(wheel) : std::vector<const pep::Requirement*>()) {
      for (const Input& other : request_->inputs) {
        const auto name = pep::WheelName::try_parse(other.wheel.filename().native());
        if (!name || name->project() != requirement->name || !requirement->versions.allows(name->version) ||
            !wheel::can_be_installed_together(*wheel.facts.name, *name, policy_->platforms) ||
            name->local().cuda_version() != wheel.facts.name->local().cuda_version())
          continue;
        try {
          at_hand.push_back(dependency_at(other.wheel));
        } catch (const Error&) {
          continue;  // Its own audit says what is wrong with it.
        }
        audited.requires_audited.push_back(other.wheel.filename());
        break;
      }
    }
    return at_hand.size() > before;
  }

  /// Returns the observations by their validator's position. One that only some environments show names them.
  std::map<size_t, Observations> observe_in_each(const std::vector<Environment>& environments,
                                                 const Subject& bare, const Strings& checks) {
    std::map<size_t, Observations> all;
    std::vector<std::map<size_t, Observations>> each;
    for (const Environment& environment : environments) {
      Dependencies at_hand = bare.dependencies;
      for (const fs::path& path : environment.wheels) {
        const wheel::Facts* other = dependency_at(path);
        const auto is_same_project = [&](const wheel::Facts* it) {
          return it->name->project() == other->name->project();
        };
        if (std::ranges::none_of(at_hand, is_same_project)) at_hand.push_back(other);
      }
      Subject wheel(bare.facts, bare.options, *policy_, at_hand, request_->jobs);
      wheel.replies = bare.replies;
      wheel.unresolved_requirements = environment.unresolved;
      wheel.is_resolved = environment.unresolved.empty();
      each.push_back(observe(wheel, checks));
    }
    for (size_t i = 0; i < each.size(); ++i) {
      for (const auto& entry : each[i]) {
        const size_t position = entry.first;
        for (Observation seen : entry.second) {
          const auto has_it = [&](const std::map<size_t, Observations>& other) {
            return std::ranges::any_of(other.at(position), [&](const Observation& it) {
              return std::tie(it.path, it.message, it.items, it.ending, it.severity) ==
                     std::tie(seen.path, seen.message, seen.items, seen.ending, seen.severity);
            });
          };
          const bool is_everywhere = std::ranges::all_of(each, has_it);
          if (!is_everywhere) seen.ending += ", " + environments[i].label;
          if (!is_everywhere || i == 0) all[position].push_back(std::move(seen));
        }
      }
    }
    return all;
  }

  std::map<size_t, Observations> observe(const Subject& wheel, const Strings& checks) const {
    std::map<size_t, Observations> found;
    for (size_t position = 0; position < validators().size(); ++position) {
      const Validator& validator = validators()[position];
      if (validator.check.of_wheel && contains(checks, validator.id)) found[position];
    }
    sys::parallel_for(validators().size(), request_->jobs, [&](size_t position) {
      if (found.contains(position)) validators()[position].check.of_wheel(wheel, found.at(position));
    });
    return found;
  }

  void audit_wheel(const Input& input) {
    const wheel::Facts facts = read_for_audit(
        input.wheel, *policy_, request_->jobs,
        {.progress = request_->progress, .known = known(), .hash_whole_file = request_->hashes_wheels});
    const size_t index = result_.wheels.size();
    Audited& audited = result_.wheels.emplace_back(Audited{.position = index, .path = input.wheel});
    Dependencies at_hand = given_for(input, facts);
    auto subject = std::make_unique<Subject>(facts, input.options, *policy_, at_hand, request_->jobs);
    while (add_audited_dependencies(*subject, at_hand, audited))
      subject = std::make_unique<Subject>(facts, input.options, *policy_, at_hand, request_->jobs);
    Subject& wheel = *subject;
    if (request_->online) request_links(wheel, *request_->online);
    audited.summary = WheelSummary::of(wheel);
    if (request_->measures_savings) audited.sizes = SizeReport::of(wheel);
    audited.promised = promised_targets(wheel);

    const std::vector<Part> readable = readable_parts(facts);
    for (const Validator& validator : validators()) {
      if (!input.options.runs(validator.id) || !is_asked_for(validator, wheel)) continue;
      const bool can_run =
          std::ranges::all_of(validator.needs, [&](Part part) { return contains(readable, part); });
      (can_run ? audited.ran : audited.blocked).emplace_back(validator.id);
      // A check that could not run has not passed, even if the cause was ignored or waived.
      audited.ok = audited.ok && can_run;
    }
    const bool can_resolve =
        request_->resolve && facts.name && !facts.is_sdist() && !wheel.all_requirements.empty();
    const auto environments = can_resolve ? request_->resolve(wheel) : std::vector<Environment>();
    for (auto& [position, found] : environments.empty() ? observe(wheel, audited.ran)
                                                        : observe_in_each(environments, wheel, audited.ran)) {
      for (Observation& seen : found) file(validators()[position], index, std::move(seen));
    }
    // A selection of checks for wheels is no fault of the source distribution beside them.
    const bool may_go_unchecked = facts.is_sdist() && request_->inputs.size() > 1;
    if (audited.ran.empty() && audited.blocked.empty() && !may_go_unchecked) {
      fail("the selection leaves no check to run; some need --index, --online or --baseline");
    }
  }

  bool is_asked_for(const Validator& validator, const Subject& wheel) const {
    if (validator.judges == (wheel.facts.is_sdist() ? Judges::Wheels : Judges::Sdists)) return false;
    switch (validator.only_with) {
      case Option::None: return true;
      case Option::Index: return !wheel.options.index.empty();
      case Option::Online: return request_->online.has_value();
      case Option::Baseline: return !request_->baseline.empty();
    }
    return false;
  }

  void request_links(Subject& wheel, std::chrono::seconds time_limit) {
    Strings unasked;
    for (const Reference& reference : wheel.description.references) {
      if (const std::string url = reference.web_address(); !url.empty() && !replies_.contains(url))
        unasked.push_back(url);
    }
    replies_.merge(sys::probe_links(unasked, time_limit));
    wheel.replies = replies_;
  }

  void audit_releases() {
    const compare::Sources& baseline = request_->baseline;
    std::vector<size_t> positions;
    std::vector<store::Identity> identities;
    // Each label is a release of its own, as each local version is.
    std::map<std::tuple<std::string, pep::Version, std::string>, std::vector<size_t>> releases;
    for (const Audited& wheel : result_.wheels) {
      if (!wheel.summary.name || wheel.summary.name->is_sdist()) continue;
      const pep::WheelName& name = *wheel.summary.name;
      releases[{name.project(), name.version, name.label}].push_back(wheel.position);
      if (baseline.empty()) continue;
      positions.push_back(wheel.position);
      identities.push_back(store::Identity::of(name, store::read_manifest(wheel.path)));
    }
    const compare::Pairing pairing = compare::pair_variants(baseline, identities, policy_->platforms);
    std::map<size_t, std::vector<size_t>> predecessors;  // By a release's first wheel.
    for (const auto& [older, newer] : pairing.successions) predecessors[positions[newer.front()]] = older;
    std::map<std::string, Strings> left_behind;
    for (const size_t i : pairing.left_behind)
      add_unique(left_behind[baseline[i].identity.name.project()],
                 compare::variant_text(baseline[i].identity.name));
    const auto has_past = [](const auto& entry) { return !entry.second.empty(); };
    if (!identities.empty() && left_behind.empty() && std::ranges::none_of(predecessors, has_past))
      fail("the baseline has no wheel of {}", identities.front().name.project());
    for (const auto& [key, members] : releases) {
      const auto older = predecessors.find(members.front());
      audit_release(members, older == predecessors.end() ? nullptr : &older->second,
                    std::exchange(left_behind[std::get<0>(key)], {}));
    }
  }

  /// `older` are positions in the baseline. It is null for a release that is not to be compared.
  void audit_release(const std::vector<size_t>& members, const std::vector<size_t>* older,
                     Strings left_behind) {
    const auto wheels =
        mapped(members, [&](size_t index) -> const WheelSummary* { return &result_.wheels[index].summary; });
    const compare::Reader reader = {
        .policy = *policy_, .jobs = request_->jobs, .progress = request_->progress, .known = known()};
    const auto before = mapped(older ? *older : std::vector<size_t>(),
                               [&](size_t i) { return reader.read_profile(request_->baseline[i]); });
    const Release release = {.wheels = wheels,
                             .baseline = mapped(before, [](const compare::Profile& it) { return &it; }),
                             .variants_left_behind = std::move(left_behind),
                             .options = request_->inputs[members.front()].options,
                             .policy = *policy_};
    for (const size_t index : older ? members : std::vector<size_t>()) {
      const compare::Profile* old = release.predecessor_of(result_.wheels[index].summary);
      result_.wheels[index].compared_with = old ? old->file : "";
    }
    for (const Validator& validator : validators()) {
      if (!validator.check.of_release || !contains(result_.wheels[members.front()].ran, validator.id))
        continue;
      Observations found;
      validator.check.of_release(release, found);
      for (Observation& seen : found) {
        const auto about = std::ranges::find(wheels, seen.wheel ? seen.wheel : wheels.front());
        file(validator, members.at(static_cast<size_t>(about - wheels.begin())), std::move(seen));
      }
    }
  }

  /// A waiver may cover only some of an observation's items, so each item is filed by itself.
  void file(const Validator& validator, size_t index, Observation seen) {
    const Options& options = request_->inputs[index].options;
    const auto pile_for = [&](const std::string& about) -> std::vector<Observation>& {
      const recipe::Waiver* waiver =
          options.waiver_for(validator.id, seen.severity.value_or(validator.severity), seen.path, about);
      const auto [position, is_new] = pile_positions_.try_emplace({index, &validator, waiver}, piles_.size());
      if (is_new) piles_.push_back({.wheel = index, .validator = &validator, .waiver = waiver});
      return piles_[position->second].observations;
    };
    const Strings items = std::exchange(seen.items, {});
    for (const std::string& item : items) pile_for(item).emplace_back(seen).items = {item};
    if (items.empty()) pile_for(seen.message + seen.ending).push_back(seen);
  }

  void report(Pile& pile) {
    const Options& options = request_->inputs[pile.wheel].options;
    Audited& wheel = result_.wheels[pile.wheel];
    for (Finding& finding : group_by_cause(*pile.validator, std::move(pile.observations))) {
      finding.wheel = wheel.summary.file;
      finding.wheel_position = pile.wheel;
      if (pile.waiver) {
        add_unique(used_waivers_, *pile.waiver);
        result_.waived.push_back({.finding = std::move(finding), .reason = pile.waiver->reason});
        continue;
      }
      finding.fails = finding.severity >= (options.strict ? Severity::Warning : Severity::Error);
      wheel.ok = wheel.ok && !finding.fails;
      result_.findings.push_back(std::move(finding));
    }
  }

  /// A waiver of a check that did not run has had no chance to be used.
  void note_unused_waivers(const Options& options, const Audited& wheel) {
    for (const recipe::Waiver& waiver : options.waivers) {
      const Options just_this = {{.select = {waiver.check}}};
      const bool ran =
          std::ranges::any_of(wheel.ran, [&](const std::string& check) { return just_this.runs(check); });
      if (ran && !contains(used_waivers_, waiver)) add_unique(result_.unused_waivers, waiver);
    }
  }

  const Request* request_;
  wheel::KnownMembers from_last_wheel_{1};
  const policy::Policy* policy_;
  std::map<fs::path, wheel::Facts> dependencies_;
  Dependencies given_;
  std::vector<Pile> piles_;
  std::map<std::tuple<size_t, const Validator*, const recipe::Waiver*>, size_t> pile_positions_;
  std::map<std::string, sys::Reply> replies_;
  std::vector<recipe::Waiver> used_waivers_;
  Result result_;
};

}  // namespace

size_t Result::count(Severity severity) const {
  return static_cast<size_t>(std::ranges::count(findings, severity, &Finding::severity));
}

std::vector<const Finding*> Result::findings_of(const Audited& wheel) const {
  std::vector<const Finding*> own;
  for (const Finding& finding : findings) {
    if (finding.wheel_position == wheel.position) own.push_back(&finding);
  }
  std::ranges::stable_sort(own, {}, [](const Finding* it) {
    return std::pair(-static_cast<int>(it->severity), std::string_view(it->check));
  });
  return own;
}

wheel::Facts read_reference(const fs::path& wheel, const policy::Policy& policy, unsigned jobs,
                            wheel::KnownMembers* known) {
  wheel::Facts facts = read_for_audit(wheel, policy, jobs, {.known = known, .hash_whole_file = false});
  if (!facts.archive) fail("{}: {}", wheel, *facts.archive.problem);
  if (!facts.name) fail("{}: {}", wheel, *facts.name.problem);
  if (!facts.metadata) fail("{}: METADATA: {}", wheel, *facts.metadata.problem);
  return facts;
}

Result audit(const Request& request, const policy::Policy& policy) { return Auditor(request, policy).run(); }

}  // namespace wheelsmith::audit
