# Prints key=value lines about what the machine is. What it cannot tell is empty.
exec 2>/dev/null
if android=$(getprop ro.build.version.release) && [ -n "$android" ]; then
    echo "os=Android $android"
    echo "cpu=$(getprop ro.soc.model)"
    echo "hostname=$(getprop ro.product.model)"
else
    echo "os=$(uname -sr)"
    echo "cpu=$(sed -n '/^model name/{s/.*: //p;q;}' /proc/cpuinfo | grep . || sysctl -n machdep.cpu.brand_string ||
        lscpu | sed -n 's/^Model name: *//p' | head -n 1)"
    echo "hostname=$(uname -n)"
fi
echo "arch=$(uname -m)"
echo "cores=$(getconf _NPROCESSORS_ONLN || nproc)"
