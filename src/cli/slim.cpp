#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/derived_wheels.hpp"
#include "recipe/slimmed.hpp"
#include "wheel/slimming.hpp"

namespace wheelsmith::cli {
namespace {

/// What is left for other GPUs in a slimmed wheel may look like code for them, but parts of it are gone.
void require_complete_for(const policy::Arch& arch, const wheel::Facts& facts, const policy::Gpus& gpus) {
  const pep::Version& version = facts.name->version;
  recipe::Variant named = {.targets = wheel::gpus_named_by(version, gpus)};
  if (named.targets.empty() || named.targets.front().family != arch.family) return;
  for (gpu::Target& target : named.targets) target.with_ptx = join(version.local, ".").contains("ptx");
  policy::Arch plain = arch;
  for (gpu::Target& target : plain.targets) {
    if (target.family == gpu::Family::Cuda) target.name = fmt("sm_{}", target.sm());
  }
  if (!recipe::has_code_for(named, plain, gpus))
    fail<Rejected>("{}: its name says that it is for {}; make the wheel for {} from the one with all targets",
                   facts.file_name, join(mapped(named.targets, &gpu::Target::name), " and "), arch.label);
}

class Slim : public Command {
 public:
  About about() const override {
    return {.name = "slim",
            .summary =
                "Make a smaller wheel for each GPU target, with only the device code and data that serve it",
            .example = "wheelsmith slim wheelhouse/*.whl --arch sm_80,sm_90 -w slim"};
  }

  void declare(Options& options) override {
    wheels_.declare(options, "Wheels, or folders of them");
    options.list("--arch", "ARCH", archs_,
                 "A GPU target to make a wheel for; sm_80+sm_90 makes one wheel for both");
  }

  int run(const Context& context) override {
    if (archs_.empty()) fail("name the GPU targets with --arch");
    const std::vector<policy::Arch> archs = context.policy.gpus.parse_archs_with_targets(archs_);
    repair::Deriver deriver = wheels_.deriver(context);
    bool has_slimmed_cuda = false;
    for (const fs::path& wheel : wheels_.inputs(context)) {
      wheels_.attempt(context, [&] {
        const repair::Original original = deriver.read(wheel);
        const Strings packages = packages_built_against(store::read_manifest(wheel), context.policy);
        const std::string local = join(original.facts.name->version.local, ".");
        for (const policy::Arch& arch : archs) {
          wheels_.attempt(context, [&] {
            require_complete_for(arch, original.facts, context.policy.gpus);
            deriver.slim(original, arch.targets, recipe::slimmed_label(local, arch, packages));
            has_slimmed_cuda = has_slimmed_cuda || arch.family == gpu::Family::Cuda;
          });
        }
      });
    }
    if (has_slimmed_cuda)
      context.console.say(
          "note: slimmed CUDA code has not been run on an NVIDIA GPU by wheelsmith's developers. Test these "
          "wheels on one; earlier test results do not carry over");
    return wheels_.exit_code();
  }

 private:
  DerivedWheels wheels_;
  Strings archs_;
};

}  // namespace

std::unique_ptr<Command> slim_command() { return std::make_unique<Slim>(); }

}  // namespace wheelsmith::cli
