# shellcheck shell=sh
# Builds run `cc -v` to learn which compiler they have. clang would take our options for the linker as something to
# link, and fail, so a call in which it sees no input is told not to link. Other compilers refuse the question.
# shellcheck disable=SC2154 # The wrapper sets $compiler before this file.

case " $* " in
  *" -v "* | *" --verbose "*)
    if phases=$("$compiler" -ccc-print-phases "$@" 2>&1 </dev/null); then
      case $phases in *": input, "*) ;; *) set -- "$@" -c ;; esac
    fi
    ;;
esac
