#include "toolchain/compiler_wrapper.hpp"

#include "base/format.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "toolchain/compiler_cache.hpp"

namespace wheelsmith::toolchain {
namespace {

/// __FILE__ and debug information would name the cache and the cell that first made an object.
constexpr std::string_view without_own_paths =
    R"(-ffile-prefix-map="${here%/toolchains/*}"/= )"
    R"(${WHEELSMITH_CELL_DIR:+"-ffile-prefix-map=$WHEELSMITH_CELL_DIR/="} -fdebug-prefix-map="$PWD"=.)";

/// Compilers take more options from these variables, and ccache looks only at the command line. The last is
/// the recorder's hash of the options files that ccache does not open.
constexpr std::string_view options_in_variables =
    "${NVCC_PREPEND_FLAGS-}|${NVCC_APPEND_FLAGS-}|${NVCC_CCBIN-}|${CUDAFE_FLAGS-}|${PTXAS_FLAGS-}|"
    "${HIPCC_COMPILE_FLAGS_APPEND-}|${HCC_AMDGPU_TARGET-}|${CCC_OVERRIDE_OPTIONS-}"
    "${WHEELSMITH_OPTIONS_FILES:+|$WHEELSMITH_OPTIONS_FILES}";

}  // namespace

std::string through_the_recorder(std::string_view command) {
  return fmt("[ -z \"${{WHEELSMITH_RECORDER-}}\" ] || exec \"$WHEELSMITH_RECORDER\" {} {}\n", recorder_option,
             command);
}

std::string recorded_program(const fs::path& program) {
  const std::string command = shell_quote(program.native()) + R"( "$@")";
  return fmt("{}exec {}\n", through_the_recorder(command), command);
}

std::string start_for_ccache() {
  return fmt("{}{}{}", shipped("src/toolchain/before_the_compiler.sh"),
             shipped("src/toolchain/assembler_files.sh"), shipped("src/toolchain/preprocess_for_key.sh"));
}

std::string through_the_cache(std::string_view command) {
  return fmt("{0}exec ${{{1}:+\"${1}\"}} {2}", shipped("src/toolchain/before_ccache.sh"),
             compiler_cache_variable, command);
}

std::string wrapper_start(std::string_view identity) {
  return fmt("{}{}{}export CCACHE_COMPILERCHECK=\"string:{} {}\"\n", through_the_recorder(R"("$0" "$@")"),
             shipped("src/toolchain/assembler_files.sh"), shipped("src/toolchain/cached_compile.sh"),
             identity, options_in_variables);
}

void add_compiler_wrapper(const CompilerWrapper& wrapper, const Tool& compiler_cache,
                          FolderContents& contents) {
  const std::string compile =
      fmt("{} {} {} \"$@\"\n", shell_quote(wrapper.program.native()), wrapper.flags, without_own_paths);
  std::string script = through_the_cache(compile);
  // ccache would hash the paths in our options, so a script that it takes for the compiler adds them. That
  // script has the compiler's name, by which ccache knows its kind.
  if (compiler_cache.name == "ccache") {
    const std::string inner = "for-ccache" / fs::path(wrapper.names.front()) / wrapper.program.filename();
    contents.scripts[inner] =
        fmt("{}{}exec {}", start_for_ccache(), shipped("src/toolchain/restore_options.sh"), compile);
    script = fmt("{}{}{}", shipped("src/toolchain/hide_offload_compress.sh"),
                 shipped("src/toolchain/precompiled_headers.sh"),
                 through_the_cache(fmt("\"$here\"/{} \"$@\"\n", shell_quote(inner))));
  }
  script = fmt("compiler={}\n{}{}{}{}", shell_quote(wrapper.program.native()),
               shipped("src/toolchain/version_only.sh"), wrapper.start,
               shipped("src/toolchain/dependency_folders.sh"), script);
  for (const std::string& name : wrapper.names) contents.scripts["bin/" + name] = script;
}

}  // namespace wheelsmith::toolchain
