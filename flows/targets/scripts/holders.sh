# Prints who holds the lock $folder/$name.lock.
for note in "${BENCHHOUSE_LOCK_DIR:-$folder}/$name".*.holder; do
    pid=${note%.holder}
    pid=${pid##*.}
    if [ -f "$note" ] && { [ -d "/proc/$pid" ] || ps -p "$pid" >/dev/null 2>&1; }; then cat "$note"; fi
done
