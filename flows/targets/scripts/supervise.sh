# Runs $command in $folder in a process group of its own, and ends the group when the connection does.
cd "$folder" || exit
exec 3<&0
if command -v setsid >/dev/null; then
    setsid sh -c "$command" </dev/null 3<&- &
else
    perl -e 'setpgrp; exec @ARGV' sh -c "$command" </dev/null 3<&- &
fi
group=$!
echo "$group" >.benchhouse-group
# The first line shows that input is forwarded at all.
{ read -r line && { read -r line || kill -s KILL -- "-$group"; }; } <&3 >/dev/null 2>&1 &
watchdog=$!
wait "$group"
code=$?
kill "$watchdog" 2>/dev/null
kill -s KILL -- "-$group" 2>/dev/null
rm -f .benchhouse-group
exit "$code"
