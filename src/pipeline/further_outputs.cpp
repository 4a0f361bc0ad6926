#include "pipeline/further_outputs.hpp"

#include "base/error.hpp"
#include "repair/deriver.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::pipeline {
namespace {

using OutputKind = recipe::Output::Kind;

class OutputMaker {
 public:
  OutputMaker(const recipe::Cell& cell, std::string toolkit, repair::OutputSettings settings,
              const toolchain::Provisioner& provisioner, Strings& notes)
      : cell_(&cell),
        toolkit_(std::move(toolkit)),
        provisioner_(&provisioner),
        settings_(std::move(settings)),
        notes_(&notes) {}

  std::vector<OutputFile> run(const fs::path& repaired) && {
    outputs_ = {{.file = repaired, .sha256 = sys::sha256_of_file(repaired)}};
    for (const recipe::Output& output : recipe::outputs_of(*cell_, provisioner_->policy().gpus)) {
      if (output.kind == OutputKind::Slim) slim(output);
      if (output.kind == OutputKind::Libraries) split(place_of_plain(output));
      if (output.kind == OutputKind::Variant) add_variant(outputs_[place_of_plain(output)]);
    }
    const auto archs = recipe::archs_to_slim_for(*cell_, provisioner_->policy().gpus);
    if (cell_->outputs.variants && !archs.empty()) note_gpus_without_variant(archs);
    return std::move(outputs_);
  }

 private:
  repair::Deriver deriver_for(const std::string& folder) const {
    repair::OutputSettings settings = settings_;
    settings.output_folder /= folder;
    return {provisioner_->policy(), provisioner_->fetcher().cache, *provisioner_->fetcher().progress,
            settings,
            [](const sys::File& file, const repair::DerivedWheel& derived) { file.publish(derived.wheel); }};
  }

  /// Returns where the wheel is that shared libraries or a variant are made from.
  size_t place_of_plain(const recipe::Output& output) const {
    return static_cast<size_t>(find_by(outputs_, &OutputFile::slimmed_for, output.slimmed_for) -
                               outputs_.data());
  }

  OutputFile child_of(OutputFile output, const repair::DerivedWheel& derived) const {
    store::Derivation derivation = derived.derivation;
    derivation.in_build = true;
    derivation.parent = output.parent;
    output.file = derived.wheel;
    output.sha256 = derived.sha256;
    output.parent = std::make_shared<const store::Derivation>(derivation);
    for (const std::string& note : derived.notes)
      notes_->push_back(fmt("{}: {}", derived.wheel.filename(), note));
    return output;
  }

  void slim(const recipe::Output& output) {
    repair::Deriver deriver = deriver_for("slim");
    if (!whole_) whole_.emplace(deriver.read(outputs_.front().file));
    outputs_.push_back(child_of({.kind = OutputKind::Slim, .slimmed_for = output.slimmed_for},
                                deriver.slim(*whole_, output.variant.targets, output.variant.local_version)));
  }

  void note_gpus_without_variant(const std::vector<policy::Arch>& archs) {
    recipe::Variant slimmed;
    for (const policy::Arch& arch : archs) append(slimmed.targets, arch.targets);
    for (const gpu::Target& target : cell_->variant.targets) {
      if (!recipe::has_code_for(slimmed, {.targets = {{.family = target.family, .name = target.name}}},
                                provisioner_->policy().gpus))
        notes_->push_back(
            fmt("no wheel variant serves {}, though it is compiled for; add it to output.slim", target.name));
    }
  }

  void split(size_t index) {
    repair::Deriver deriver = deriver_for("split");
    const OutputFile whole = outputs_[index];
    const repair::Original original = deriver.read(whole.file);
    // One setting serves all variants, and a CPU wheel may well bundle nothing.
    if (wheel::shared_members({&original.facts}, provisioner_->policy()).empty()) return;
    const std::vector<repair::DerivedWheel> halves = deriver.split({&original});
    outputs_[index] = child_of(whole, halves.back());
    outputs_[index].libraries = halves.front().wheel;
    outputs_.push_back(child_of(whole, halves.front()));
    outputs_.back().kind = OutputKind::Libraries;
    sys::remove_tree(whole.file);
  }

  void add_variant(const OutputFile plain) {  // NOLINT(performance-unnecessary-value-param): the list grows.
    repair::Deriver deriver = deriver_for("variants");
    const auto libraries =
        plain.libraries.empty() ? std::nullopt : std::optional(deriver.read(plain.libraries));
    const repair::DerivedWheel variant = deriver.retag(
        deriver.read(plain.file),
        {.as_variant = true,
         .origin = {.cuda_version = cell_->variant.family == gpu::Family::Cuda ? toolkit_ : ""}},
        libraries ? &libraries->facts : nullptr);
    if (find_by(outputs_, &OutputFile::file, variant.wheel))
      fail("two values of output.slim keep the same code, and so give one variant, {}",
           variant.wheel.filename());
    outputs_.push_back(child_of(plain, variant));
    outputs_.back().kind = OutputKind::Variant;
  }

  const recipe::Cell* cell_;
  std::string toolkit_;
  const toolchain::Provisioner* provisioner_;
  repair::OutputSettings settings_;
  Strings* notes_;
  std::optional<repair::Original> whole_;
  std::vector<OutputFile> outputs_;
};

}  // namespace

recipe::Output OutputFile::output_of(const recipe::Cell& cell, const policy::Gpus& gpus) const {
  if (slimmed_for.empty()) return recipe::Output::of(cell, kind, std::nullopt);
  return recipe::Output::of(cell, kind, gpus.parse_archs({slimmed_for}).front());
}

std::vector<OutputFile> make_outputs(const fs::path& repaired, const recipe::Cell& cell,
                                     const std::string& toolkit, const repair::OutputSettings& settings,
                                     const toolchain::Provisioner& provisioner, Strings& notes) {
  return OutputMaker(cell, toolkit, settings, provisioner, notes).run(repaired);
}

}  // namespace wheelsmith::pipeline
