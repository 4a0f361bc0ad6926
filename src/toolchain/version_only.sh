# shellcheck shell=sh
# Builds run `cc -v` to learn which compiler they have. clang would take our options for the linker as something to
# link, and fail, so a call that names no file is told not to link.

asks_for_version=''
for argument do
  case $argument in
    -v) asks_for_version=yes ;;
    -c | -E | -l* | -Wl,* | -Xlinker | -print-* | --print-* | - | [!-]*) asks_for_version='' && break ;;
  esac
done
[ -z "$asks_for_version" ] || set -- "$@" -c
