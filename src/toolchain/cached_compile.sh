# shellcheck shell=sh
# The start of every compiler's wrapper. It spells a compile alike in all cells, so that the compile cache can
# serve one cell what it kept from another.

export WHEELSMITH_PREPROCESSES_FOR_KEY=yes
# A compiler that sccache's server runs may call a wrapper, whose sccache would then try to be a server too.
unset SCCACHE_START_SERVER SCCACHE_NO_DAEMON
is_compile='' sources='' object_file='' previous=''
for argument do
  case $previous:$argument in
    -o:* | --output-file:*) object_file=$argument ;;
    -X*:*) ;;
    -x:assembler | *:-xassembler) export CCACHE_DISABLE=1 ;;
    *:-E) is_compile=no WHEELSMITH_PREPROCESSES_FOR_KEY='' ;;
    *:-M | *:-MM)
      # clang would compress the list of dependencies too, and the build would then miss a changed header.
      is_compile=no overrides=${CCC_OVERRIDE_OPTIONS-}
      export CCC_OVERRIDE_OPTIONS="#${overrides#\#} x--offload-compress"
      ;;
    *:--preprocess | *:-S | *:-fsyntax-only) is_compile=no ;;
    *:-c | *:--compile | *:-dc | *:--device-c | *:-dw | *:--device-w) is_compile=${is_compile:-yes} ;;
    *:-*) ;;
    *.s | *.i | *.ii) ! takes_in_files "$argument" || export CCACHE_DISABLE=1 ;;
    *.cu | *.hip | *.cpp | *.cc | *.cxx | *.c) sources=${sources}1 source_file=$argument ;;
  esac
  previous=$argument
done
# ccache counts a command that compiles and links as a mere link, and the summary should not.
if [ -n "$sources" ] && [ -z "$is_compile${CCACHE_DISABLE-}" ] && [ -n "${CCACHE_STATSLOG-}" ]; then
  echo compiled_and_linked >>"$CCACHE_STATSLOG"
fi
# Only the compile of one source can be cached.
[ "$sources" = 1 ] || is_compile=no

# The path of the build's packages names the Python, and the cell's link to them does not.
case $is_compile:$* in
  yes:*/site-packages*)
    for argument do
      shift
      case $argument in
        -D*) ;;
        /*/site-packages* | -*/site-packages*)
          option=${argument%%/*}
          path=${argument#"$option"}
          # shellcheck disable=SC3013 # Every Linux shell has -ef, and so has POSIX since 2024.
          if [ "${path%/site-packages*}/site-packages" -ef "${WHEELSMITH_CELL_DIR:-}/site-packages" ]; then
            argument=$option$WHEELSMITH_CELL_DIR/site-packages${path##*/site-packages}
          fi
          ;;
      esac
      set -- "$@" "$argument"
    done
    ;;
esac

# GPU compilers name a file's private symbols after its absolute path, or at random. This name stands in for
# that: it is the same in every cell, and differs between the objects of one build.
unit_name() {
  # Build folders are named after the Python, or at random.
  {
    realpath -ms --relative-to="${WHEELSMITH_CELL_DIR:-/}" -- "$source_file" "${object_file:-.}"
    [ -n "$object_file" ] || printf '%s\n' "$@" | grep -e '^-D'
  } | sed -E 's,(cp|cpython-|python)3\.?[0-9]+t?|^tmp/[^/]*/|\.mesonpy-[^/]*,,g' | sha256sum | cut -c1-16
}
