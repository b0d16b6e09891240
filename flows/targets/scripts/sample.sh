# Runs $command under $profiler, and prints only the profile. What the command prints is shown if it fails.
command -v "$profiler" >/dev/null || { echo "$profiler is not installed. $how_to_install"; exit 127; }
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
trap 'exit 143' HUP INT TERM
# py-spy does not pass on an exit code.
printf '(%s\n) >"$1/output" 2>&1\necho $? >"$1/code"\n' "$command" >"$scratch/command"
if [ "$profiler" = perf ]; then
    # Each sample holds a copy of the stack, and these compress well.
    compress=$(perf version --build-options 2>/dev/null | grep 'zstd: \[ on' >/dev/null && echo -z)
    # The clock works in virtual machines too, and DWARF unwinds code that has no frame pointers.
    perf record --quiet --no-buildid-cache --no-buildid -e cpu-clock -F "$rate" --call-graph dwarf,16384 $compress \
        -o "$scratch/samples" -- sh "$scratch/command" "$scratch"
else
    py-spy record --subprocesses --rate "$rate" --format raw -o "$scratch/samples" -- sh "$scratch/command" "$scratch"
fi >"$scratch/messages" 2>&1
if [ ! -s "$scratch/code" ] || [ ! -s "$scratch/samples" ]; then
    head -n 5 "$scratch/messages"
    echo "$profiler could not record. $how_to_permit"
    exit 1
fi
code=$(cat "$scratch/code")
if [ "$code" != 0 ]; then
    tail -n 50 "$scratch/output"
    exit "$code"
fi
if [ "$profiler" = perf ]; then
    # Looking up inlined functions takes minutes.
    perf script --no-inline -i "$scratch/samples" 2>"$scratch/messages" || { cat "$scratch/messages"; exit 1; }
else
    cat "$scratch/samples"
fi
