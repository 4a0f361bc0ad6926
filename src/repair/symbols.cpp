#include "repair/symbols.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "elf/demangle.hpp"
#include "wheel/import_graph.hpp"
#include "wheel/load_obstacles.hpp"

namespace wheelsmith::repair {
namespace {

using wheel::LinkModel;
using Entry = wheel::LoadScope::Entry;
using Kind = wheel::UnresolvedSymbol::Kind;

/// What the wheel's Python code says of its binaries. It is read only if one of them may not load.
class PythonCode {
 public:
  explicit PythonCode(const RepairContext& context) : context_(&context) {}

  const wheel::ImportGraph& imports() {
    if (!imports_) {
      facts_ = context_->facts;
      wheel::add_python_sources(context_->input, context_->request.jobs, facts_);
      imports_ = std::make_unique<wheel::ImportGraph>(facts_, std::vector<const wheel::Facts*>());
    }
    return *imports_;
  }

  /// Whether the wheel works without the file that a scope opens.
  bool is_optional(const wheel::LoadScope& scope, const LinkModel& model) {
    const auto can_do_without = [&](const wheel::LoadScope& any) {
      return imports().can_do_without(wheel::shown_path(any.root().path), any.entry == Entry::Library);
    };
    const auto is_core = [&](const wheel::LoadScope& any) {
      return any.entry == Entry::Module && !can_do_without(any);
    };
    if (!wheel::is_installed_path(scope.root().path)) return scope.entry == Entry::Library;
    if (imports().libraries().is_preloaded(scope.root().path, *scope.root().elf)) return true;
    return can_do_without(scope) && std::ranges::any_of(model.scopes(), is_core);
  }

 private:
  const RepairContext* context_;
  wheel::Facts facts_;
  std::unique_ptr<wheel::ImportGraph> imports_;
};

void check_other_obstacles(const RepairContext& context, const LinkModel& model, PythonCode& code,
                           Plan& plan) {
  for (const wheel::LoadScope& scope : model.scopes()) {
    const std::string path = wheel::shown_path(scope.root().path);
    Strings obstacles = {wheel::static_tls_obstacle(scope, context.libc()),
                         wheel::dlopen_obstacle(scope, context.libc())};
    const bool is_meant_as_module =
        wheel::is_extension_module(path) || wheel::has_init_function(*scope.root().elf);
    if (const std::string obstacle = is_meant_as_module ? wheel::init_function_obstacle(scope) : "";
        !obstacle.empty() && code.imports().use_of(path))
      obstacles.push_back(obstacle);
    std::erase(obstacles, "");
    if (obstacles.empty()) continue;
    // Such a file may be meant for LD_PRELOAD, where these limits do not apply.
    const bool is_asked_for = scope.entry == Entry::Module || code.imports().use_of(path);
    if (is_asked_for && !code.is_optional(scope, model))
      fail<Rejected>("{} would not load: {}", path, obstacles.front());
    plan.notes.push_back(fmt("{} cannot be opened: {}", path, obstacles.front()));
  }
}

std::string describe_symbols(const std::string& path, const Strings& symbols) {
  return fmt("{} needs {}, which nothing that it loads defines", wheel::shown_path(path),
             abridged(symbols, 3));
}

}  // namespace

LinkModel link_model_of(const RepairContext& context, const std::vector<elf::Object>& binaries,
                        const std::vector<elf::Link>& links, const std::vector<elf::Object>& installed) {
  LinkModel model({.policy = context.policy,
                   .machine = *context.view.machine,
                   .libc = context.libc(),
                   .binaries = binaries,
                   .links = links,
                   .installed = installed,
                   .pythons = wheel::LinuxView::pythons(context.facts)});
  for (const elf::Link& link : model.links()) {
    if (const Strings missing = wheel::missing_versions(link); !missing.empty())
      fail<Rejected>(
          "{} would not load: it needs version {} of {}, which that copy lacks. Is it the one that it was "
          "linked against?",
          wheel::shown_path(link.from.path), missing.front(), policy::public_name(link.name));
  }
  return model;
}

void check_symbols(const RepairContext& context, const Closure& closure, Plan& plan) {
  std::vector<elf::Object> binaries = closure.own;
  append(binaries, closure.external_libraries);
  std::vector<elf::Object> installed = binaries;
  append(installed, closure.companions.objects());
  const LinkModel model = link_model_of(context, binaries, closure.links, installed);
  plan.symbol_needs = model.host_needs();
  for (policy::HostNeed& need : plan.symbol_needs) need.path = wheel::shown_path(need.path);

  PythonCode code(context);
  check_other_obstacles(context, model, code, plan);
  std::map<LinkModel::Outcome, std::map<std::string, Strings>> by_outcome;
  for (const wheel::UnresolvedSymbol& each : model.unresolved()) {
    plan.unresolved_symbols.emplace(each.symbol->name);
    const std::string name = elf::demangled(each.symbol->name);
    if (each.kind < Kind::OutOfScope || matches_any(context.request.allow_undefined, name) ||
        matches_any(context.request.allow_undefined, each.symbol->name))
      continue;
    const wheel::LoadScope& scope = model.scopes()[each.scope];
    const wheel::LoadingHints hints = {.uses_rtld_global = code.imports().uses_rtld_global(),
                                       .dependency_uses_rtld_global = !context.companions.empty(),
                                       .has_unread_dependencies = !plan.requirements.empty(),
                                       .is_optional = code.is_optional(scope, model),
                                       .is_opened_by_python = code.imports().may_open(scope.root().path)};
    by_outcome[model.outcome_of(each, hints)][each.user.path].push_back(name);
  }
  for (const auto& [path, symbols] : by_outcome[LinkModel::Outcome::MayFail])
    plan.notes.push_back(describe_symbols(path, symbols));
  const Strings failures = mapped(by_outcome[LinkModel::Outcome::Fails],
                                  [](const auto& file) { return describe_symbols(file.first, file.second); });
  if (!failures.empty()) {
    fail<Rejected>(
        "it would not load:\n  {}\nLink what has these symbols; or, if something else loads it first, name "
        "them with --allow-undefined or the recipe's repair.allow_undefined",
        join(failures, "\n  "));
  }
}

}  // namespace wheelsmith::repair
