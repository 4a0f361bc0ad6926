# shellcheck shell=sh
# Part of every C, C++ and HIP compiler's wrapper. It adds the folders of the recipe's dependencies after all others,
# for the builds that do not ask CMake or pkg-config where they are. The linker also gets them, and the OpenMP
# runtime's, as places for the libraries that a library needs in turn.
# shellcheck disable=SC2154 # Every wrapper starts by setting $here.

prefixes=${WHEELSMITH_DEPENDENCY_PREFIXES:+$WHEELSMITH_DEPENDENCY_PREFIXES:} names_a_library='' does_not_link='' is_verbose='' may_be_a_probe=''
for argument do
  case $argument in
    -v) is_verbose=yes ;;
    *CompilerABI*) may_be_a_probe=yes ;;
    -E) may_be_a_probe=yes does_not_link=yes ;;
    -l* | -Wl,-l* | -Wl,*,-l* | *.so | *.so.[0-9]* | @*) names_a_library=yes ;;
    -c | -S | -print-* | --print-*) does_not_link=yes ;;
  esac
done
# CMake and Meson learn the compiler's own folders in this way, and would never put one of those first.
[ -z "$is_verbose" ] || [ -z "$may_be_a_probe" ] || prefixes=''
[ -z "$does_not_link" ] || names_a_library=''
[ -z "$names_a_library" ] || set -- "$@" -Xlinker "-rpath-link=$here/openmp/lib"
while [ -n "$prefixes" ]; do
  prefix=${prefixes%%:*} prefixes=${prefixes#*:}
  [ ! -d "$prefix/include" ] || set -- "$@" -idirafter "$prefix/include"
  for folder in "$prefix/lib" "$prefix/lib64"; do
    [ -z "$names_a_library" ] || [ ! -d "$folder" ] || set -- "$@" -Xlinker "--library-path=$folder" -Xlinker "-rpath-link=$folder"
  done
done
