# shellcheck shell=sh
# The last lines of a wrapper before it calls ccache. With a salt from the recorder, they turn the direct mode on; see
# compile/direct_mode.hpp. A macro is in that mode's key, and not in the object's.
# shellcheck disable=SC2154 # cached_compile.sh comes before this file.

if [ -n "${WHEELSMITH_SALT-}" ] && [ "$is_compile" = yes ]; then
  set -- "-DWHEELSMITH_SALT=$WHEELSMITH_SALT" "$@"
  # These name the cache, and ccache would hash them as they are.
  export WHEELSMITH_C_INCLUDE_PATH="${C_INCLUDE_PATH-}" WHEELSMITH_CPLUS_INCLUDE_PATH="${CPLUS_INCLUDE_PATH-}"
  unset CCACHE_NODIRECT C_INCLUDE_PATH CPLUS_INCLUDE_PATH
else
  unset WHEELSMITH_SALT
fi

# ccache expands variables in this setting, and the options in it may have a $ORIGIN.
case ${CCACHE_COMPILERCHECK-} in
  *\$*) CCACHE_COMPILERCHECK=string:$(printf %s "$CCACHE_COMPILERCHECK" | sha256sum) ;;
esac
