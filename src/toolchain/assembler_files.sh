# shellcheck shell=sh
# Succeeds if assembler code in one of the files takes in another file. No preprocessor reads such a file, so it is in
# no key, and the compile must not be cached. ccache knows only one spelling of one of the two directives.
takes_in_files() {
  LC_ALL=C grep -ahiF -e .inc -e incbin -- "$@" 2>/dev/null |
    LC_ALL=C grep -aEiq -e '(^|[^[:alnum:]_])incbin([^[:alnum:]_]|$)' -e '(^|[^[:alnum:]_)]|\\[nt])\.include([[:space:]]|\\t|")*\\?"'
}

