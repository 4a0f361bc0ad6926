#include "pipeline/further_outputs.hpp"

#include "base/error.hpp"
#include "recipe/slimmed.hpp"
#include "repair/deriver.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::pipeline {
namespace {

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
    const auto archs = recipe::archs_to_slim_for(*cell_, provisioner_->policy().gpus);
    outputs_ = {{.file = repaired, .sha256 = sys::sha256_of_file(repaired)}};
    if (!archs.empty()) slim(archs);
    const size_t count = outputs_.size();
    // A pin without a local version would also match the slimmed variants' libraries, which are in the same
    // index.
    const bool stays_whole =
        cell_->outputs.variants && !archs.empty() && cell_->variant.local_version.empty();
    for (size_t i = stays_whole ? 1 : 0; cell_->outputs.split && i < count; ++i) split(i);
    // Beside slimmed variants, installers could choose the whole wheel in their place.
    for (size_t i = archs.empty() ? 0 : 1; cell_->outputs.variants && i < count; ++i)
      add_variant(outputs_[i]);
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

  OutputFile child_of(OutputFile output, const repair::DerivedWheel& derived) const {
    Value lineage = derived.derivation.json();
    lineage.set("in_build", true);
    if (!output.parent.is_null()) lineage.set("parent", output.parent);
    output.file = derived.wheel;
    output.sha256 = derived.sha256;
    output.parent = lineage;
    for (const std::string& note : derived.notes)
      notes_->push_back(fmt("{}: {}", derived.wheel.filename(), note));
    return output;
  }

  void slim(const std::vector<policy::Arch>& archs) {
    repair::Deriver deriver = deriver_for("slim");
    const repair::Original original = deriver.read(outputs_.front().file);
    for (const policy::Arch& arch : archs) {
      const std::string local = recipe::slimmed_cell(*cell_, arch).variant.local_version;
      outputs_.push_back(child_of({.slimmed_for = arch.label}, deriver.slim(original, arch.targets, local)));
    }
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
    outputs_.back().holds_libraries = true;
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
  }

  const recipe::Cell* cell_;
  std::string toolkit_;
  const toolchain::Provisioner* provisioner_;
  repair::OutputSettings settings_;
  Strings* notes_;
  std::vector<OutputFile> outputs_;
};

}  // namespace

Value OutputFile::json() const {
  return Value::table({{"file", file.native()},
                       {"sha256", sha256},
                       {"slimmed_for", slimmed_for},
                       {"libraries", libraries.native()},
                       {"holds_libraries", holds_libraries},
                       {"parent", parent}});
}

OutputFile OutputFile::from_json(const Value& json) {
  return {.file = json["file"].text(),
          .sha256 = json["sha256"].text(),
          .slimmed_for = json["slimmed_for"].text(),
          .libraries = json["libraries"].text(),
          .holds_libraries = json["holds_libraries"].flag(),
          .parent = json["parent"]};
}

std::vector<OutputFile> make_outputs(const fs::path& repaired, const recipe::Cell& cell,
                                     const std::string& toolkit, const repair::OutputSettings& settings,
                                     const toolchain::Provisioner& provisioner, Strings& notes) {
  return OutputMaker(cell, toolkit, settings, provisioner, notes).run(repaired);
}

}  // namespace wheelsmith::pipeline
