#compdef wheelsmith
# Completion of wheelsmith for zsh. Where the tool offers nothing, file names are completed.
_wheelsmith() {
  local -a offers
  offers=(${(f)"$(${~words[1]} completion zsh --for="${words[1,CURRENT]}" 2>/dev/null)"})
  compset -P '--*='
  compadd -a offers || _files
}
if [[ $funcstack[1] == _wheelsmith ]]; then _wheelsmith; else compdef _wheelsmith wheelsmith; fi
