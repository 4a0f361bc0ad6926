#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "cli/command.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

/// Of the project's own files: not those in hidden folders and environments.
std::set<std::string> suffixes_here() {
  std::set<std::string> suffixes;
  for (auto entry = fs::recursive_directory_iterator(".", fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.') || sys::is_file(path / "pyvenv.cfg") ||
        sys::is_folder(path / "conda-meta"))
      entry.disable_recursion_pending();
    suffixes.insert(path.extension());
  }
  return suffixes;
}

constexpr std::string_view rocm_text = R"(
# A release needs AMD's own ROCm. Name the pip index that RELEASES.md in github.com/ROCm/TheRock gives, and set the
# variant's toolkit to the release that you want. Until then, this machine's ROCm or a stand-in is used.
# [rocm]
# index = "URL"

# Loads the wheel's kernels on a mock of AMD's driver.
[[override]]
when.family = "rocm"
test.mock_gpu = true
)";

std::string variants_text(bool has_cuda, bool has_hip, const policy::Policy& policy) {
  const Value usual = policy.config.toml("variants.toml");
  std::string text;
  for (const Value& variant : usual["variant"].items()) {
    const Strings targets = variant["targets"].texts();
    bool is_wanted = !has_cuda && !has_hip;
    if (!targets.empty()) is_wanted = targets.front().starts_with("gfx") ? has_hip : has_cuda;
    const std::string_view start = is_wanted ? "" : "# ";
    text += fmt("\n{}[[variant]]\n", start);
    for (const auto& [key, value] : variant.fields())
      text += fmt("{}{} = {}\n", start, key, toml_value(value));
  }
  return text;
}

std::string test_text() {
  for (const char* folder : {"tests", "test"}) {
    if (sys::is_folder(folder))
      return fmt("\n[test]\nsuite = \"{}\"\n\n[publish]\nrequire_tests = true\n", folder);
  }
  return "\n# [test]\n# suite = \"tests\"\n";
}

class Init : public Command {
 public:
  About about() const override {
    return {.name = "init",
            .summary = "Write a starting wheelsmith.toml for the project in this folder",
            .example = "wheelsmith init"};
  }

  void declare(Options& /*options*/) override {}

  int run(const Context& context) override {
    const fs::path file = "wheelsmith.toml";
    if (fs::exists(file)) fail("{} is there already", file);
    if (!sys::is_file("pyproject.toml") && !sys::is_file("setup.py"))
      fail("there is no pyproject.toml or setup.py here");
    if (sys::is_file("pyproject.toml") && sys::read_file("pyproject.toml").contains("[tool.wheelsmith"))
      fail("pyproject.toml has a recipe already, in [tool.wheelsmith]");
    const std::set<std::string> suffixes = suffixes_here();
    const bool has_hip = suffixes.contains(".hip");
    sys::write_file(file, "schema = 1\n" + variants_text(suffixes.contains(".cu"), has_hip, context.policy) +
                              "\n# Tell the project's build which GPUs to compile for, under the names that "
                              "it reads.\n# [env]\n# ARCH_LIST = \"{{dotted_targets}}\"\n" +
                              test_text() + std::string(has_hip ? rocm_text : ""));
    context.console.say("wrote wheelsmith.toml; `wheelsmith plan` shows what it would build");
    if (has_hip)
      context.console.say("for a release, set rocm.index there, so that it is built with AMD's SDK");
    return exit_passed;
  }
};

}  // namespace

std::unique_ptr<Command> init_command() { return std::make_unique<Init>(); }

}  // namespace wheelsmith::cli
