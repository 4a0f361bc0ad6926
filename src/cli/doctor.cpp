#include "base/text.hpp"
#include "cli/command.hpp"
#include "policy/pythons.hpp"
#include "recipe/variants.hpp"
#include "toolchain/python.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelsmith::cli {
namespace {

using toolchain::Tool;

/// Asks for each thing offline: what is refused is what a build would have to get.
class Examination {
 public:
  explicit Examination(const Context& context)
      : provisioner_({.cache = context.cache, .offline = true, .progress = &context.console}, context.policy),
        style_(context.console.style()) {}

  std::string run() {
    heading("Package clients");
    look_for({"micromamba", "mamba", "conda"}, "nothing can be provisioned without one");
    look_for({"apt-get"}, "the stand-in ROCm comes through it; without it, set ROCM_PATH or use AMD's SDK");
    line("cache", provisioner_.fetcher().cache.root());

    heading("Helpers");
    for (const char* name : {"ccache", "git", "patch"})
      ask([&] { return std::vector{provisioner_.program(name)}; });

    heading("Pythons");
    for (const pep::Python python : pythons())
      ask([&] { return std::vector{find_python(python, nullptr, provisioner_).tool}; });

    const recipe::Variants usual({}, provisioner_.policy());
    for (const recipe::Variant& variant : usual.all()) examine(variant);
    return text_;
  }

 private:
  std::vector<pep::Python> pythons() const { return policy::known_pythons(provisioner_.policy().config); }

  void heading(const std::string& title) { text_ += (text_.empty() ? "" : "\n") + style_.bold(title) + "\n"; }
  void line(const std::string& label, const std::string& text) {
    constexpr size_t margin = 15;
    text_ += report::indented(text, std::string(margin, ' ')).replace(2, label.size(), label);
  }

  void look_for(const Strings& names, std::string_view otherwise) {
    for (const std::string& name : names) {
      if (const auto found = sys::find_program(name)) {
        line("found", *found);
        return;
      }
    }
    line("missing", fmt("{}: {}", join(names, ", "), otherwise));
  }

  void ask(const std::function<std::vector<Tool>()>& find) {
    try {
      for (const Tool& tool : find()) {
        line("found", tool.text());
        for (const std::string& other : tool.passed_over) line("not used", other);
      }
    } catch (const store::NotCached& absent) {
      line("will get", absent.thing());
    } catch (const Error& error) {
      line("missing", error.what());
    }
  }

  void examine(const recipe::Variant& variant) {
    heading(variant.arch());
    const policy::LinuxTag platform = provisioner_.policy().usual_platform(variant.machine);
    toolchain::GpuToolkit gpu;
    ask([&] { return (gpu = find_gpu_toolkit(variant, platform, provisioner_)).tools; });
    for (const std::string& warning : gpu.warnings) line("warning", warning);
    ask([&] {
      return std::vector{
          toolchain::find_compiler({.platform = platform, .newest = gpu.newest_compilers}, provisioner_)
              .tool};
    });
    if (variant.machine == sys::host_machine()) return;
    ask([&] { return std::vector{provisioner_.program("qemu-" + variant.machine)}; });
    for (const pep::Python python : pythons())
      ask([&] { return std::vector{find_foreign_python(python, variant.machine, provisioner_).tool}; });
  }

  toolchain::Provisioner provisioner_;
  report::Style style_;
  std::string text_;
};

class Doctor : public Command {
 public:
  void declare(CLI::App& /*parser*/) override {}

  int run(const Context& context) override {
    context.console.print(Examination(context).run());
    return exit_passed;
  }
};

const Registration<Doctor> doctor_command(
    {.name = "doctor",
     .summary = "Show the available toolchains, and what each GPU family still needs",
     .example = "wheelsmith doctor"});

}  // namespace
}  // namespace wheelsmith::cli
