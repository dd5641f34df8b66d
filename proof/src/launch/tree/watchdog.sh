# See watchdog.rs. The target is a process, or with a minus sign a group.
mark=$1 tenths=$2 script=
read -r target
while IFS= read -r line; do script="$script$line
"; done

marked() { grep -lsF "$mark=" /proc/[0-9]*/environ | cut -d/ -f3; }
group_of() { sed 's/.*) . [0-9]* \([0-9]*\) .*/\1/' "/proc/$1/stat"; }
target_runs() {
    kill -s 0 -- "$target" || return
    # Zombies take signals too, and in a container nothing may reap them.
    [ ! -e /proc/self/stat ] ||
        grep -qsE "^$target \(.*\) [^Z]|\) [^Z] [0-9]+ ${target#-} " /proc/[0-9]*/stat
}

for pid in $(marked); do
    [ "$pid" = "$target" ] || [ "-$(group_of "$pid")" = "$target" ] || kill -s TERM "$pid"
done
kill -s TERM -- "$target"
while [ $((tenths -= 1)) -ge 0 ]; do
    # Once it is gone, another process may get its ID.
    target_runs || target=
    [ -n "$target$(marked)" ] || break
    sleep 0.1
done
for pid in $target $(marked); do kill -s KILL -- "$pid"; done
eval "$script"
