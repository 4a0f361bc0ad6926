# shellcheck shell=sh
# A precompiled header holds the paths of its cell, so it cannot be part of a key, and ccache stores nothing that
# uses one. This hides the forced includes from ccache. The compiler still gets them, and when it only
# preprocesses, it reads the header's text, so the key covers all that the header holds.
# shellcheck disable=SC2154 # cached_compile.sh comes before this file.

uses_pch='' clangs_pch='' macros_and_folders='' previous=''
for argument do
  case $previous:$argument in
    *:-include-pch | *:-fpch-preprocess) uses_pch=1 ;;
    *:-Xclang) continue ;;
    -include-pch:*) clangs_pch=$argument ;;
    -include:*)
      [ ! -e "$argument.gch" ] || uses_pch=1
      [ ! -e "$argument.pch" ] || uses_pch=1 clangs_pch=${clangs_pch:-$argument.pch}
      ;;
    *:-[DUI]* | -[DUI]:* | *:-isystem* | -isystem:* | *:-iquote* | -iquote:* | -imacros:*)
      macros_and_folders="$macros_and_folders $argument"
      ;;
  esac
  previous=$argument
done

# Prints the text that this call precompiles, with its macros and without paths.
print_header_text() {
  left=$#
  while [ "$left" -gt 0 ]; do
    case $1:${2-} in
      -Xclang:-emit-pch | -o:* | -MF:* | -MT:* | -MQ:*) shift && left=$((left - 1)) ;;
      -c:* | -MD:* | -MMD:* | -MP:*) ;;
      *) set -- "$@" "$1" ;;
    esac
    shift && left=$((left - 1))
  done
  "$0" "$@" -E -P -dD
}

# Unlike gcc, clang takes a header that was precompiled with other macros, and its text is then not the one that this
# call's preprocessor reads. So a file beside it has its options and a hash of its text, which joins the key if need be.
case $object_file in
  *.pch)
    rm -f "$object_file.key"
    if text=$(print_header_text "$@" 2>/dev/null); then
      printf '%s\n%s\n' "$(printf %s "$text" | sha256sum)" "$macros_and_folders" >"$object_file.key"
    fi
    ;;
esac
if [ -n "$clangs_pch" ] && [ "$is_compile" = yes ]; then
  if [ -f "$clangs_pch.key" ] && { IFS='' read -r text_hash && IFS='' read -r made_with; } <"$clangs_pch.key"; then
    [ "$made_with" = "$macros_and_folders" ] || CCACHE_COMPILERCHECK="$CCACHE_COMPILERCHECK $text_hash"
  else
    export CCACHE_DISABLE=1
  fi
fi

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
