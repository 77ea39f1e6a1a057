# shellcheck shell=bash
# An image made from this machine's curl, git and BusyBox, for the engine that ENGINE names: podman,
# rootless and with storage of its own, or docker, whose daemon must be running.
ENGINE=${ENGINE:-podman}
export XDG_RUNTIME_DIR=/mnt/servers/runtime CONTAINERS_CONF=/mnt/servers/containers.conf CONTAINERS_STORAGE_CONF=/mnt/servers/storage.conf
# shellcheck disable=SC2034
IN=(--backend "$ENGINE" --image localhost/test)

# Copies programs and their libraries into the current folder.
add_programs() {
    ldd "$@" | grep -oP '\s\K/\S+' | sort -u | xargs cp --parents -t .
    cp "$@" bin/
}

# Makes the current folder the image of this name.
import_image() {
    tar -c --owner=0 --group=0 . | HOME=/mnt/tester "$ENGINE" import -c 'ENV PATH=/bin:/image' -c 'ENV JAVA_TOOL_OPTIONS=-Dimage=yes' - "$1" >/dev/null 2>&1
}

make_image() {
    [[ ! -e /mnt/servers/image ]] || { cd /mnt/servers/image && return; }
    mkdir -p "$XDG_RUNTIME_DIR" /mnt/servers/image/{bin,etc}
    write "$CONTAINERS_CONF" '[engine]' 'runtime = "runc"' 'cgroup_manager = "cgroupfs"' 'events_logger = "none"'
    write "$CONTAINERS_STORAGE_CONF" '[storage]' 'driver = "vfs"' 'rootless_storage_path = "/mnt/servers/storage"'
    cd /mnt/servers/image || return
    add_programs /usr/bin/curl /usr/bin/git
    cp /bin/busybox bin/
    bin/busybox --list | grep -vx busybox | xargs -I{} ln -s busybox bin/{}
    echo image >etc/origin
    import_image localhost/test
}

setup_file() {
    make_image
}

no_container_left() {
    local containers
    containers=$("$ENGINE" ps -aq) || return
    [[ ! $containers && ! $(ls -A ~/.local/state/sbx-net/containers) ]]
}
