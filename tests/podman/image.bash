# shellcheck shell=bash
# Rootless Podman with storage of its own, and an image made from this machine's curl and BusyBox.
export XDG_RUNTIME_DIR=/mnt/servers/runtime CONTAINERS_CONF=/mnt/servers/containers.conf CONTAINERS_STORAGE_CONF=/mnt/servers/storage.conf
# shellcheck disable=SC2034
IN=(--backend podman --image localhost/test)

setup_file() {
    mkdir -p "$XDG_RUNTIME_DIR" /mnt/servers/image/{bin,etc}
    write "$CONTAINERS_CONF" '[engine]' 'runtime = "runc"' 'cgroup_manager = "cgroupfs"' 'events_logger = "none"'
    write "$CONTAINERS_STORAGE_CONF" '[storage]' 'driver = "vfs"' 'rootless_storage_path = "/mnt/servers/storage"'
    cd /mnt/servers/image || return
    ldd /usr/bin/curl | grep -o '/[^ ]*' | xargs cp --parents -t .
    cp /usr/bin/curl /bin/busybox bin/
    bin/busybox --list | grep -vx busybox | xargs -I{} ln -s busybox bin/{}
    echo image >etc/origin
    tar -c . | HOME=/mnt/tester podman import -q - localhost/test
}
