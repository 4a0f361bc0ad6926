#include "base/text.hpp"
#include "pep/specifier.hpp"
#include "sys/extract.hpp"
#include "sys/url.hpp"
#include "toolchain/download.hpp"
#include "toolchain/pip.hpp"
#include "toolchain/rocm_sources.hpp"

namespace wheelsmith::toolchain {
namespace {

GpuToolkit from_tarball(const recipe::RocmSettings& rocm, const Provisioner& provisioner) {
  const bool is_local = !rocm.tarball_file.empty();
  const std::string key = is_local ? provisioner.fetcher().cache.fingerprint_of_contents({rocm.tarball_file})
                                   : rocm.tarball.sha256;
  const std::string name = is_local ? rocm.tarball_file.native() : rocm.tarball.file_name;
  const fs::path root =
      provisioner.fetcher().cache.ensure("unpacked/rocm-" + key, [&](const fs::path& folder) {
        const fs::path archive = is_local ? rocm.tarball_file : fetch(rocm.tarball, provisioner);
        provisioner.fetcher().progress->say("unpacking " + name);
        sys::extract_contents(archive, folder, name);
      });
  GpuToolkit toolkit = describe_rocm(root, provisioner.settings("rocm"));
  if (toolkit.version.empty()) fail("{} is not a tarball of AMD's SDK: it has no HIP headers", name);
  toolkit.tools = {
      {.name = std::string(sdk_tool), .version = toolkit.version, .origin = "archive", .path = root}};
  return toolkit;
}

std::string requirement_for(const recipe::Variant& variant, const Value& sdk) {
  Strings extras = sdk["extras"].texts();
  for (const std::string& target : variant.target_names())
    add_unique(extras, filled_in(sdk["device_extra"].text(), {{"target", target}}));
  std::string versions = ">=" + sdk["oldest"].text();
  if (!variant.toolkit.empty()) versions = pep::as_range(variant.toolkit);
  if (!variant.rocm.version.empty()) versions = "==" + variant.rocm.version;
  return fmt("{}[{}]{}", sdk["package"].text(), join(extras, ","), versions);
}

/// pip only warns of an extra that does not exist, and the libraries would then have no kernels.
void require_device_packages(const fs::path& environment, const std::string& version,
                             const recipe::Variant& variant, const Value& sdk) {
  if (dotted_numbers(version) < dotted_numbers(sdk["split_since"].text())) return;
  const Strings installed = installed_packages(environment);
  for (const std::string& target : variant.target_names()) {
    const std::string package = filled_in(sdk["device_package"].text(), {{"target", target}});
    if (!is_met_by(package, installed))
      fail("AMD's SDK {} has no kernels for {}: there is no {}", version, target, package);
  }
}

GpuToolkit from_index(const recipe::Variant& variant, const Provisioner& provisioner) {
  const Value& sdk = provisioner.settings("rocm").at("sdk");
  const std::string& index = variant.rocm.index;
  if (index.empty())
    fail(
        "AMD's SDK comes only from an index that is named for it; name AMD's pip index with --rocm-index or "
        "the recipe's rocm.index");
  fs::path environment;
  try {
    environment = self_unpacking_environment(find_any_python(provisioner), {requirement_for(variant, sdk)},
                                             provisioner.with_indexes({.main = index, .rocm = index}));
  } catch (const store::NotCached&) {
    throw;
  } catch (const Error& error) {
    fail_because(error.cause(), "AMD's SDK is not available from {}: {}", sys::url_for_display(index),
                 error.what());
  }
  // The first question makes the SDK unpack its development files.
  const sys::FileLock one_at_a_time(environment.native() + ".lock");
  const auto ask = [&](const char* question) {
    Strings argv = sdk.at(question).texts();
    argv.at(0) = environment / "bin" / argv.at(0);
    return std::string(trim(last_lines(sys::run_to("query AMD's SDK", {.argv = argv}), 1)));
  };
  GpuToolkit toolkit = describe_rocm(ask("root_command"), provisioner.settings("rocm"));
  toolkit.version = ask("version_command");
  require_device_packages(environment, toolkit.version, variant, sdk);
  toolkit.tools = {
      {.name = std::string(sdk_tool), .version = toolkit.version, .origin = "wheel", .path = toolkit.root}};
  return toolkit;
}

}  // namespace

GpuToolkit get_rocm_sdk(const recipe::Variant& variant, const Provisioner& provisioner) {
  const recipe::RocmSettings& rocm = variant.rocm;
  const bool has_tarball = !rocm.tarball_file.empty() || !rocm.tarball.urls.empty();
  GpuToolkit toolkit = has_tarball ? from_tarball(rocm, provisioner) : from_index(variant, provisioner);
  if (!rocm.version.empty() && pep::Version::parse(rocm.version) != pep::Version::parse(toolkit.version))
    fail("AMD's SDK is version {}, but the recipe or the lock asks for {}", toolkit.version, rocm.version);
  return toolkit;
}

}  // namespace wheelsmith::toolchain
