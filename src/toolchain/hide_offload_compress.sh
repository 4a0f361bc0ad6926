# shellcheck shell=sh
# ccache refuses --offload-compress, because clang would compress the preprocessor's text too. Under another name the
# option is still part of the key. restore_options.sh gives it back, and preprocess_for_key.sh goes without it.
# shellcheck disable=SC2154 # cached_compile.sh comes before this file.

case $is_compile:" $* " in
  yes:*" --offload-compress "*)
    for argument do
      shift
      [ "$argument" != --offload-compress ] || argument=--wheelsmith-offload-compress
      set -- "$@" "$argument"
    done
    ;;
esac
