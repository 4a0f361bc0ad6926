# shellcheck shell=sh
# This follows before_the_compiler.sh. When its preprocessor fails, ccache compiles without the cache, so
# this is how a compile is kept out of it.

case ${WHEELSMITH_PREPROCESSES_FOR_KEY-}:" $* " in
  yes:*" -E "*)
    # compile/header_lookups.cpp knows the compiler's temporary files by the name of this folder.
    scratch=$(mktemp -d -t wheelsmith-preprocessor.XXXXXX) || exit
    trap 'rm -rf "$scratch"' EXIT
    text=$scratch/text
    # The text must be readable, so clang drops this option, wherever it came from. The # keeps clang quiet about it.
    overrides=${CCC_OVERRIDE_OPTIONS-}
    export CCC_OVERRIDE_OPTIONS="#${overrides#\#} x--offload-compress"
    TMPDIR=$scratch WHEELSMITH_PREPROCESSES_FOR_KEY='' WHEELSMITH_LOOKUPS=${WHEELSMITH_LOOKUPS_FILE-} \
      "$0" "$@" >"$text" || exit
    # Some releases of ccache ask for the text in a file.
    output=/dev/null previous=''
    for argument do
      [ "$previous" != -o ] || output=$argument
      previous=$argument
    done
    ! takes_in_files "$text" "$output" && cat "$text"
    exit
    ;;
esac

