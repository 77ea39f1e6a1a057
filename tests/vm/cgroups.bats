#!/usr/bin/env bats
# Limits that hold for the whole tree. Only the guest has a cgroup to try them in.
# shellcheck disable=SC2016
load ../e2e/common

OURS=/sys/fs/cgroup/tester/shell
# Each of its processes holds 40 MiB, until all of them have got theirs or been killed.
HOG='for n in $(seq "$0"); do { dd if=/dev/zero bs=40M count=1 2>/dev/null || touch killed; } | {
    head -c 1 >/dev/null; echo >>"ready$0"; until test "$(wc -l <"ready$0")" = "$0"; do sleep 0.2; done; } & done; wait'

left_as_it_was() {
    same "$(find "$OURS" -mindepth 1 -type d)$(<"$OURS/cgroup.subtree_control")" ''
}

@test "--memory holds for the sum of all processes, and a kill is named" {
    run -0 box --memory 100M -- sh -c "trap '' PIPE; $HOG" 1
    same "$output" ''
    logged '.limits == {scope: "cgroup", memory: 104857600}'
    run -0 box --memory 100M -- sh -c "$HOG" 5
    said 'killed by the --memory limit'
    logged '.event == "limit" and .limit == "memory"'
    run -137 box --memory 32M -- tail /dev/zero
    left_as_it_was
}

@test "files in /tmp count as memory too" {
    box --memory 64M -- sh -c 'head -c 16M /dev/zero >/tmp/file'
    run -137 box --memory 64M -- sh -c 'exec head -c 256M /dev/zero >/tmp/file'
    said 'the --memory limit'
}

@test "--pids holds a fork storm at exactly that many" {
    storm='import os, time
made = 1
try:
    while made < 50:
        os.fork() or (time.sleep(600), os._exit(0))
        made += 1
finally:
    print(made)'
    same "$(box -- python3 -c "$storm")" 50
    run -1 box --pids 20 -- python3 -uc "$storm"
    same "${lines[0]}" 20
    said 'refused by the --pids limit'
    left_as_it_was
}

@test "--cpu throttles busy loops together, and they cannot lift that" {
    start_box --cpu 20%
    cgroup=$(echo "$OURS"/sbx-net-run-*)
    same "$(<"$cgroup/cpu.max")" '20000 100000'
    run -1 inside "echo max >$cgroup/cpu.max"
    run -1 inside "echo 0 >${OURS%/*}/cgroup.procs"
    inside 'for n in 1 2; do timeout 3 sh -c "while :; do :; done" & done; wait'
    (($(awk '$1 == "nr_throttled" { print $2 }' "$cgroup/cpu.stat") > 0))
    stop_box
}

@test "runs side by side keep their own limits, and the next run clears up after a killed one" {
    start_box --memory 64M
    box --pids 5 -- true
    same "$(cat "$OURS"/sbx-net-run-*/memory.max)" 67108864
    kill -KILL "$BOX"
    wait "$BOX" || true
    eventually nothing_left
    box --pids 5 -- true
    left_as_it_was
}

@test "limits hold with no sandbox too" {
    run -137 box --enforcement off --memory 32M -- tail /dev/zero
    said 'the --memory limit'
}

@test "in a systemd user session, a transient scope is used" {
    export XDG_RUNTIME_DIR=$HOME/run
    mkdir -m 700 "$XDG_RUNTIME_DIR" "${OURS%/*}/manager"
    serve sh -c 'echo $$ >"$0/cgroup.procs"; exec /lib/systemd/systemd --user --unit=dbus.service' "${OURS%/*}/manager"
    eventually busctl --user status org.freedesktop.systemd1 >/dev/null
    # As in a terminal of the session, we start in a scope that others share.
    run -0 systemd-run --user --scope --quiet sh -c 'sbx-net run --memory 32M --cpu 50% -- \
        sh -c "cat /sys/fs/cgroup/tester/manager/*/sbx-net-*.scope/sbx-net-run-*/cpu.max; tail /dev/zero"; echo $?'
    said '50000 100000'
    said 'the --memory limit'
    same "${lines[-1]}" 137
}
