#!/usr/bin/env bats
# A full disk gives the right error, and leaves no part of a file behind.
# shellcheck disable=SC2016
load common

# Runs a script in which the folder is on a file system of 64 KiB.
on_small_disk() {
    mkdir -p "$1"
    unshare -Urm sh -ec 'mount -t tmpfs -o size=64k tmpfs "$0"; exec bash -ec "$1"' "$1" "$2"
}

@test "a copy that does not fit keeps the one before it" {
    write "$CONFIG" '[filesystem]' 'state = ~/.agent' 'copy = ~/.agent/settings'
    write ~/.agent/settings old
    run -0 on_small_disk ~/.local/state/sbx-net/profiles '
        sbx-net run -- true
        until [[ ~/.agent/settings -nt $(find ~/.local -name settings) ]]; do
            head -c 200k /dev/zero >~/.agent/settings
        done
        sbx-net run -- true || echo "status $?"
        find ~/.local/state/sbx-net/profiles -type f -printf "%f " -exec cat {} \;'
    said 'No space left on device'
    same "${lines[*]:1}" 'status 125 settings old'
}

@test "trust that cannot be recorded leaves no record" {
    write .sbx-net.ini '[network]'
    run -0 on_small_disk ~/.config/sbx-net/trusted '
        cat /dev/zero >~/.config/sbx-net/trusted/filler 2>/dev/null || true
        sbx-net trust --yes || echo "status $?"
        rm ~/.config/sbx-net/trusted/filler
        echo "left: $(ls -A ~/.config/sbx-net/trusted)."
        sbx-net trust --yes
        sbx-net run -- true'
    said 'No space left on device'
    said 'status 2'
    said 'left: .'
}

@test "the files for a container give the right error too" {
    write ~/bin/podman '#!/bin/sh' 'exit 1'
    chmod +x ~/bin/podman
    yes padding | head -c 200k | cat /etc/ssl/certs/ca-certificates.crt - >~/roots.pem
    PATH=~/bin:$PATH SSL_CERT_FILE=~/roots.pem run -0 on_small_disk ~/.local/state/sbx-net/containers '
        sbx-net run --backend podman --image none --allow "good.test methods=GET" -- true || echo "status $?"
        ls -A ~/.local/state/sbx-net/containers'
    said 'No space left on device'
    same "${lines[*]:1}" 'status 125'
}
