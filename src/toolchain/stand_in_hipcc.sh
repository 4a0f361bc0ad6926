#!/bin/sh
# The stand-in's hipcc. Like AMD's, it compiles C++ and .cu files as HIP, optimises unless it is told otherwise,
# takes default targets from $HCC_AMDGPU_TARGET, links the HIP runtime, and appends the options in
# $HIPCC_COMPILE_FLAGS_APPEND and $HIPCC_LINK_FLAGS_APPEND.
root=$(dirname "$(dirname "$(readlink -f "$0")")")
language=none previous='' targets=${HCC_AMDGPU_TARGET:-} optimise=-O3 link=--hip-link
is_hip='' has_input='' has_source=''

for argument do
  shift
  kind=''
  case $previous:$argument in
    -x:*) language=$argument ;;
    -o:* | -MF:* | -MT:* | -MQ:* | -include:* | -Xclang:* | -Xlinker:*) ;;
    *:-x?*) language=${argument#-x} ;;
    *:--version) echo "HIP version: $("$root/bin/hipconfig" --version)" ;;
    *:--genco) argument=--cuda-device-only link='' ;;
    *:--amdgpu-target=*) argument=--offload-arch=${argument#*=} targets='' ;;
    *:--offload-arch=* | *:--cuda-gpu-arch=*) targets='' ;;
    *:-fgpu-rdc) is_hip=1 ;; # The device code is then compiled when it is linked.
    *:-O*) optimise='' ;;
    *:-c | *:-S | *:-E | *:-M | *:-MM | *:-fsyntax-only | *:--cuda-device-only) link='' ;;
    *:-?*) ;;
    *.cpp | *.cc | *.cxx | *.cu | *.hip) has_input=1 kind=hip ;;
    *.c) has_input=1 kind=c ;;
    *) has_input=1 ;;
  esac
  previous=$argument
  if [ -n "$kind" ] && [ "$language" = none ]; then
    set -- "$@" -x "$kind" "$argument" -x none
  else
    set -- "$@" "$argument"
    kind=$language
  fi
  [ "$kind" != hip ] || is_hip=1
  [ "$kind" = none ] || has_source=1
done

appended=${has_source:+${HIPCC_COMPILE_FLAGS_APPEND-}}
[ -z "$has_input" ] || [ -z "$link" ] || appended="$appended ${HIPCC_LINK_FLAGS_APPEND-}"
# As a file of options, they can have quotes and backslashes, and no shell runs them.
[ -z "${appended# }" ] || set -- "$@" @/dev/fd/3
# A file drops every backslash, so those that a shell would keep between quotes are doubled.
case $appended in
  *\\*)
    appended=$(printf '%s\n' "$appended" | awk -v single="'" '{
      for (i = 1; i <= length($0); i++) {
        c = substr($0, i, 1)
        if (c == "\\") {
          is_kept = quote == single || (quote != "" && substr($0, i + 1, 1) !~ /["\\$`]/)
          c = c (is_kept ? c : substr($0, ++i, 1))
        } else if (c == quote) quote = ""
        else if (quote == "" && (c == single || c == "\"")) quote = c
        printf "%s", c
      }
      print ""
    }')
    ;;
esac

[ -z "$has_input" ] || [ -z "$link" ] || set -- "$link" "$@"
[ -z "$is_hip" ] || set -- ${optimise:+"$optimise"} ${targets:+"--offload-arch=$targets"} "$@"
exec "$root/lib/llvm/bin/clang++" --rocm-path="$root" --rocm-device-lib-path="$root/amdgcn/bitcode" \
  -Wno-unused-command-line-argument "$@" 3<<END
$appended
END
