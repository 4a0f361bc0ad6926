#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/derived_wheels.hpp"
#include "recipe/output.hpp"
#include "wheel/variant_needs.hpp"

namespace wheelsmith::cli {
namespace {

/// What is left for other GPUs in a slimmed wheel may look like code for them, but parts of it are gone.
void require_complete_for(const policy::Arch& arch, const wheel::Facts& facts,
                          const store::Manifest& manifest, const policy::Gpus& gpus) {
  const gpu::Targets meant =
      wheel::gpus_meant_for(facts.name->version, {.slimmed_for = manifest.slimmed_for()}, gpus);
  if (meant.empty() || meant.front().family != arch.family) return;
  const policy::Arch wanted = {
      .targets = wheel::gpus_meant_for({}, {.slimmed_for = mapped(arch.targets, &gpu::Target::name)}, gpus)};
  const auto is_meant = [&](const gpu::Target& gpu) {
    return find_by(meant, &gpu::Target::name, gpu.name) != nullptr;
  };
  // A wheel that was compiled for one GPU is as good for the newer ones that run its code.
  if (!manifest.slimmed_for().empty() ? !std::ranges::all_of(wanted.targets, is_meant)
                                      : !recipe::has_code_for({.targets = meant}, wanted, gpus))
    fail<Rejected>("{}: it is for {} alone; make the wheel for {} from the one with all targets",
                   facts.file_name, join(mapped(meant, &gpu::Target::name), " and "), arch.label);
}

class Slim : public Command {
 public:
  void declare(CLI::App& parser) override {
    wheels_.declare(parser, "Wheels, or folders of them");
    add_list(parser, "--arch", "ARCH", archs_,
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
        const store::Manifest manifest = store::read_manifest(wheel);
        const Strings packages = packages_built_against(manifest, context.policy);
        const pep::LocalVersion local = original.facts.name->local();
        for (const policy::Arch& arch : archs) {
          wheels_.attempt(context, [&] {
            require_complete_for(arch, original.facts, manifest, context.policy.gpus);
            deriver.slim(original, arch.targets, local.with_targets(arch.label, packages).text());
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

const Registration<Slim> slim_command(
    {.name = "slim",
     .summary = "Make a smaller wheel for each GPU target, with only the device code and data that serve it",
     .example = "wheelsmith slim wheelhouse/*.whl --arch sm_80,sm_90 -w slim"});

}  // namespace
}  // namespace wheelsmith::cli
