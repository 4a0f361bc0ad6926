#include "compare/profile.hpp"

#include "base/text.hpp"
#include "wheel/shared_libraries.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::compare {
namespace {

GpuCode own_gpu_code(const wheel::Facts& facts, const policy::Policy& policy) {
  GpuCode code;
  for (const wheel::Member& member : facts.members) {
    if (!member.elf || !is_own(member, facts, policy)) continue;
    if (const auto image = policy.gpus.loose_image(*member.elf)) add_unique(code[""], *image);
    const std::string path = wheel::shown_path(wheel::installed_path(member.name));
    const std::string key = path.substr(0, path.find('.', path.size() - base_name(path).size()));
    for (const gpu::Container& container : member.device_code) {
      for (const gpu::Image& image : container.images) add_unique(code[key], image);
    }
  }
  return code;
}

void add_contents(const wheel::Facts& facts, Profile& profile) {
  for (const wheel::Member& member : facts.members) {
    if (member.is_folder() || member.name.starts_with(facts.dist_info) ||
        !wheel::lands_in_site_packages(member.name))
      continue;
    const std::string path = wheel::shown_path(wheel::installed_path(member.name));
    if (wheel::is_extension_module(path) ||
        (member.is_host_binary() && wheel::has_init_function(*member.elf))) {
      profile.extension_modules.insert(wheel::module_name(member.name));
    } else if (!member.elf && !member.foreign) {
      profile.file_kinds.insert(fmt("{}/*{}", folder_of(path), fs::path(path).extension()));
    }
  }
  // mypyc names the module that the others share after a hash.
  std::erase_if(profile.extension_modules,
                [](const std::string& name) { return name.empty() || name.ends_with("__mypyc"); });
}

gpu::Image image_labelled(const std::string& label) {
  const bool is_ptx = label.starts_with("compute_");
  if (is_ptx || label.starts_with("sm_"))
    return {.target = {.family = gpu::Family::Cuda, .name = fmt("sm_{}", split_once(label, "_").second)},
            .is_ptx = is_ptx};
  const auto [name, features] = split_once(label, ":");
  return {.target = {.name = std::string(name), .features = std::string(features)}};
}

}  // namespace

Value gpu_code_json(const GpuCode& code) {
  return Value::table(mapped(code, [](const auto& library) {
    return Field{.key = library.first, .value = join(mapped(library.second, label_with_features), " ")};
  }));
}

GpuCode gpu_code_in(const Value& json) {
  GpuCode code;
  for (const auto& [library, labels] : json.fields())
    code[library] = mapped(words(labels.text()), image_labelled);
  return code;
}

Profile Profile::of_file_name(const std::string& file, const policy::Platforms& platforms) {
  Profile profile = {.file = file,
                     .name = wheel::attempt([&] { return pep::WheelName::parse_distribution(file); })};
  if (!profile.name) return profile;
  profile.system = system_of(*profile.name, platforms);
  if (profile.name->is_sdist()) return profile;
  profile.oldest_system = std::ranges::min(mapped(profile.name->platforms, [&](const std::string& platform) {
    const auto tag = platforms.parse_tag(platform);
    return tag ? tag->version : dotted_numbers(replace_all(split_once(platform, "_").second, "_", "."));
  }));
  return profile;
}

Profile Profile::of(const wheel::Facts& facts, const wheel::Facts* libraries, const policy::Policy& policy) {
  Profile profile = of_file_name(facts.file_name, policy.platforms);
  profile.size = facts.size;
  if (facts.metadata)
    profile.requires_python = pep::Specifiers::parse(facts.metadata->first("Requires-Python").value_or(""))
                                  .value_or(pep::Specifiers());
  profile.gpu_code = own_gpu_code(facts, policy);
  profile.unread_libraries = wheel::pinned_libraries(facts);
  if (libraries) profile.add_libraries(own_gpu_code(*libraries, policy));
  add_contents(facts, profile);
  return profile;
}

void Profile::add_libraries(const GpuCode& code) {
  for (const auto& [library, images] : code) {
    for (const gpu::Image& image : images) add_unique(gpu_code[library], image);
  }
  unread_libraries.reset();
}

bool Profile::serves(pep::Python python) const {
  return name->serves(python) && requires_python.allows_any_of(3, python.minor);
}

bool Profile::shares_a_python_with(const Profile& other) const {
  return std::ranges::any_of(name->pythons(), [&](pep::Python python) { return other.name->serves(python); });
}

bool Profile::installs_on(const std::string& other_system) const {
  return system == other_system || system == "any" ||
         (system == "macosx universal2" && other_system.starts_with("macosx"));
}

std::string system_of(const pep::WheelName& name, const policy::Platforms& platforms) {
  if (name.is_sdist()) return "source";
  if (const auto tag = platforms.parse_tag(name.platforms.front()))
    return fmt("{} {}", split_once(tag->text(), "_").first, tag->machine);
  const Strings parts = split(name.platforms.front(), '_');
  // Without the system's version: "macosx_14_0_arm64".
  if (parts.size() > 3 && parse_number(parts[1]))
    return parts[0] + " " + join({parts.begin() + 3, parts.end()}, "_");
  return name.platforms.front();
}

bool is_own(const wheel::Member& member, const wheel::Facts& facts, const policy::Policy& policy) {
  return !policy.vendors.is_bundled_runtime(member.name, facts.name ? facts.name->project() : "") &&
         !member.name.contains(".libs/") && policy::public_name(member.name) == base_name(member.name);
}

std::string label_with_features(const gpu::Image& image) {
  return image.is_ptx ? image.label() : image.target.text();
}

bool target_precedes(std::string_view one, std::string_view other) {
  const auto order = [](std::string_view label) {
    const std::string_view name = split_once(label, ":").first;
    return std::tuple(name.starts_with("compute_"), name.starts_with("gfx"),
                      name.starts_with("gfx") ? name.size() : name.find_last_of("0123456789"), label);
  };
  return order(one) < order(other);
}

}  // namespace wheelsmith::compare
