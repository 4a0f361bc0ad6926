#include "pipeline/installer_check.hpp"

#include <set>

#include "base/text.hpp"
#include "recipe/framework.hpp"
#include "sys/folder.hpp"
#include "toolchain/pip.hpp"
#include "toolchain/pip_settings.hpp"
#include "wheel/facts.hpp"

namespace wheelsmith::pipeline {
namespace {

sys::Command uv_install(const fs::path& python, const std::string& project,
                        const toolchain::Provisioner& provisioner) {
  sys::Command command = {.argv = {provisioner.program("uv").path, "pip", "install", "--no-progress",
                                   "--python", python, "--refresh-package", project}};
  // A user who has given a mirror only to pip has not chosen uv's default index.
  if (const std::string mirror = toolchain::pip_setting("index-url");
      !mirror.empty() && toolchain::place_of_uv_indexes().empty())
    command.environment["UV_INDEX_URL"] = mirror;
  return command;
}

/// Installers keep the hashes of a wheel's RECORD, but for the files of .data, which they move and may edit.
void require_this_wheel(const fs::path& wheel, const fs::path& environment) {
  const wheel::Facts facts = wheel::read_outline(sys::File::open(wheel), wheel.filename());
  if (!facts.name || !facts.record) fail<Rejected>("{} has no sound name or RECORD", wheel.filename());
  std::set<std::string> installed;
  for (const fs::path& record :
       sys::find_paths(environment, "lib/python*/site-packages/*.dist-info/RECORD")) {
    for (const pep::RecordRow& row : pep::parse_record(sys::read_file(record)))
      installed.insert(row.path + " " + row.hash);
  }
  const auto is_installed = [&](const pep::RecordRow& row) {
    return row.hash.empty() || split_once(row.path, "/").first.ends_with(".data") ||
           installed.contains(row.path + " " + row.hash);
  };
  if (!std::ranges::all_of(*facts.record, is_installed))
    fail<Rejected>(
        "it installed another wheel, of version {}{}",
        toolchain::version_among(toolchain::installed_packages(environment), facts.name->project()),
        facts.name->local().empty() ? "; give the variant a local_version or a project name of its own" : "");
}

/// Returns the family and the toolkit that a wheel was compiled with, as far as its manifest or its name
/// tells.
recipe::Variant toolkit_of(const fs::path& wheel) {
  const store::Manifest manifest = store::read_manifest(wheel);
  if (manifest.is_built()) {
    const std::string nvcc = manifest.made_from.version_of("nvcc");
    return {.family = gpu::parse_family(manifest.cell.family).value_or(gpu::Family::Cpu),
            .toolkit = nvcc.empty() ? manifest.cell.toolkit : nvcc};
  }
  using Vendor = pep::LocalVersion::Toolkit::Vendor;
  const auto [vendor, version] = pep::WheelName::parse(wheel.filename().native()).local().toolkit();
  if (vendor == Vendor::None) return {.family = gpu::Family::Cpu};
  return {.family = vendor == Vendor::Cuda ? gpu::Family::Cuda : gpu::Family::Rocm, .toolkit = version};
}

void require_frameworks_of_toolkit(const fs::path& wheel, const fs::path& environment,
                                   const policy::Config& config) {
  const recipe::Variant variant = toolkit_of(wheel);
  const std::string family = variant.family == gpu::Family::Cuda ? "CUDA" : "ROCm";
  const std::string major(split_once(variant.toolkit, ".").first);
  for (const recipe::Framework& framework : recipe::Framework::all(config)) {
    const std::string release =
        toolchain::version_among(toolchain::installed_packages(environment), framework.package());
    const std::string expression = framework.toolkit_expression(variant);
    if (release.empty() || expression.empty()) continue;
    const sys::Outcome answer =
        sys::run({.argv = {environment / "bin/python", "-I", "-c",
                           fmt("import {}; print(); print({})", framework.module(), expression)}});
    if (!answer.ok())
      fail<Rejected>("it installed {} {}, which does not import\n{}", framework.package(), release,
                     last_lines(answer.output, 4));
    const std::string found(trim(last_lines(answer.standard_output, 1)));
    if (found == "None" || !is_of_series(found, major))
      fail<Rejected>(
          "it installed {} {}, which is built {}, but the wheel is for {}\nUsers need the index that has the "
          "right build; name it in indexes.base or publish.indexes, and publish again with -r",
          framework.package(), release,
          found == "None" ? "without " + family : fmt("for {} {}", family, found),
          trim(fmt("{} {}", family, major)));
  }
}

void run_installer(const sys::Command& command) {
  const sys::Outcome outcome = sys::run(command);
  if (outcome.ok()) return;
  if (outcome.cause() != Cause::None)
    fail_because(outcome.cause(), "{} could not try the installation:\n{}", base_name(command.argv.front()),
                 last_lines(outcome.output, 6));
  fail<Rejected>("the installation failed{}\n{}",
                 outcome.output.contains("403 Forbidden")
                     ? "; uv gives up where an index answers 403, and not 404, for a missing page"
                     : "",
                 last_lines(outcome.output, 12));
}

}  // namespace

void check_installers(const Strings& arguments, const std::string& place, const testing::Request& request,
                      const toolchain::Provisioner& provisioner, sys::File& log, testing::Result& result) {
  const auto abi = pep::Python::parse(result.python);
  if (!abi) return;  // The wheel has failed before a Python was chosen.
  const toolchain::Interpreter python = toolchain::find_python(*abi, nullptr, provisioner);
  const std::string project = pep::WheelName::parse(request.wheel.filename().native()).project();
  const fs::path environment = request.folder / "as-a-user";
  for (const std::string installer : {"pip", "uv"}) {
    sys::remove_tree(environment);
    sys::run_to("make a virtual environment",
                {.argv = {python.tool.path, "-I", "-m", "venv", "--without-pip", environment}});
    sys::Command command =
        installer == "uv" ? uv_install(environment / "bin/python", project, provisioner)
                          : toolchain::pip_fetching(
                                python, {"--python", environment / "bin/python", "install", "--no-compile"},
                                provisioner.with_indexes(request.indexes));
    // The source distribution might take hours to compile, and is not the wheel in any case.
    append(command.argv, Strings{"--only-binary", project});
    append(command.argv, recipe::Indexes{.main = request.indexes.main}.pip_options());
    append(command.argv, arguments);
    command.log = &log;
    result.check(fmt("install with {}{}", installer, place), [&] {
      run_installer(command);
      require_this_wheel(request.wheel, environment);
      require_frameworks_of_toolkit(request.wheel, environment, provisioner.policy().config);
      return testing::Case{.message = arguments.front()};
    });
  }
}

}  // namespace wheelsmith::pipeline
