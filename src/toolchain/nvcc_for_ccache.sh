# shellcheck shell=sh
# What ccache takes for nvcc. The lines before this file set $nvcc, and $seed_option if that release has one.
# shellcheck disable=SC2154

# ccache knows a compile by its preprocessed text. nvcc preprocesses once for the host and once for each GPU, but
# -E shows only one of those passes. This prints them all, so that a change that only one pass sees is no hit.
print_every_pass() {
  for argument do
    shift
    [ "$argument" = -E ] || set -- "$@" "$argument"
  done
  plan=$("$nvcc" --dryrun -c "$@" 2>&1) || exit
  passes=0
  while IFS= read -r line; do
    line=${line#'#$ '}
    case ${line%%[ =]*}=:$line in
      PATH=:* | LD_LIBRARY_PATH=:*) export "${line?}" ;;
      *' -E '*' -o "'*)
        eval "${line% -o \"*}" </dev/null || exit
        passes=$((passes + 1))
        ;;
    esac
  done <<PLAN
$plan
PLAN
  # Plain C and C++ go straight to the host's compiler.
  [ "$passes" -gt 0 ] || exec "$nvcc" -E "$@"
  exit
}

for argument do
  [ "$argument" != -E ] || print_every_pass "$@"
done

# The object would otherwise hold a checksum of the source's absolute path, and the names of temporary files.
unit=$WHEELSMITH_UNIT_NAME
set -- ${seed_option:+"$seed_option=$unit"} -Xcudafe "--orig_src_path_name=/$unit" \
  -Xcicc "--orig_src_path_name,/$unit" "$@"
# The recorder keeps this option out of the key, and chooses its value by the memory.
set -- ${WHEELSMITH_NVCC_THREADS:+"--threads=$WHEELSMITH_NVCC_THREADS"} "$@"
case " $* ${NVCC_PREPEND_FLAGS:-} ${NVCC_APPEND_FLAGS:-}" in
  *-keep* | *-save-temps* | *-objtemp* | *-objdir-as-tempdir*) exec "$nvcc" "$@" ;;
esac
# A compile that was killed has left its folder.
rm -rf ".nvcc-$unit"
mkdir ".nvcc-$unit" 2>/dev/null || exec "$nvcc" "$@"
trap 'rm -rf ".nvcc-$unit"' EXIT
trap 'exit 130' HUP INT TERM
"$nvcc" --keep --keep-dir ".nvcc-$unit" "$@"
