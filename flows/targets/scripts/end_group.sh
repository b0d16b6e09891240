# Ends what supervise.sh started in $folder.
[ -f "$folder/.benchhouse-group" ] && kill -s KILL -- "-$(cat "$folder/.benchhouse-group")"
