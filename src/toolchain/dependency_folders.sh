# shellcheck shell=sh
# Part of every C, C++ and HIP compiler's wrapper. It adds the folders of the recipe's dependencies after all others,
# for the builds that do not ask CMake or pkg-config where they are.

prefixes=${WHEELSMITH_DEPENDENCY_PREFIXES:+$WHEELSMITH_DEPENDENCY_PREFIXES:} names_a_library=''
for argument do
  case $argument in
    # CMake and Meson learn the compiler's own folders in this way, and would never put one of those first.
    -v) prefixes='' ;;
    -l*) names_a_library=yes ;;
  esac
done
while [ -n "$prefixes" ]; do
  prefix=${prefixes%%:*} prefixes=${prefixes#*:}
  [ ! -d "$prefix/include" ] || set -- "$@" -idirafter "$prefix/include"
  for folder in "$prefix/lib" "$prefix/lib64"; do
    [ -z "$names_a_library" ] || [ ! -d "$folder" ] || set -- "$@" -Xlinker "--library-path=$folder"
  done
done
