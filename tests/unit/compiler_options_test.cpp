#include <doctest/doctest.h>
#include <unistd.h>

#include "base/text.hpp"
#include "compile/option_lists.hpp"
#include "compile/target_options.hpp"
#include "policy/config.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {
namespace {

std::string with_cpu_level(const std::string& word, std::string_view machine = "x86_64") {
  Strings options = {word};
  const bool was_asked_for = replace_native_cpu(options, machine, "LEVEL");
  CHECK(was_asked_for == (options.front() != word));
  return options.front();
}

/// Returns the options that replace those of a command in a cell with these targets.
std::string cut_for(std::string_view targets, std::string_view command, bool cuts = true) {
  static const policy::Gpus gpus(policy::Config().toml("gpus.toml"));
  const TargetRules rules = {.gpus = gpus,
                             .targets = gpus.parse_targets(words(targets)),
                             .machine = "x86_64",
                             .cuts = cuts,
                             .all_targets = [] { return words("sm_75 sm_80 sm_86 sm_90 sm_100 sm_103"); }};
  return replace_all(join(choose_targets(words(command), rules).options, " "), "-gencode=arch=", "");
}

}  // namespace

TEST_CASE("every spelling of the builder's own CPU is replaced") {
  CHECK(with_cpu_level("-march=native") == "-march=LEVEL");
  CHECK(with_cpu_level("--machine-arch=native") == "-march=LEVEL");
  CHECK(with_cpu_level("--machine=arch=native") == "-march=LEVEL");
  CHECK(with_cpu_level("arch=native") == "arch=LEVEL");
  CHECK(with_cpu_level("-Xcompiler=-O3,-march=native,-fPIC") == "-Xcompiler=-O3,-march=LEVEL,-fPIC");
  CHECK(with_cpu_level("-O3 -march=native -g") == "-O3 -march=LEVEL -g");
  CHECK(with_cpu_level("-Ctarget-cpu=native") == "-Ctarget-cpu=LEVEL");
  CHECK(with_cpu_level("-mcpu=native+sve+i8mm", "aarch64") == "-march=LEVEL");
}

TEST_CASE("what only looks like the builder's own CPU stays") {
  for (const char* word :
       {"-mtune=native", "-mcpu=native", "-march=haswell", "-arch=native", "-DFLAGS=-march=native"})
    CHECK(with_cpu_level(word) == word);
}

TEST_CASE("nvcc's list of targets is cut to the code that the wheel's GPUs could choose") {
  const std::string list =
      "-gencode arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80 "
      "--generate-code=arch=compute_89,code=[sm_89] -gencode=arch=compute_90,code=\\\"sm_90,compute_90\\\"";
  CHECK(cut_for("sm_90", list) == "compute_90,code=sm_90");
  CHECK(cut_for("9.0+PTX", list) == "compute_90,code=sm_90 compute_90,code=compute_90");
  CHECK(cut_for("sm_80", list) == "compute_80,code=sm_80 compute_89,code=sm_89");
  CHECK(cut_for("sm_86", list) == "compute_80,code=sm_80 compute_89,code=sm_89");
  CHECK(cut_for("sm_120", list) == "compute_90,code=compute_90");
  CHECK(cut_for("sm_86", "-arch compute_80 -code sm_80,sm_86,sm_90") == "compute_80,code=sm_86");
  CHECK(cut_for("sm_90", list, false).empty());
}

TEST_CASE("nvcc's names for lists of targets are understood") {
  CHECK(cut_for("sm_80", "-arch=all") == "compute_80,code=sm_80 compute_86,code=sm_86");
  CHECK(cut_for("sm_80", "-arch=all-major") == "compute_80,code=sm_80");
  CHECK(cut_for("sm_120", "-arch=all") == "compute_100,code=compute_100");
  CHECK(cut_for("sm_90", "-arch=native", false) == "compute_90,code=sm_90");
}

