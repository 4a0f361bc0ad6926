#include "toolchain/nvcc_wrapper.hpp"

#include "base/shipped.hpp"
#include "base/text.hpp"

namespace wheelsmith::toolchain {
namespace {

/// nvcc's own default is one old GPU, which is never what a cell is for.
constexpr std::string_view default_to_targets = R"(
for argument in "$@" $NVCC_PREPEND_FLAGS $NVCC_APPEND_FLAGS; do
  case "$argument" in
    -arch* | --gpu-architecture* | -gencode* | --generate-code* | -code* | --gpu-code*) targets= ;;
    # These allow only one target, or compile nothing.
    -ptx | --ptx | -cubin | --cubin | -E | --preprocess | -M | -MM | --generate-*dependencies) targets= ;;
    -V | --version | -h | --help | --list-gpu-* | -v | --verbose | -dryrun | --dryrun) targets= ;;
    -optf* | --options-file*) file=${argument#*=}; named=1 ;;
    *) file=${named:+$argument} named= ;;
  esac
  if [ -f "$file" ] && grep -Eq -e '-arch|-gpu-architecture|-gencode|-generate-code' "$file"; then targets=; fi
done
)";

/// ccache drops -dc when it preprocesses, and with it the macro that says so. It keeps the host compiler's
/// path out of the key only if that is an argument of its own.
constexpr std::string_view through_ccache = R"sh(if [ "$is_compile" = yes ]; then
  nvcc=$here/for-ccache/nvcc
  export WHEELSMITH_UNIT_NAME="$(unit_name "$@")"
  export CCACHE_COMPILERCHECK="$CCACHE_COMPILERCHECK $WHEELSMITH_UNIT_NAME"
  case " $* " in *" -dc "* | *" --device-c "*) set -- -rdc=true "$@" ;; esac
  for argument do
    shift
    case $argument in
      -ccbin=* | --compiler-bindir=*) set -- "$@" -ccbin "${argument#*=}" ;;
      *) set -- "$@" "$argument" ;;
    esac
  done
else
  export CCACHE_DISABLE=1
fi
)sh";

}  // namespace

void add_nvcc_wrapper(const GpuWrapping& wrapping, FolderContents& contents) {
  const auto& [gpu, settings, variant, compiler_cache] = wrapping;
  const std::string nvcc = fmt("nvcc={}\n", shell_quote(gpu.compiler.front()));
  Strings flags(gpu.compiler.begin() + 1, gpu.compiler.end());
  append(flags, settings["flags"].texts());
  Strings targets;
  for (const gpu::Target& target : variant.targets) {
    targets.push_back("-gencode=" + target.gencode());
    if (target.with_ptx) targets.push_back(replace_all(targets.back(), "sm_", "compute_"));
  }
  // The script splits variables into options, which the shell must not take for patterns.
  std::string script =
      fmt("set -f\n{}targets={}{}", nvcc, shell_quote(join(targets, " ")), default_to_targets);
  // sccache takes nvcc's passes apart by itself.
  if (compiler_cache.name == "ccache") {
    script += through_ccache;
    const bool takes_a_seed =
        dotted_numbers(gpu.version) >= dotted_numbers(settings["random_seed_from"].text());
    contents.scripts["for-ccache/nvcc"] =
        fmt("{}{}seed_option={}\n{}", start_for_ccache(), nvcc, takes_a_seed ? "-frandom-seed" : "",
            shipped("src/toolchain/nvcc_for_ccache.sh"));
  }
  contents.scripts["bin/" + gpu.compiler_name] =
      wrapper_start() + script +
      through_the_cache(fmt("\"$nvcc\" {} -L\"$here/sdk/lib\" $targets \"$@\"\n", shell_line(flags)));
  // Meson reads the version from this file, and looks for the rest in the folder of the target.
  if (!contents.links.contains("sdk/version.txt"))
    contents.files["sdk/version.txt"] = fmt("CUDA Version {}\n", gpu.version);
  const std::string folder = settings["target_folders"][variant.machine].text();
  for (const std::string& name : {folder, variant.machine + "-linux"}) {
    contents.links[fmt("sdk/targets/{}/include", name)] = "../../include";
    contents.links[fmt("sdk/targets/{}/lib", name)] = "../../lib";
  }
}

}  // namespace wheelsmith::toolchain
