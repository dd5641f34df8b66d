#!/bin/sh
# Stands in for `node`, to load the observers after a script has set NODE_OPTIONS to its own value.

here=${0%/*}
preload=${here%/*}/preload.cjs
case ${NODE_OPTIONS-} in
  *"$preload"*) ;;
  *) export NODE_OPTIONS="--require \"$preload\" ${NODE_OPTIONS-}" ;;
esac
# A version manager's `node` searches PATH again, and must not come back here.
while [ "${PATH#*"$here:"}" != "$PATH" ]; do
  PATH=${PATH%%"$here:"*}${PATH#*"$here:"}
done
exec node "$@"
