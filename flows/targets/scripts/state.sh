# Prints key=value lines about what may change from one run to the next. What it cannot tell is empty.
exec 2>/dev/null
read -r governor </sys/devices/system/cpu/cpu0/cpufreq/scaling_governor || governor=
read -r load rest </proc/loadavg || load=$(sysctl -n vm.loadavg | cut -d ' ' -f 2)
read -r millidegrees </sys/class/thermal/thermal_zone0/temp || millidegrees=
printf '%s\n' "governor=$governor" "load=$load" "millidegrees=$millidegrees"
