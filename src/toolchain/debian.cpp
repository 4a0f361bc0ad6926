#include "toolchain/debian.hpp"

#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/json_mapping.hpp"
#include "base/text.hpp"
#include "pep/headers.hpp"
#include "sys/extract.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::toolchain {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DebianPackage, name, version, file, sha256, depends)

namespace {

/// The address of the main Debian archive in this system's apt sources.
std::string debian_mirror() {
  const sys::Outcome sources =
      probe({"apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"});
  const std::string system = sys::is_file("/etc/os-release") ? sys::read_file("/etc/os-release") : "";
  if (!sources.ok() || !contains(lines(system), "ID=debian"))
    fail("this is not Debian, or it has no apt-get");
  const std::string_view codename = split_once(split_once(system, "VERSION_CODENAME=").second, "\n").first;
  for (const std::string_view line : lines(sources.output)) {
    const Strings parts = words(line);
    if (parts.size() == 2 &&
        contains(Strings{std::string(codename), "stable", "testing", "unstable", "sid"}, parts[1]))
      return parts[0];
  }
  fail("apt has no Debian mirror");
}

/// Runs `apt-get update` with a state of its own in `folder`, and without the hooks that would touch the
/// system's. The lists are left uncompressed in lists/.
void update_private_apt(const fs::path& folder, const std::string& mirror, const std::string& suite) {
  for (const char* part : {"lists/partial", "cache/archives/partial", "none"})
    sys::make_folder(folder / part);
  sys::write_file(folder / "status", "");
  sys::write_file(folder / "apt.conf", R"(#clear APT::Update;
#clear DPkg;
APT::Update::Error-Mode "any";
Acquire::GzipIndexes "false";
Acquire::Languages "none";
Acquire::IndexTargets::deb::Packages::KeepCompressed "false";
pkgCacheFile::Generate "false";
)");
  sys::write_file(folder / "sources.list",
                  fmt("deb [arch=amd64 target=Packages "
                      "signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {} {} main\n",
                      mirror, suite));
  sys::Command command = {.argv = {"apt-get", "--quiet", "-c", folder / "apt.conf"}, .folder = folder};
  for (const auto& [option, name] : {std::pair("Dir::Etc::SourceList", "sources.list"),
                                     {"Dir::Etc::SourceParts", "none"},
                                     {"Dir::State::Lists", "lists"},
                                     {"Dir::State::status", "status"},
                                     {"Dir::Cache", "cache"}}) {
    append(command.argv, Strings{"-o", fmt("{}={}", option, folder / name)});
  }
  command.argv.emplace_back("update");
  sys::run_to("list Debian " + suite, command);
}

DebianPackage read_stanza(std::string_view text) {
  const pep::Headers fields(text);
  const auto field = [&](std::string_view name) { return fields.first(name).value_or(""); };
  DebianPackage package = {.name = field("Package"),
                           .version = field("Version"),
                           .file = field("Filename"),
                           .sha256 = field("SHA256")};
  for (const std::string& clause : split(field("Depends"), ',')) {
    if (const Strings parts = words(clause); !parts.empty())
      package.depends.emplace_back(split_once(parts[0], ":").first);
  }
  return package;
}

/// By its file name and hash, so that a locked package needs no list of its suite.
fs::path fetch_package(const DebianPackage& package, const Provisioner& provisioner) {
  return provisioner.fetcher().fetch(
      {.urls = {package.file}, .sha256 = package.sha256, .file_name = std::string(base_name(package.file))},
      download_from_debian);
}

}  // namespace

