#include "compile/failure_advice.hpp"

#include "base/format.hpp"
#include "base/glob.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"
#include "compile/first_error.hpp"
#include "recipe/toolkit_parts.hpp"

namespace wheelsmith::compile {
namespace {

/// In the words of GNU ld, gold, lld and mold. Other relocations overflow for other reasons, such as a
/// missing -fPIC.
bool has_distance_overflowed(std::string_view line) {
  const bool is_distance =
      matches_any({"*R_X86_64_PC32*", "*R_X86_64_PLT32*", "*R_X86_64_*GOTPC*", "*R_X86_64_TLS?D*",
                   "*R_AARCH64_PREL32*", "*R_AARCH64_ADR_*_PG_HI21*", "*R_AARCH64_ADR_GOT_PAGE*"},
                  line);
  return line.contains("PC-relative offset overflow") || line.contains("error: relocation overflow") ||
         (is_distance && (line.contains("relocation truncated to fit") || line.contains("out of range")));
}

std::string advice_on_size(gpu::Family family) {
  const std::string fact =
      "The library would be larger than 2 GiB, and its code cannot reach its data across that.";
  if (family == gpu::Family::Cpu) return fact + " Split it, or compile with -mcmodel=medium.";
  return fmt("{} Build for fewer GPU targets, split the library, or compress the kernels with {}", fact,
             family == gpu::Family::Cuda ? R"(env.NVCC_APPEND_FLAGS = "-Xfatbin=-compress-all")"
                                         : "clang's --offload-compress");
}

/// The headers, libraries, programs, and CMake's packages and targets that an error says are missing.
Strings missing_names(std::string_view error) {
  const std::string text = join(words(error), " ");
  const auto is_in_name = [](char c) {
    return is_word_character(c) || std::string_view("/.+-:").contains(c);
  };
  Strings names;
  for (const std::string_view before :
       {"fatal error: ", "cannot open source file ", "cannot find -l", "unable to find library -l",
        "provided by ", "Could NOT find ", "links to: ", "links to target ",
        "contains: ", "non-existent target ", "No such file or directory: "}) {
    for (Scanner in(text); in.take_until(before), in.accept(before);) {
      in.take_while([](char c) { return c == '"' || c == '\''; });
      const std::string name(in.take_while(is_in_name));
      names.push_back(name.substr(0, name.find_last_not_of(":.") + 1));
    }
  }
  for (const std::string_view line : lines(error)) {
    for (const std::string_view after : {": not found", ": command not found", ": No such file"}) {
      const Strings start = words(split_once(line, after).first);
      if (line.contains(after) && !start.empty()) names.push_back(start.back());
    }
  }
  return names;
}

std::string advice_on_parts(const Strings& missing, const recipe::Variant& variant,
                            const toolchain::GpuToolkit& toolkit, const policy::Config& config) {
  const recipe::ToolkitParts parts(variant.family, config);
  const bool is_cuda = variant.family == gpu::Family::Cuda;
  Strings wanted = is_cuda ? variant.toolkit_packages : variant.rocm.components;
  for (const std::string& name : missing) {
    const std::string part = parts.providing(name);
    if (part.empty() || contains(wanted, part)) continue;
    wanted.push_back(part);
    if (is_cuda || toolkit.is_stand_in)
      return fmt("{} comes with {}. Set this in the recipe: {}", name, part, parts.line_for(wanted));
    return fmt("{} comes with {}. Install that in {}, or name AMD's SDK in rocm.index.", name, part,
               toolkit.root);
  }
  return "";
}

std::string advice_on_other_toolkits(std::string_view error, const Strings& missing, gpu::Family own,
                                     const policy::Config& config) {
  const Value settings = config.toml("toolchains.toml");
  for (const gpu::Family family : {gpu::Family::Cuda, gpu::Family::Rocm}) {
    for (const std::string& program : settings[gpu::name_of(family)]["hidden"]["programs"].texts()) {
      const bool is_asked_for = contains(missing, program) || error.contains("/decoy/bin/" + program) ||
                                (family == gpu::Family::Cuda && contains(missing, "CUDAToolkit"));
      if (family == own || !is_asked_for) continue;
      return fmt(
          "This is a {0} cell, so it has no {1}. Turn the project's {2} code off in this variant, or build a "
          "variant with {2} targets.",
          gpu::name_of(own), program, family == gpu::Family::Cuda ? "CUDA" : "ROCm");
    }
  }
  return "";
}

std::string advice_on_retired_parts(const Strings& missing, gpu::Family family,
                                    const policy::Config& config) {
  const Value settings = config.toml("toolchains.toml");
  for (const std::string& name : missing) {
    for (const auto& [pattern, series] : settings[gpu::name_of(family)]["last_with"].fields()) {
      if (matches(pattern, name))
        return fmt("Newer toolkits no longer have {}. Set this in the variant: toolkit = \"{}\"", name,
                   series.text());
    }
  }
  return "";
}

std::string advice_on_libraries(const Strings& missing, const policy::Config& config) {
  const Value rules = config.toml("init.toml");
  for (const std::string& name : missing) {
    for (const auto& [package, names] : rules["libraries"].fields()) {
      if (matches_any(names.texts(), lower(name)))
        return fmt(
            "The build needs {}. Add this to the recipe:\n[[dependency]]\n"
            "name = \"{}\"\nversion = \"*\"\nprovider = \"conda-forge\"",
            name, package);
    }
  }
  return "";
}

/// CMake's hip::device gives HIP's options to the C++ compiler, as do some projects themselves.
bool has_gcc_been_taken_for_hips(std::string_view error) {
  return matches_any({"*language hip not recognized*", "*unrecognized command*option*--offload-arch*",
                      "*unrecognized command*option*--hip-*", "*unrecognized command*option*-fgpu-*"},
                     error);
}

}  // namespace

std::string advice_on(std::string_view output, const recipe::Variant& variant,
                      const toolchain::GpuToolkit& toolkit, const policy::Config& config) {
  if (std::ranges::any_of(lines(output), [](std::string_view line) {
        return (line.contains("reloc") || line.contains("overflow")) && has_distance_overflowed(line);
      }))
    return "\n" + advice_on_size(variant.family);
  // Only the error counts, since a build looks for much that it can do without.
  const std::string error = first_error(output);
  if (variant.family == gpu::Family::Rocm && has_gcc_been_taken_for_hips(error))
    return "\nThe project compiles HIP code as C++. Set this in the recipe: env.CXX = \"amdclang++\"";
  const Strings missing = missing_names(error);
  std::string advice = advice_on_parts(missing, variant, toolkit, config);
  if (advice.empty()) advice = advice_on_other_toolkits(error, missing, variant.family, config);
  if (advice.empty()) advice = advice_on_retired_parts(missing, variant.family, config);
  if (advice.empty()) advice = advice_on_libraries(missing, config);
  return advice.empty() ? "" : "\n" + advice;
}

}  // namespace wheelsmith::compile
