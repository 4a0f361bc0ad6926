#include "compile/target_options.hpp"

#include <set>

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::compile {
namespace {

/// One kind of code that a command asks for.
struct GpuCode {
  std::string name;          ///< "sm_86", "lto_86", "compute_80" or "gfx90a:xnack+".
  std::string virtual_arch;  ///< nvcc compiles it by way of this one, such as "compute_80".

  std::string option() const {
    return virtual_arch.empty() ? "--offload-arch=" + name
                                : fmt("-gencode=arch={},code={}", virtual_arch, name);
  }
  /// "86" for nvcc's, and the whole name for clang's.
  std::string gpu() const { return virtual_arch.empty() ? name : std::string(split_once(name, "_").second); }
  std::optional<gpu::Image> image() const {
    const auto target = gpu::Target::parse(virtual_arch.empty() ? name : "sm_" + gpu());
    if (!target) return std::nullopt;
    return gpu::Image{.target = *target, .is_ptx = name.starts_with("compute_")};
  }
  bool operator==(const GpuCode&) const = default;
};

using GpuCodes = std::vector<GpuCode>;

/// Returns the values of an option, written NAME=VALUE or NAME VALUE, and empties its words.
Strings take_values(Strings& options, const Strings& names) {
  Strings values;
  for (size_t i = 0; i < options.size(); ++i) {
    const auto [name, value] = split_once(options[i], "=");
    if (!contains(names, name) ||
        (i > 0 && matches_any({"-X*", "--*-options"}, options[i - 1]) && !options[i - 1].contains('=')))
      continue;
    const bool is_joined = options[i].contains('=');
    if (!is_joined && i + 1 == options.size()) break;
    values.push_back(is_joined ? std::string(value) : std::exchange(options[i + 1], ""));
    options[i].clear();
  }
  return values;
}

struct TargetOptions {
  explicit TargetOptions(Strings& options)
      : gencodes(take_values(options, {"-gencode", "--generate-code"})),
        archs(take_values(options, {"-arch", "--gpu-architecture"})),
        codes(take_values(options, {"-code", "--gpu-code"})),
        offload_archs(take_values(options, {"--offload-arch", "--cuda-gpu-arch", "--amdgpu-target"})) {}

  Strings gencodes;
  Strings archs;
  Strings codes;
  Strings offload_archs;
};

/// nvcc takes a list bare, in brackets or in quotes.
Strings items_of_list(std::string list) {
  std::erase_if(list, [](char c) { return std::string_view("[]\"'\\ ").contains(c); });
  return split(list, ',');
}

void add_real_and_ptx(const std::string& number, bool with_ptx, GpuCodes& codes) {
  add_unique(codes, {.name = "sm_" + number, .virtual_arch = "compute_" + number});
  if (with_ptx) add_unique(codes, {.name = "compute_" + number, .virtual_arch = "compute_" + number});
}

void add_targets(const gpu::Targets& targets, GpuCodes& codes) {
  for (const gpu::Target& target : targets) add_real_and_ptx(target.name.substr(3), target.with_ptx, codes);
}

/// Adds what a value of -arch stands for when there is no -code.
void add_shorthand(const std::string& arch, const TargetRules& rules, GpuCodes& codes) {
  const std::string number(split_once(arch, "_").second);
  if (arch == "native") {
    add_targets(rules.targets, codes);
  } else if (arch == "all" || arch == "all-major") {
    std::set<std::uint64_t> all;
    for (const std::string& name : rules.all_targets()) {
      if (const auto sm = parse_number(split_once(name, "_").second)) all.insert(*sm);
    }
    for (const std::uint64_t sm : all) {
      if (arch == "all" || sm % 10 == 0 || sm == *all.begin())
        add_real_and_ptx(std::to_string(sm), sm == *all.rbegin() / 10 * 10, codes);
    }
  } else if (arch.starts_with("sm_")) {
    add_real_and_ptx(number, true, codes);
  } else {
    add_unique(codes, {.name = arch, .virtual_arch = "compute_" + number});
  }
}

GpuCodes codes_of(const TargetOptions& given, const TargetRules& rules) {
  GpuCodes codes;
  for (const std::string& name : split_commas(given.offload_archs)) add_unique(codes, {.name = name});
  for (const std::string& gencode : given.gencodes) {
    Strings items = items_of_list(gencode);
    const auto arch = std::ranges::find_if(items, [](const auto& item) { return item.starts_with("arch="); });
    if (arch == items.end()) return {};
    const std::string virtual_arch = arch->substr(arch->find('=') + 1);
    items.erase(arch);
    for (const std::string& item : items)
      add_unique(codes, {.name = replace_all(item, "code=", ""), .virtual_arch = virtual_arch});
  }
  if (given.archs.empty()) return given.codes.empty() ? codes : GpuCodes();
  if (given.codes.empty()) add_shorthand(given.archs.back(), rules, codes);
  for (const std::string& list : given.codes) {
    for (const std::string& name : items_of_list(list))
      add_unique(codes, {.name = name, .virtual_arch = given.archs.back()});
  }
  return codes;
}

/// Returns all of them unless that spares the compile a GPU, and leaves one of the cell's.
GpuCodes codes_to_keep(const GpuCodes& codes, const TargetRules& rules) {
  std::vector<gpu::Image> images;
  for (const GpuCode& code : codes) {
    if (const auto image = code.image()) images.push_back(*image);
  }
  images = rules.gpus.images_to_keep(images, rules.targets, rules.machine);
  GpuCodes kept = codes;
  std::erase_if(kept, [&](const GpuCode& code) {
    const auto image = code.image();
    // clang adds PTX to NVIDIA's targets without naming it, so only nvcc's lists of those can be judged.
    if (!image || (code.virtual_arch.empty() && image->target.family == gpu::Family::Cuda)) return false;
    return !contains(images, *image);
  });
  const bool spares_a_gpu = std::ranges::any_of(
      codes, [&](const GpuCode& code) { return !find_by(kept, &GpuCode::gpu, code.gpu()); });
  return spares_a_gpu && !images.empty() ? kept : codes;
}

/// Each CUDA drops its oldest GPUs, and then refuses a command that names one. Such a command has no result
/// to preserve, so the cell's targets that the rest leave without machine code take their place.
GpuCodes without_retired(GpuCodes codes, const TargetRules& rules) {
  const auto number_of = [](std::string_view name) { return parse_number(split_once(name, "_").second); };
  const auto is_older_than = [&](const GpuCode& code, const Strings& names) {
    const auto own = number_of(code.virtual_arch);
    return own && !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
             return *own < number_of(name).value_or(*own + 1);
           });
  };
  // The toolkit has the cell's targets, so nvcc need be asked only about older ones.
  const Strings of_the_cell = mapped(rules.targets, &gpu::Target::gpu_name);
  if (rules.targets.front().family != gpu::Family::Cuda ||
      std::ranges::none_of(codes, [&](const GpuCode& code) { return is_older_than(code, of_the_cell); }))
    return codes;
  const Strings supported = rules.all_targets();
  if (std::erase_if(codes, [&](const GpuCode& code) { return is_older_than(code, supported); }) > 0)
    add_targets(targets_without_machine_code(mapped(codes, &GpuCode::name), rules.targets, rules.gpus),
                codes);
  return codes;
}

}  // namespace

