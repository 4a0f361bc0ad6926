#include "cli/derived_wheels.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/wheel_arguments.hpp"

namespace wheelsmith::cli {
namespace {

void install_with_manifest(const Context& context, const sys::File& output,
                           const repair::DerivedWheel& derived) {
  const store::Manifest parent = store::read_manifest(derived.parent);
  store::Manifest manifest =
      parent.derived({.file = derived.wheel.filename(), .sha256 = derived.sha256}, derived.derivation);
  if (const Strings& targets = derived.derivation.targets; !targets.empty() && parent.is_built()) {
    const std::string arch = context.policy.gpus.parse_archs({join(targets, "+")}).front().label;
    manifest.channel = pep::LocalVersion(parent.channel)
                           .with_targets(arch, packages_built_against(parent, context.policy))
                           .text();
  }
  store::update_manifest(derived.wheel, [&](store::Manifest& old) { old.replace_with(manifest); }, &output);
  for (const std::string& note : derived.notes)
    context.console.say(fmt("{}: {}", derived.wheel.filename(), note));
  context.console.print(derived.wheel.string() + "\n");
}

}  // namespace

Strings packages_built_against(const store::Manifest& manifest, const policy::Policy& policy) {
  Strings packages = policy.config.names_in("frameworks");
  for (const auto& [package, series] : manifest.cell.against) packages.push_back(package);
  return packages;
}

void DerivedWheels::declare(CLI::App& parser, const std::string& help_for_wheels) {
  add_list(parser, "WHEEL", "", wheels_, help_for_wheels);
  add_text(parser, "-w,--wheel-dir", "DIR", output_folder_, "Where the new wheels go (default: wheelhouse)");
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
