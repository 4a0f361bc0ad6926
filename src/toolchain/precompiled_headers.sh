# shellcheck shell=sh
# A precompiled header holds the paths of its cell, so it cannot be part of a key, and ccache stores nothing that
# uses one. This hides the forced includes from ccache. The compiler still gets them, and when it only
# preprocesses, it reads the header's text, so the key covers all that the header holds.
# shellcheck disable=SC2154 # cached_compile.sh comes before this file.

uses_pch='' previous=''
for argument do
  case $previous:$argument in
    *:-include-pch | *:-fpch-preprocess) uses_pch=1 ;;
    *:-Xclang) continue ;;
    -include:*) [ ! -e "$argument.gch" ] && [ ! -e "$argument.pch" ] || uses_pch=1 ;;
  esac
  previous=$argument
done

if [ "$is_compile" = yes ] && [ -n "$uses_pch" ]; then
  hidden='' left=$#
  while [ "$left" -gt 0 ]; do
    case $1:${2-} in
      -Xclang:-include | -Xclang:-include-pch) count=4 ;;
      -include:* | -include-pch:*) count=2 ;;
      -fpch-preprocess:*) shift && left=$((left - 1)) && continue ;;
      *) set -- "$@" "$1" && shift && left=$((left - 1)) && continue ;;
    esac
    while [ "$count" -gt 0 ] && [ "$left" -gt 0 ]; do
      hidden="$hidden$1
"
      shift
      count=$((count - 1)) left=$((left - 1))
    done
  done
  export WHEELSMITH_FORCED_INCLUDES="$hidden"
fi
