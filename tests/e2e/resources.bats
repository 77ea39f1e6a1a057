#!/usr/bin/env bats
# Limits where there is no cgroup. tests/vm/cgroups.bats has those with one.
load common

@test "--timeout ends the run with 124, also if the command ignores SIGTERM" {
    box --timeout 1m -- true
    # On a busy machine, the shell needs a while to set its trap.
    run -124 box --timeout 2s -- sh -c 'trap "echo asked; exit 0" TERM; sleep 60 & wait'
    said asked
    said 'ended by the --timeout limit'
    same "$(records '.event == "limit" or .event == "exit"' '.limit // .status' | xargs)" 'timeout 124'
    run -124 box --quiet --timeout 2s -- sh -c 'trap "" TERM; sleep 60'
    same "$output" ''
    nothing_left
    run -124 box --enforcement off --timeout 200ms -- sleep 60
}

@test "--cpu-seconds kills a busy loop, even one that ignores the warning" {
    box --cpu-seconds 1 -- sleep 1.2 # time that passes without computing does not count
    run -152 box --cpu-seconds 1 -- sh -c 'while :; do :; done'
    said 'killed by the --cpu-seconds limit'
    run -137 box --cpu-seconds 1 -- sh -c 'trap "" XCPU; ulimit -t unlimited; while :; do :; done'
    logged '.limit == "cpu-seconds"'
}

@test "--memory falls back to an rlimit that Node can live with, and says so even with --quiet" {
    run -0 box --quiet --memory 1G -- node -e 'Buffer.alloc(1e8, 1)'
    said 'holds per process'
    logged '.limits.scope == "process"'
    same "$(box --memory '1.5 GB' -- sh -c 'ulimit -d')" 1572864
    box --memory 200M -- python3 -c 'bytearray(100 << 20)'
    run -1 box --memory 200M -- python3 -c 'bytearray(300 << 20)'
    said MemoryError
}

@test "--pids falls back to an rlimit that counts only the sandbox" {
    for _ in 1 2 3 4 5 6; do serve sleep 60; done
    ((EUID != 0))
    box --pids 4 -- sh -c 'sleep 9 & sleep 9 & sleep 9 &'
    run -2 box --pids 4 -- sh -c 'sleep 9 & sleep 9 & sleep 9 & sleep 9 &'
    said 'RLIMIT_NPROC'
}

@test "a limit that nothing can hold, or a bad one, stops the run" {
    run -125 box --cpu 50% -- true
    said 'needs cgroup v2'
    run -125 unshare -Ur sbx-net run --pids 5 -- true
    for bad in --cpu=2 --cpu=0% --pids=0 --memory=2 --memory=2X --timeout=0 --cpu-seconds=-1; do
        run -125 box "$bad" -- true
        said "${bad%=*} '${bad#*=}'"
    done
}
