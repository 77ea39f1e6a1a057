#!/usr/bin/env bats
# What Podman is asked to do, seen through a fake client. tests/podman has the real one.
# shellcheck disable=SC2016
load common

client() {
    write ~/bin/podman '#!/bin/sh' "$@"
    chmod +x ~/bin/podman
    PATH=~/bin:$PATH
}

@test "only the project and sbx-net's own folders get a new SELinux label" {
    git init -q
    git -c user.name=Tester -c user.email=tester@good.test commit -q --allow-empty -m First
    git worktree add -q ../linked
    mkdir ~/docs ~/out
    cd ../linked
    client '[ "$1" != create ] || printf "%s\n" "$@" >~/arguments' 'exit 1'
    run -125 sbx-net run --backend podman --image none --profile claude --read ~ --read ~/docs --write ~/out -- true
    grep -Fx -- "--volume=$HOME/docs:$HOME/docs:ro" ~/arguments
    grep -Fx -- "--volume=$HOME/out:$HOME/out:rw" ~/arguments
    same "$(sed -n 's/^--volume=\([^:]*\):.*,[zZ]$/\1/p' ~/arguments | grep -v "^$HOME/.local/state/sbx-net/" | xargs)" \
        "$HOME/linked $HOME/project/.git"
    same "$(ls -A ~/.local/state/sbx-net/containers)" ''
}

@test "doctor names the oldest Podman that works" {
    write "$CONFIG" '[run]' 'backend = podman' 'image = none'
    client '[ "$1" = --version ] && echo "podman version $(cat ~/version)"'
    write ~/version 3.0.1
    run -1 sbx-net doctor
    said 'needs Podman 3.4 or later'
    write ~/version 3.4.4
    run -1 sbx-net doctor
    said 'podman could not set up the container'
}
