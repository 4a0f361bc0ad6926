#include "wheel/code_traits.hpp"

#include <cstring>
#include <set>

#include "base/glob.hpp"
#include "base/text.hpp"
#include "wheel/module_definition.hpp"

namespace wheelsmith::wheel {
namespace {

using OldNumpy = CodeTraits::OldNumpy;

/// Those of the texts that the file's constants hold.
std::set<std::string> texts_in(const ByteSource& file, const elf::Summary& summary, const Strings& texts) {
  constexpr size_t overlap = 64;
  const elf::Section* constants = summary.section(".rodata");
  const bool is_known = constants && file.holds(constants->offset, constants->size);
  std::set<std::string> found;
  std::string window;
  Slice(file, is_known ? constants->offset : 0, is_known ? constants->size : file.size())
      .stream([&](std::string_view block) {
        window.erase(0, window.size() - std::min(window.size(), overlap)).append(block);
        for (const std::string& text : texts) {
          if (memmem(window.data(), window.size(), text.data(), text.size())) found.insert(text);
        }
      });
  return found;
}

OldNumpy old_numpy_in(const ByteSource& file, const elf::Summary& summary) {
  if (!summary.imports("PyImport_ImportModule") && !summary.imports("PyImport_Import")) return OldNumpy::No;
  const auto found = texts_in(
      file, summary, {"_ARRAY_API", "numpy._core", "numpy.core._multiarray_umath", "numpy.core.multiarray"});
  if (!found.contains("_ARRAY_API") || found.contains("numpy._core")) return OldNumpy::No;
  if (found.contains("numpy.core._multiarray_umath")) return OldNumpy::ByHeaders;
  return found.contains("numpy.core.multiarray") ? OldNumpy::ByBindingLibrary : OldNumpy::No;
}

}  // namespace

CodeTraits CodeTraits::read(const ByteSource& file, const elf::Summary& summary, std::string_view member,
                            const Strings& wanted_texts) {
  CodeTraits traits;
  if (elf::Disassembler::knows(summary.identity) && !summary.dynamic.empty()) {
    const elf::LoadedImage image(file, summary);
    elf::Disassembler code(image);
    traits.startup = elf::StartupCode::read(image, code);
    traits.keeps_gil = matches("*.cpython-3*t-*.so", member) && never_releases_gil(image, code);
  }
  traits.old_numpy = old_numpy_in(file, summary);
  if (!wanted_texts.empty()) append(traits.texts, texts_in(file, summary, wanted_texts));
  return traits;
}

bool is_named_for_a_cpu(std::string_view path) {
  return matches_any({"*avx*", "*fma*", "*haswell*", "*skylake*", "*icelake*", "*alderlake*", "*sandybridge*",
                      "*sapphire*", "*znver*", "*x86?64?v[34]*"},
                     lower(path));
}

}  // namespace wheelsmith::wheel
