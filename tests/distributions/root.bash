# shellcheck shell=bash
# Makes Debian root file systems for the tests, and runs commands in them. All of this needs root.

# Prints the Debian mirror that this machine uses.
debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' | grep -v security | sed -n 1p
}

# Usage: make_root FOLDER RELEASE. Replaces FOLDER with a minimal system that starts no services.
make_root() {
    tests/install-packages debootstrap
    rm -rf "$1"
    mkdir -p "$1"
    unshare --mount debootstrap --variant=minbase "$2" "$1" "$(debian_mirror)" >/dev/null
    cp -r /etc/apt/apt.conf.d "$1/etc/apt/"
    echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/tests"
    printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$1/usr/sbin/policy-rc.d"
}

# Usage: in_root FOLDER COMMAND... The command starts in /root, with a clean environment.
# User namespaces cannot be made inside a chroot, so this uses pivot_root.
in_root() {
    # shellcheck disable=SC2016
    env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
        ${http_proxy:+"http_proxy=$http_proxy"} \
        unshare --mount --pid --fork --kill-child bash -ec 'mount --bind "$0" "$0"; cd "$0"
            mount -t proc proc proc; mount --rbind /sys sys; mount --rbind /dev dev
            pivot_root . mnt; hash -r; umount -l /mnt; cd /root; "$@"' "$(realpath "$1")" "${@:2}"
}

# Usage: install_in_root FOLDER PACKAGE...
install_in_root() {
    in_root "$1" apt-get update -qq
    in_root "$1" apt-get install -y -qq --no-install-recommends "${@:2}" >/dev/null
}
