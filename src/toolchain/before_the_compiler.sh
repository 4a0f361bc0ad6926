# shellcheck shell=sh
# The first lines of every script that ccache takes for a compiler. They undo before_ccache.sh.

if [ -n "${WHEELSMITH_SALT-}" ]; then
  # The recorder only wanted to know whether the cache has the object. A compile has to wait for memory first.
  [ -z "${WHEELSMITH_ONLY_LOOKS-}" ] || exit 76
  for argument do
    shift
    [ "$argument" = "-DWHEELSMITH_SALT=$WHEELSMITH_SALT" ] || set -- "$@" "$argument"
  done
  [ -z "$WHEELSMITH_C_INCLUDE_PATH" ] || export C_INCLUDE_PATH="$WHEELSMITH_C_INCLUDE_PATH"
  [ -z "$WHEELSMITH_CPLUS_INCLUDE_PATH" ] || export CPLUS_INCLUDE_PATH="$WHEELSMITH_CPLUS_INCLUDE_PATH"
  unset WHEELSMITH_SALT
fi

