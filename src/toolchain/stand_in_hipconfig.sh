#!/bin/sh
# The stand-in's hipconfig. It answers what build systems ask, without a final newline, as AMD's does.
root=$(dirname "$(dirname "$(readlink -f "$0")")")
rocm=${ROCM_PATH:-$root}
part() { sed -n "s/^#define HIP_VERSION_$1 //p" "$root/include/hip/hip_version.h"; }

[ $# -gt 0 ] || set -- --full
for option do
  case $option in
    -R | --rocmpath | -p | --path) printf %s "$rocm" ;;
    -l | --hipclangpath) printf %s "${HIP_CLANG_PATH:-$rocm/lib/llvm/bin}" ;;
    -P | --platform) printf amd ;;
    -c | --compiler) printf clang ;;
    -r | --runtime) printf rocclr ;;
    -C | --cpp_config) printf ' -D__HIP_PLATFORM_AMD__= -I%s/include' "$rocm" ;;
    -v | --version) printf '%s.%s.%s-0' "$(part MAJOR)" "$(part MINOR)" "$(part PATCH)" ;;
    -f | --full) printf 'HIP version: %s\nROCM_PATH: %s\nHIP_PLATFORM: amd\n' "$("$0" --version)" "$rocm" ;;
    -n | --newline) newline=1 ;;
    *) echo "hipconfig: the stand-in ROCm does not know the option $option" >&2 && exit 1 ;;
  esac
done
[ -z "${newline:-}" ] || echo
