#include "cli/derived_wheels.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/wheel_arguments.hpp"
#include "recipe/slimmed.hpp"
#include "store/wheel_ledger.hpp"

namespace wheelsmith::cli {
namespace {

Value changes_to_cell(const store::Manifest& parent, const Strings& targets, const policy::Policy& policy) {
  if (targets.empty()) return {};
  const store::Manifest::Cell cell = parent.cell();
  const recipe::Variant variant = recipe::slimmed_variant(
      {.name = cell.variant, .machine = cell.machine, .channel = cell.channel.value_or("")},
      policy.gpus.parse_archs({join(targets, "+")}).front(), packages_built_against(parent, policy));
  Value changes = Value::table({{"variant", variant.name}, {"targets", variant.target_names()}});
  if (cell.id.starts_with(cell.variant) && !cell.id.empty()) {
    changes.set("id", variant.name + cell.id.substr(cell.variant.size()));
    changes.set("arch", variant.arch());
  }
  if (cell.channel) changes.set("channel", variant.channel);
  return changes;
}

void install_with_manifest(const Context& context, const sys::File& output,
                           const repair::DerivedWheel& derived) {
  const store::Manifest parent = store::read_manifest(derived.parent);
  const auto describe = [&](store::Manifest& manifest) {
    manifest.describe_derived({.file = derived.wheel.filename(), .sha256 = derived.sha256}, parent,
                              derived.derivation,
                              changes_to_cell(parent, derived.derivation.targets, context.policy));
  };
  store::update_manifest(derived.wheel, describe, &output);
  if (const auto ledger = store::WheelLedger::find(store::place_of(derived.parent),
                                                   derived.derivation.parents.front().sha256, context.cache))
    store::WheelLedger(ledger->parent_path() / (derived.sha256 + ".json"))
        .add_copy(derived.wheel, derived.sha256, context.cache);
  for (const std::string& note : derived.notes)
    context.console.say(fmt("{}: {}", derived.wheel.filename(), note));
  context.console.print(derived.wheel.string() + "\n");
}

}  // namespace

Strings packages_built_against(const store::Manifest& manifest, const policy::Policy& policy) {
  Strings packages = policy.config.names_in("frameworks");
  append(packages, mapped(manifest.cell().against.fields(), &Field::key));
  return packages;
}

void DerivedWheels::declare(Options& options, const std::string& help_for_wheels) {
  options.list("WHEEL", "", wheels_, help_for_wheels);
  options.text("-w,--wheel-dir", "DIR", output_folder_, "Where the new wheels go (default: wheelhouse)");
}

Paths DerivedWheels::inputs(const Context& context) const {
  Paths wheels = find_inputs(wheels_, Takes::Wheels, context);
  for (const fs::path& wheel : wheels) store::read_manifest(wheel);
  return wheels;
}

repair::Deriver DerivedWheels::deriver(const Context& context) {
  return {context.policy,
          context.cache,
          context.console,
          {.output_folder = output_folder_,
           .timestamp = source_date_epoch(),
           .jobs = context.jobs,
           .known = &known_},
          std::bind_front(install_with_manifest, context)};
}

void DerivedWheels::attempt(const Context& context, const std::function<void()>& work) {
  try {
    work();
  } catch (const Rejected& error) {
    context.console.complain(error.what());
    any_refused_ = true;
  }
}

}  // namespace wheelsmith::cli
