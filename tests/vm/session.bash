# shellcheck shell=bash

# Starts systemd's user manager and its bus, in the delegated cgroup.
start_session() {
    export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$HOME/run}
    mkdir -p "$XDG_RUNTIME_DIR" /sys/fs/cgroup/tester/manager
    # shellcheck disable=SC2016
    serve sh -c 'echo $$ >/sys/fs/cgroup/tester/manager/cgroup.procs; exec /lib/systemd/systemd --user --unit=dbus.service'
    eventually busctl --user status org.freedesktop.systemd1 >/dev/null
}
