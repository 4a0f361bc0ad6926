#include "testing/smoke.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::testing {
namespace {

Strings gpu_compiler(const recipe::SmokeCheck& check, const recipe::Variant& variant,
                     const toolchain::Toolchain& toolchain) {
  if (variant.targets.empty() ||
      (check.extension.extension() == ".hip" && variant.family != gpu::Family::Rocm))
    fail("the smoke check '{}' compiles {}, but the wheel has no target for that; give it a `when`",
         check.name, check.extension.filename());
  return toolchain.extension_compiler;
}

sys::Command compile_command(const recipe::SmokeCheck& check, const CleanRoom& room, const fs::path& folder) {
  const Candidate& wheel = room.wheel();
  const std::string kind = check.extension.extension();
  const bool is_for_gpus = kind == ".hip" || kind == ".cu";
  // Host code needs no toolkit for the targets that the wheel merely turns out to have.
  const recipe::Variant& variant = is_for_gpus ? wheel.condition_context.variant : wheel.request.variant;
  const toolchain::Toolchain toolchain = wheel.request.toolchain(variant);
  sys::Command command = room.command(is_for_gpus ? gpu_compiler(check, variant, toolchain)
                                                  : Strings{kind == ".c" ? "cc" : "c++", "-fPIC"});
  command.folder = folder;
  command.environment.insert(toolchain.environment.begin(), toolchain.environment.end());
  command.environment["PATH"] = sys::join_paths({toolchain.folder / "bin", command.environment["PATH"]});
  append(command.argv, Strings{check.extension, "-shared", "-o", check.extension.stem().native() + ".so",
                               "-I", room.headers()});
  for (const std::string& inner : check.include)
    append(command.argv, Strings{"-I", room.site_packages() / inner});
  for (const fs::path inner : check.libraries)
    append(command.argv,
           Strings{"-L", room.site_packages() / inner.parent_path(), "-l:" + inner.filename().native()});
  append(command.argv, check.flags);
  return command;
}

sys::Outcome perform(const recipe::SmokeCheck& check, const CleanRoom& room, const Strings& modules,
                     const sys::Environment& variables) {
  const fs::path folder = room.folder() / "smoke";
  sys::reset_folder(folder);
  std::string code = check.code;
  if (!check.extension.empty()) {
    if (sys::Outcome compiled = sys::run(compile_command(check, room, folder)); !compiled.ok())
      return compiled;
    code = fmt("import {}{}{}\n{}", join(modules, ", "), modules.empty() ? "" : ", ", check.extension.stem(),
               code);
  }
  sys::Command command = room.python({"-c", code});
  if (!check.command.empty()) command = room.command({"/bin/sh", "-ec", check.command});
  if (!check.script.empty()) {
    // A copy, or the sources beside it would hide the wheel.
    sys::copy_whole(check.script, folder / check.script.filename());
    command = check.script.extension() == ".py" ? room.python({check.script.filename()})
                                                : room.command({"/bin/sh", "-e", check.script.filename()});
  }
  command.folder = folder;
  for (const auto& [name, value] : variables) command.environment[name] = value;
  return sys::run(command);
}

/// A traceback quotes the code, which may well hold the very words that are looked for.
std::string without_quoted_code(const std::string& output) {
  std::string kept;
  bool in_traceback = false;
  for (const std::string_view line : lines(output)) {
    in_traceback = line.starts_with("Traceback (") || (in_traceback && line.starts_with("  "));
    if (!in_traceback) kept.append(line).push_back('\n');
  }
  return kept;
}

}  // namespace

Case run_smoke_check(const recipe::SmokeCheck& check, const CleanRoom& room, const Strings& modules) {
  if (check.needs_gpu && !room.wheel().has_gpu)
    return {.outcome = Outcome::NotRun, .message = "it needs a GPU", .needs_gpu = true};
  return run_smoke_check_with({}, check, room, modules);
}

Case run_smoke_check_with(const sys::Environment& variables, const recipe::SmokeCheck& check,
                          const CleanRoom& room, const Strings& modules) {
  const sys::Outcome outcome = perform(check, room, modules, variables);
  const std::string output = last_lines(outcome.output, 15);
  if (check.fails_with.empty()) {
    if (!outcome.ok()) fail<Rejected>("it failed ({}):\n{}", outcome.status_text(), output);
    return {};
  }
  if (outcome.ok()) fail<Rejected>("it passed, but must fail with '{}'", check.fails_with);
  if (!outcome.exit_code || outcome.timed_out_after ||
      !without_quoted_code(outcome.output).contains(check.fails_with))
    fail<Rejected>("it must fail with '{}', but failed otherwise ({}):\n{}", check.fails_with,
                   outcome.status_text(), output);
  return {.message = fmt("it fails with '{}', as it must", check.fails_with)};
}

}  // namespace wheelsmith::testing
