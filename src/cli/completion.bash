# shellcheck shell=bash
# Completion of wheelsmith for bash. Where the tool offers nothing, file names are completed.
_wheelsmith() {
  mapfile -t COMPREPLY < <("${COMP_WORDS[0]/#\~\//$HOME/}" completion bash --for="${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _wheelsmith wheelsmith
