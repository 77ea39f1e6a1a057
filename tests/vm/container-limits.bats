#!/usr/bin/env bats
# Limits in a container, with cgroups.
# shellcheck disable=SC2016
load ../e2e/common
load ../podman/image

@test "the engine's limits are used where it applies them, and stop the run where it would not" {
    run -137 box "${IN[@]}" --memory 64M --cpu 90% --pids 30 -- sh -c 'cat /sys/fs/cgroup/pids.max; exec dd if=/dev/zero of=/dev/null bs=200M count=1'
    said 'the --memory limit'
    said 30
    fails box "${IN[@]}" --pids 30 -- sh -c 'for n in $(seq 40); do sleep 600 & done'
    said 'the --pids limit'
    write ~/bin/"$ENGINE" '#!/bin/bash' 'for word; do [[ $word == --memory* ]] || kept+=("$word"); done' "exec $(command -v "$ENGINE") \"\${kept[@]}\""
    chmod +x ~/bin/"$ENGINE"
    PATH=~/bin:$PATH run -125 box "${IN[@]}" --memory 64M -- true
    said 'did not apply'
}
