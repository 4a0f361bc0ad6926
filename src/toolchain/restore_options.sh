# shellcheck shell=sh
# Gives the compiler the options that hide_offload_compress.sh and precompiled_headers.sh have kept from ccache.

case " $* " in
  *" --wheelsmith-offload-compress "*)
    for argument do
      shift
      [ "$argument" != --wheelsmith-offload-compress ] || argument=--offload-compress
      set -- "$@" "$argument"
    done
    ;;
esac

set -f
IFS='
'
# shellcheck disable=SC2086 # The variable has one argument on each line.
set -- ${WHEELSMITH_FORCED_INCLUDES-} "$@"
unset IFS WHEELSMITH_FORCED_INCLUDES