void download_from_debian(const std::string& path, sys::File& into) {
  const fs::path copy = into.path().native() + ".apt";
  sys::remove_tree(copy);
  const sys::Outcome outcome = sys::run(
      {.argv = {"/usr/lib/apt/apt-helper", "download-file", fs::path(debian_mirror()) / path, copy}});
  const auto content = outcome.ok() ? std::optional(sys::File::open(copy)) : std::nullopt;
  for (const char* suffix : {"", ".FAILED"}) sys::remove_tree(copy.native() + suffix);
  if (!content) {
    fail_because(
        outcome.cause(),
        "{}\nDebian drops a version once it is superseded. Name a newer one, or lock again, or put the "
        "file in a folder and pass --sources",
        last_lines(outcome.output, 3));
  }
  into.clear();
  content->stream([&](std::string_view block) { into.append(block); });
}

std::string DebianPackage::upstream_version() const { return version_in(version); }

DebianPackages list_debian_suite(const std::string& suite, const Strings& names,
                                 const Provisioner& provisioner) {
  const std::string mirror = debian_mirror();
  provisioner.fetcher().progress->say(fmt("listing Debian {}, through apt", suite));
  const fs::path folder = provisioner.fetcher().cache.place("debian/apt");
  const sys::FileLock one_at_a_time(folder.native() + ".lock");
  sys::reset_folder(folder);
  update_private_apt(folder, mirror, suite);
  DebianPackages packages;
  for (const fs::path& list : sys::list_folder(folder / "lists", "*_Packages")) {
    const std::string text = sys::read_file(list);
    for (std::string_view rest = text; !rest.empty();) {
      const auto [stanza, after] = split_once(rest, "\n\n");
      if (matches_any(names, split_once(split_once(stanza, "Package: ").second, "\n").first))
        packages.push_back(read_stanza(stanza));
      rest = after;
    }
  }
  sys::remove_tree(folder);
  return packages;
}

DebianPackages pinned_or_chosen(const std::string& request, const std::string& what,
                                const std::function<DebianPackages()>& choose,
                                const Provisioner& provisioner) {
  Value packages = provisioner.debian_pins().packages_for(request);
  if (packages.is_null()) {
    const fs::path list =
        provisioner.fetcher().obtain("debian/choice-" + sys::fingerprint({request}), what,
                                     [&](const fs::path& folder) {
                                       sys::write_file(folder / "packages.json", to_json(to_value(choose())));
                                     }) /
        "packages.json";
    packages = parse_json(sys::read_file(list), list);
    provisioner.debian_pins().record(request, packages);
  }
  if (packages.items().empty()) packages.refuse(fmt("there are no Debian packages for {}", request));
  return mapped(packages.items(), [](const Value& item) {
    auto package = from_value<DebianPackage>(item);
    // Both become the names of files.
    if (package.name.empty() || package.name.contains('/') || package.sha256.size() != 64 ||
        !is_hexadecimal(package.sha256))
      item.refuse(fmt("the Debian package '{}' has no valid name and SHA-256", package.name));
    if (package.version.empty() || package.file.empty())
      item.refuse(fmt("the Debian package '{}' lacks its version or its file", package.name));
    return package;
  });
}

void unpack_debian_packages(const DebianPackages& packages, const fs::path& root,
                            const Provisioner& provisioner) {
  const fs::path staging = root / "unpacking";
  std::string status;
  for (const DebianPackage& package : packages) {
    sys::extract(fetch_package(package, provisioner), staging, package.name);
    const Paths data = sys::list_folder(staging, "data.tar*");
    if (data.empty()) fail("apt gave no usable package for {}", package.name);
    sys::extract(data.front(), staging / "files", package.name);
    std::string listing;
    for (const fs::path& file : sys::files_under(staging / "files"))
      listing += fmt("/{}\n", file.lexically_relative(staging / "files"));
    sys::write_file(root / "var/lib/dpkg/info" / (package.name + ".list"), listing);
    status += fmt("Package: {}\nVersion: {}\n\n", package.name, package.version);
    sys::move_contents(staging / "files", root);
    sys::remove_tree(staging);
  }
  sys::write_file(root / "var/lib/dpkg/status", status);
  sys::write_file(root / "etc/os-release", "ID=debian\n");
}

}  // namespace wheelsmith::toolchain
