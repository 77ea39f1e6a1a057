#!/usr/bin/env bats
# Limits in a container, with cgroups.
load ../e2e/common
load ../podman/image
load session

@test "Podman's limits are used where it applies them, and stop the run where it would not" {
    run -125 box "${IN[@]}" --memory 64M -- true
    start_session
    sed -i 's/"cgroupfs"/"systemd"/' "$CONTAINERS_CONF"
    export DBUS_SESSION_BUS_ADDRESS=unix:path=$XDG_RUNTIME_DIR/bus
    run -137 box "${IN[@]}" --memory 64M --cpu 90% --pids 30 -- sh -c 'cat /sys/fs/cgroup/pids.max; exec dd if=/dev/zero of=/dev/null bs=200M count=1'
    said 'the --memory limit'
    said 30
}