bool replace_native_cpu(Strings& options, std::string_view machine, const std::string& level) {
  const bool is_arm = machine == "aarch64";
  const std::string for_rust = is_arm && level != "native" ? "generic" : level;
  std::vector<std::pair<std::string, std::string>> spellings = {{"target-cpu=", "target-cpu=" + for_rust},
                                                                {"target_cpu=", "target-cpu=" + for_rust}};
  // On x86, -mcpu only tunes.
  for (const std::string& name : is_arm ? Strings{"arch=", "cpu="} : Strings{"arch="}) {
    for (const char* prefix : {"-m", "--machine-", "--machine="})
      spellings.emplace_back(prefix + name, "-march=" + level);
  }
  bool was_asked_for = false;
  for (std::string& word : options) {
    if (!word.contains("=native") || word.starts_with("-D")) continue;
    std::string changed = word == "arch=native" ? "arch=" + level : word;  // It follows --machine.
    was_asked_for = was_asked_for || word == "arch=native";
    for (const auto& [option, replacement] : spellings) {
      const std::string native = option + "native";
      for (size_t at = changed.find(native); at != std::string::npos; at = changed.find(native, at + 1)) {
        // The features in "native+sve" are the builder's too.
        changed.replace(at, changed.find_first_of(", \"'", at) - at, replacement);
        was_asked_for = true;
      }
    }
    if (level != "native") word = changed;
  }
  return was_asked_for;
}

TargetChoice choose_targets(Strings options, const TargetRules& rules) {
  const TargetOptions given(options);
  const GpuCodes codes = codes_of(given, rules);
  // These take one target only, or take targets away again.
  const bool must_stay = std::ranges::any_of(options, [](const std::string& word) {
    return matches_any({"-ptx", "--ptx", "-cubin", "--cubin", "*-optix-ir", "--no-offload-arch*"}, word);
  });
  const GpuCodes kept =
      rules.cuts && !must_stay ? codes_to_keep(without_retired(codes, rules), rules) : codes;
  TargetChoice choice;
  for (const GpuCode& code : kept) add_unique(choice.kept, code.name);
  for (const GpuCode& code : codes) {
    if (!contains(choice.kept, code.name)) add_unique(choice.dropped, code.name);
  }
  if (kept != codes || (contains(given.archs, "native") && !must_stay))
    choice.options = mapped(kept, &GpuCode::option);
  return choice;
}

gpu::Targets targets_without_machine_code(const Strings& compiled, const gpu::Targets& targets,
                                          const policy::Gpus& gpus) {
  gpu::Targets lacking = targets;
  for (const std::string& name : compiled) {
    if (name.starts_with("compute_")) continue;
    const auto code = gpu::Target::parse(name);
    if (!code) return {};
    std::erase_if(lacking,
                  [&](const gpu::Target& target) { return gpus.runs_on({.target = *code}, target); });
  }
  return lacking;
}

void remove_target_options(Strings& options) { const TargetOptions taken(options); }

}  // namespace wheelsmith::compile