TEST_CASE("clang's list of targets is cut, but for the names that are not known") {
  CHECK(cut_for("gfx950", "--offload-arch=gfx90a,gfx950 --amdgpu-target=gfx942") == "--offload-arch=gfx950");
  CHECK(cut_for("gfx90a", "--offload-arch=gfx90a:xnack-,gfx90a:xnack+,gfx942,amdgcnspirv") ==
        "--offload-arch=gfx90a:xnack- --offload-arch=gfx90a:xnack+ --offload-arch=amdgcnspirv");
}

TEST_CASE("a list of targets stays if cutting spares no GPU, or would leave none") {
  CHECK(cut_for("sm_90", "-arch=sm_90").empty());
  CHECK(
      cut_for("sm_80", "-gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_100,code=sm_100").empty());
  CHECK(cut_for("gfx950", "--offload-arch=gfx90a,gfx942").empty());
  CHECK(cut_for("gfx950", "--offload-arch=gfx942,gfx950 --no-offload-arch=gfx950").empty());
}

TEST_CASE("the cell's targets take the place of those that nvcc has dropped") {
  CHECK(cut_for("sm_90", "-arch=sm_70") == "compute_90,code=sm_90");
  CHECK(cut_for("sm_90", "-arch=sm_80 -gencode=arch=compute_52,code=sm_52") == "compute_90,code=sm_90");
  CHECK(cut_for("9.0+PTX", "-arch=compute_52 -code=sm_52,sm_61") ==
        "compute_90,code=sm_90 compute_90,code=compute_90");
  CHECK(cut_for("sm_90", "-arch=sm_75").empty());
  CHECK(cut_for("sm_90", "-arch=sm_70", false).empty());
}

TEST_CASE("only machine code that a GPU can run counts as compiled for it") {
  const policy::Gpus gpus(policy::Config().toml("gpus.toml"));
  const auto lacking = [&](std::string_view compiled, std::string_view targets) {
    return mapped(targets_without_machine_code(words(compiled), gpus.parse_targets(words(targets)), gpus),
                  &gpu::Target::name);
  };
  CHECK(lacking("sm_80 compute_80", "sm_86 sm_90") == Strings{"sm_90"});
  CHECK(lacking("gfx90a gfx942", "gfx950") == Strings{"gfx950"});
  CHECK(lacking("sm_90+PTX", "9.0+PTX").empty());
  CHECK(lacking("lto_90", "sm_90").empty());
}

TEST_CASE("options in files and variables are edited in copies") {
  const fs::path folder = fs::temp_directory_path() / fmt("wheelsmith-options-{}", getpid());
  const std::string inner = folder / "inner";
  const std::string outer = folder / "outer";
  const std::string for_assembler = folder / "for-assembler";
  sys::write_file(inner, "-I\"a b\"\n'old'\n");
  sys::write_file(outer, fmt("-g --options-file {} @{}", inner, outer));
  sys::write_file(for_assembler, "--defsym=A=1");
  CompilerCommand command = {.argv = {"/bin/nvcc", "old", "@" + outer, "-Xcompiler=-Wa,@" + for_assembler},
                             .environment = {{"NVCC_APPEND_FLAGS", "-O3 old"}}};
  const OptionsFiles files = edit_options(command, folder / "copies", [](Strings& options, bool) {
    std::ranges::replace(options, std::string("old"), std::string());
  });
  CHECK(files.all == Paths{outer, inner, for_assembler});
  CHECK(files.hidden_from_cache == Paths{for_assembler});
  CHECK(command.environment["NVCC_APPEND_FLAGS"] == "-O3 ");
  REQUIRE(command.argv.size() == 3);
  CHECK(sys::read_file(words(sys::read_file(command.argv[1].substr(1))).at(2)) == "-I\"a b\"\n\n");
  CHECK(sys::read_file(inner).contains("old"));
  sys::remove_tree(folder);
}

}  // namespace wheelsmith::compile
