# shellcheck shell=sh
# This follows before_the_compiler.sh. When its preprocessor fails, ccache compiles without the cache, so
# this is how a compile is kept out of it.

case ${WHEELSMITH_PREPROCESSES_FOR_KEY-}:" $* " in
  yes:*" -E "*)
    text=$(mktemp) || exit
    trap 'rm -f "$text"' EXIT
    WHEELSMITH_PREPROCESSES_FOR_KEY='' WHEELSMITH_LOOKUPS=${WHEELSMITH_LOOKUPS_FILE-} "$0" "$@" >"$text" || exit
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

