#!/usr/bin/env bats
# The refusals of --backend docker that need no daemon. tests/docker has the tests with real ones.
# shellcheck disable=SC2016
load common

IN=(--backend docker --image any)

# A client that answers `context inspect` with ~/endpoint and `info` with ~/info, and fails otherwise.
fake_client() {
    write ~/bin/docker '#!/bin/sh' 'echo "$*" >>~/calls' \
        'case $* in context*) cat ~/endpoint ;; *" info "*) cat ~/info ;; *) exit 1 ;; esac'
    chmod +x ~/bin/docker
    PATH=~/bin:$PATH
    write ~/endpoint "unix://$HOME/daemon/socket"
    write ~/info "20.10.24|$(uname -r)|[name=seccomp]|Debian"
}

listen_at() {
    mkdir -p "${1%/*}"
    serve python3 -c 'import socket, sys, time; s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); s.listen(99); open(sys.argv[1] + ".up", "w"); time.sleep(600)' "$1"
    eventually test -e "$1.up"
}

refused() { # TEXT OPTION...
    run -125 box "${IN[@]}" "${@:2}" -- touch ran
    said "$1"
    [[ ! -e ran ]]
}

# With this client, a run that accepts the daemon gets as far as the image.
ACCEPTED='Docker does not have the image any'

@test "with no client, no image, no daemon or no permission, the command does not run" {
    run -125 env PATH=/mnt/bin sbx-net run "${IN[@]}" -- /bin/touch ran
    said 'there is no docker on your PATH'
    fake_client
    run -125 box --backend docker -- touch ran
    said 'needs the name of an image'
    refused "no Docker daemon answers at $HOME/daemon/socket: No such file"
    listen_at ~/daemon/socket
    refused "$ACCEPTED"
    chmod 0 ~/daemon/socket
    refused 'you may not use the Docker daemon'
    chmod 600 ~/daemon/socket
    kill "${STARTED[-1]}"
    wait "${STARTED[-1]}" || true
    refused 'Connection refused'
}

@test "a remote daemon is refused, by DOCKER_HOST or by a context, and is not contacted" {
    fake_client
    DOCKER_HOST=ssh://me:hush@good.test refused 'names the remote daemon ssh://good.test'
    [[ ! -e ~/calls ]]
    listen_at ~/daemon/socket
    write ~/endpoint tcp://good.test:2376
    refused 'names the remote daemon tcp://good.test:2376'
    same "$(cut -d' ' -f1 ~/calls)" context
    DOCKER_HOST=unix://$HOME/daemon/socket refused "$ACCEPTED"
    rm ~/endpoint
    refused 'use --backend podman'
}

@test "a daemon in a virtual machine, an old one and one with SELinux are refused, and doctor says so" {
    fake_client
    listen_at ~/daemon/socket
    run -1 sbx-net doctor "${IN[@]}"
    said "ok      docker      Docker 20.10.24 at $HOME/daemon/socket, rootful"
    while IFS=';' read -r info message; do
        write ~/info "$info"
        refused "$message" </dev/null
    done <<ROWS
28.1.1|$(uname -r)|[]|Docker Desktop;runs its containers in a virtual machine
28.1.1|5.0.0-other|[]|Ubuntu;on another machine (Ubuntu, Linux 5.0.0-other)
19.03.15|$(uname -r)|[]|Debian;20.10 is the oldest
nonsense;is not a Docker daemon
27.3.1|$(uname -r)|[name=selinux]|Fedora;SELinux
ROWS
    run -1 sbx-net doctor "${IN[@]}"
    said 'failed  docker      --backend docker: the Docker daemon confines containers with SELinux'
    said 'untried run'
}

@test "--pids without cgroups is refused, and so is a client that a run could have written" {
    fake_client
    listen_at ~/daemon/socket
    refused 'this needs cgroup v2' --pids 50
    refused "$ACCEPTED" --memory 1G
    run -125 env PATH="$HOME/bin:/mnt/bin" sbx-net run "${IN[@]}" --write ~/bin -- /bin/true
    said 'there is no docker on your PATH'
}
