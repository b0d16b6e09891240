# Times $command, $samples times after $warmup. Phones have no Python, so there `date` does it, less exactly.
# macOS takes these variables out of the environment whenever it starts sh.
if loader=$(export -p | grep '^export DYLD_'); then command="$loader
$command"; fi
if command -v "$python" >/dev/null; then
    exec "$python" -I -S -c "$stopwatch" "$name" "$warmup" "$samples" "$command"
fi
index=$((-warmup))
while [ "$index" -lt "$samples" ]; do
    started=$(date +%s%N)
    sh -c "$command" || exit
    ended=$(date +%s%N)
    # Android's shell counts in 32 bits, so the reader subtracts.
    if [ "$index" -ge 0 ]; then
        printf 'benchhouse-wall-time {"benchmark": %s, "from_ns": %s, "to_ns": %s}\n' "$json_name" "$started" "$ended"
    fi
    index=$((index + 1))
done
