# Holds the lock $folder/$name.lock, in the name of $holder, until a line arrives or the connection ends.
folder=${BENCHHOUSE_LOCK_DIR:-$folder}
[ -d "$folder" ] || { mkdir -p "$folder" && chmod 1777 "$folder"; }
[ -e "$folder/$name.lock" ] || (umask 000 && : >>"$folder/$name.lock")
exec 3<&0
# NFS grants an exclusive lock only on a file that is open for writing.
if [ -w "$folder/$name.lock" ] && (: <>"$folder/$name.lock") 2>/dev/null; then
    exec <>"$folder/$name.lock"
else
    exec <"$folder/$name.lock"
fi
{
    # The lock is on standard input, since Android's shell passes no other descriptor on. macOS has no flock.
    if command -v flock >/dev/null; then flock -x -n 0; else perl -e 'flock(STDIN, 6) or exit 1'; fi
    case $? in
        0) ;;
        1) echo "benchhouse-lock taken" && exit ;;
        *) echo "it has neither flock nor perl" && exit ;;
    esac
    printf '%s\n' "$holder" >"$folder/$name.$$.holder"
    echo "benchhouse-lock held"
    read -r line <&3
    rm -f "$folder/$name.$$.holder"
}
