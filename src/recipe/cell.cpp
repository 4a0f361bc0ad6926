#include "recipe/cell.hpp"

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/specifier.hpp"
#include "recipe/reading.hpp"
#include "sys/url.hpp"

namespace wheelsmith::recipe {
namespace {

/// The one key of several that the table has.
std::string only_one_of(const Value& table, const Strings& keys) {
  Strings given = keys;
  std::erase_if(given, [&](const std::string& key) { return table[key].is_null(); });
  if (given.size() != 1) table.refuse(fmt("give exactly one of {}", join(keys, ", ")));
  return given.front();
}

void refuse_keys(const Value& table, const Strings& keys, std::string_view reason) {
  for (const std::string& key : keys) {
    if (!table[key].is_null()) table[key].refuse(fmt("'{}' {}", key, reason));
  }
}

bool is_public_address(const std::string& text) {
  return matches_any({"https://?*", "http://?*"}, text) && sys::url_for_display(text) == text;
}

/// It goes into a package client's command line.
std::string package_name(const Value& value) {
  const std::string name = value.text();
  if (name.empty() || !is_word_character(name[0]))
    value.refuse(fmt("'{}' is not the name of a package", name));
  return name;
}

policy::LinuxTag read_platform(const Value& level, const std::string& machine,
                               const policy::Platforms& platforms) {
  const auto tag = platforms.parse_tag(level.text() + "_" + machine);
  if (!tag || tag->libc != policy::LinuxTag::Libc::Gnu || tag->machine != machine)
    level.refuse("the platform is a manylinux level without a machine, such as \"manylinux_2_28\"");
  return *tag;
}

void read_git(const Value& table, Source& source) {
  const Strings kinds = {"commit", "tag", "branch"};
  const std::string kind = only_one_of(table, kinds);
  source.kind = Source::Kind::Git;
  source.repository = table["git"].text();
  source.reference_kind = static_cast<Source::Reference>(std::ranges::find(kinds, kind) - kinds.begin());
  source.reference = source.written_reference = table[kind].text();
  if (source.repository.starts_with('-') || source.reference.empty() || source.reference.starts_with('-')) {
    table[kind].refuse("this is not a git address and reference");
  }
  refuse_keys(table, {"sha256"}, "does not apply to git; pin a commit instead");
}

Source read_source(const Value& table) {
  auto source = read_fields<Source>(table);
  const std::string origin = only_one_of(table, {"path", "git", "url", "sdist", "debian"});
  if (origin == "git") {
    read_git(table, source);
    return source;
  }
  refuse_keys(table, {"commit", "tag", "branch"}, "applies only to a git source");
  if (origin != "path") {
    source.kind = Source::Kind::Download;
    source.download = Download::of_source(table);
  } else {
    source.download = {.sha256 = lower(table["sha256"].text()),
                       .file_name = table["file_name"].text(source.path.filename().native())};
  }
  return source;
}

Dependency read_dependency(const Value& table) {
  Dependency dependency = read_fields(table, Dependency{.name = package_name(table.at("name")),
                                                        .version = table.at("version").text(),
                                                        .provider = table.at("provider").text()});
  // conda and archives have versions of other forms too, but those start with a digit.
  if (dependency.version.empty() ||
      (!is_digit(dependency.version[0]) && !pep::Specifiers::parse(pep::as_range(dependency.version)))) {
    table["version"].refuse(fmt("'{}' is not a version, a range such as '>=2', or '*'", dependency.version));
  }
  if (dependency.provider == "archive") {
    dependency.download = Download::read(table);
  } else {
    refuse_keys(table, {"url", "sha256"}, "applies only to the archive provider");
  }
  if (dependency.provider != "system") refuse_keys(table, {"prefix"}, "applies only to the system provider");
  return dependency;
}

Patch read_patch(const Value& table) {
  return {.file = table.at("file").text(),
          .sha256 = lower(table.at("sha256").text()),
          .strip = table["strip"].integer(1)};
}

ExportRule read_export_rule(const Value& table) { return read_fields(table, ExportRule{.path = "*"}); }

Waiver read_waiver(const Value& table) {
  if (trim(table.at("reason").text()).empty()) table["reason"].refuse("a waiver needs a reason");
  const auto globs = [&](const char* key) {
    return table[key].is_null() ? Strings{"*"} : table[key].texts();
  };
  return {.check = table.at("check").text(),
          .paths = globs("path"),
          .about = globs("about"),
          .severity = table["severity"].text("error"),
          .reason = table["reason"].text()};
}

Strings read_sbatch_options(const Value& resources) {
  Strings options;
  for (const char* key : {"partition", "account", "time", "gpus"}) {
    if (!resources[key].is_null()) options.push_back(fmt("--{}={}", key, resources[key].text()));
  }
  if (!resources["cpus"].is_null()) options.push_back(fmt("--cpus-per-task={}", resources["cpus"].integer()));
  if (!resources["memory"].is_null())
    options.push_back(fmt("--mem={}M", round_up(resources["memory"].byte_size(), mebibyte) / mebibyte));
  append(options, resources["options"].texts());
  return options;
}

OutputSettings read_outputs(const Value& table, const policy::Gpus& gpus) {
  const auto parse_archs = [&] { return gpus.parse_archs_with_targets(table["slim"].texts()); };
  return read_fields(table, OutputSettings{.slim = blaming(table["slim"], parse_archs)});
}

Value::List checks_named_in(const Value& audit) {
  Value::List checks = mapped(audit["waiver"].items(), [](const Value& waiver) { return waiver["check"]; });
  append(checks, Value::List{audit["select"], audit["ignore"]});
  return checks;
}

}  // namespace

std::string Variant::arch() const {
  if (family == gpu::Family::Rocm) return join(mapped(targets, &gpu::Target::text), "+");
  return family == gpu::Family::Cuda ? "cuda-" + machine : "cpu";
}

AuditSettings AuditSettings::read(const Value& table) {
  return read_fields(table, AuditSettings{.waivers = mapped(table["waiver"].items(), read_waiver),
                                          .exports = mapped(table["exports"].items(), read_export_rule),
                                          .named_checks = checks_named_in(table)});
}

PublishSettings PublishSettings::read(const Value& table) {
  if (!std::ranges::all_of(table["indexes"].texts(), is_public_address))
    table["indexes"].refuse(
        "these are published, so each must be an https or http address without a login or a query");
  return read_fields<PublishSettings>(table);
}

void Cell::read_settings(const policy::Policy& policy) {
  sources = {read_source(resolved["source"])};
  append(sources, mapped(resolved["extra_source"].items(), read_source));
  patches = mapped(resolved["patch"].items(), read_patch);
  dependencies = mapped(resolved["dependency"].items(), read_dependency);

  build = {.subdirectory = resolved["source"]["subdirectory"].text(),
           .requirements = resolved["build"]["requires"].texts(),
           .steps = resolved["build"]["steps"].texts(),
           .has_network = resolved["build"]["network"].flag(true),
           .timeout_seconds = resolved["build"]["timeout"].integer(),
           .memory_per_job = resolved["build"]["memory_per_job"].byte_size(),
           .environment = resolved["env"].fields(),
           .passed_variables = resolved["build"]["pass_env"].texts(),
           .config_settings = resolved["build"]["config_settings"].fields(),
           .abi = resolved["build"]["abi"].text(),
           .cpu_level = resolved["build"]["cpu_level"].text(),
           .cuts_targets = resolved["build"]["cut_targets"].flag(true),
           .prebuilt = resolved["build"]["prebuilt"].texts()};
  if (matches_any({"-*", "*[!a-z0-9.+_-]*"}, build.cpu_level))
    resolved["build"]["cpu_level"].refuse(
        fmt("'{}' is no value of -march, as x86-64-v3 and armv8.2-a are", build.cpu_level));
  variant.toolkit_packages = mapped(resolved["build"]["toolkit_packages"].items(), package_name);
  variant.compiler = CompilerChoice::read(resolved["build"]["compiler"]);
  indexes = Indexes::read(resolved["indexes"]);
  variant.rocm = RocmSettings::read(resolved["rocm"]);
  repair = RepairSettings::read(resolved["repair"], policy.vendors);
  platform = read_platform(resolved["repair"]["platform"], variant.machine, policy.platforms);
  repair.platform += "_" + variant.machine;
  outputs = read_outputs(resolved["output"], policy.gpus);
  audit = AuditSettings::read(resolved["audit"]);
  test = TestSettings::read(resolved["test"]);
  publish = PublishSettings::read(resolved["publish"]);
  sbatch_options = read_sbatch_options(resolved["slurm"]);
  is_optional = resolved["matrix"]["optional"].flag();
  source_version_file = resolved["source"]["version_file"];
  project_version_file = resolved["project"]["version_file"];
}

void Cell::accept_old_runtime() {
  Value audit_table = resolved["audit"];
  Value::List waivers = audit_table["waiver"].items();
  waivers.push_back(Value::table(
      {{"check", "gpu/runtime-too-old"},
       {"reason", "rocm.allow_old_runtime is set; these wheels prove the build and are not for release"}}));
  audit_table.set("waiver", waivers);
  resolved.set("audit", audit_table);
  audit = AuditSettings::read(audit_table);

  Value test_table = resolved["test"];
  test_table.erase("mock_gpu");
  resolved.set("test", test_table);
  test.mock_gpu = false;
}

std::string Cell::build_name() const {
  if (build.abi == "none") return pinned_variant() + "-py3";
  // Free-threaded Pythons do not have the stable ABI.
  return pinned_variant() + "-" + (build.abi == "abi3" && !python.free_threaded ? "abi3" : python.abi_tag());
}

Strings Cell::user_indexes() const {
  Strings all = indexes.of_frameworks;
  const bool needs_sdk = resolved["repair"]["runtimes"]["rocm"].text() == "dependency" || !against.empty();
  if (variant.family == gpu::Family::Rocm && needs_sdk) add_unique(all, variant.rocm.index);
  for (const std::string& index : publish.indexes) add_unique(all, index);
  std::erase_if(all, std::not_fn(is_public_address));
  return all;
}

std::string Cell::full_version() const {
  if (version.empty() || variant.local_version.empty()) return version;
  return fmt("{}+{}", split_once(version, "+").first, variant.local_version);
}

std::vector<Build> builds_of(const std::vector<Cell>& cells) {
  std::vector<Build> builds;
  for (const Cell& cell : cells) {
    Build* build = find_by(builds, &Build::name, cell.build_name());
    if (!build) build = &builds.emplace_back(Build{.name = cell.build_name()});
    build->cells.push_back(&cell);
  }
  for (Build& build : builds)
    std::ranges::stable_sort(build.cells, {}, [](const Cell* cell) { return cell->python.minor; });
  return builds;
}

std::string path_safe(const std::string& id) {
  std::string name;
  for (const char c : id)
    name +=
        is_word_character(c) || std::string_view(".+-").contains(c) ? std::string(1, c) : "_" + hex({&c, 1});
  return name;
}

}  // namespace wheelsmith::recipe
