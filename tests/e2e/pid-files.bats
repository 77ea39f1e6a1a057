#!/usr/bin/env bats
# passes: abi-2
# The pid files of servers outside the sandbox. tests/tools/postgres.bats has the real PostgreSQL.
load common

START='python3 /mnt/tests/e2e/pid_server.py postgres db postmaster.pid'

start_outside() { # [PROGRAM FOLDER PID-FILE]
    (($#)) || set -- postgres db postmaster.pid
    mkdir -p "$(dirname "$2/$3")"
    python3 /mnt/tests/e2e/pid_server.py "$@" 3>&- 7>&-
    SERVER=$(<"$2/$3")
    STARTED+=("$SERVER")
}

starts() { wc -l <db/starts; }

@test "no second server starts on the data of one that runs on the host" {
    start_outside
    run -1 sh -c "$START"
    said 'already running'
    run -1 box -- sh -c "$START"
    said "PostgreSQL is running outside the sandbox (pid $SERVER), so $PWD/db/postmaster.pid is hidden"
    same "$(records '.event == "pid_file"' '.path, .outcome')" "$PWD/db/postmaster.pid hidden"
    run -1 box --quiet -- rm -f db/postmaster.pid
    [[ $output != *PostgreSQL* ]]
    same "$(starts) $(<db/postmaster.pid)" "1 $SERVER"
    run sbx-net explain --path db/postmaster.pid
    said hidden
    said "PostgreSQL is running outside the sandbox (pid $SERVER)"
    run -0 box --write db/postmaster.pid -- cat db/postmaster.pid
    same "$output" "$SERVER"
}

@test "a stale pid file lets the server start, also if another program now has that pid" {
    mkdir db
    serve env -C db sleep 90
    echo $! >db/postmaster.pid
    run -0 box -- sh -c "$START"
    same "$output$(starts)" 1
}

@test "a server that starts during the run is covered until it stops or is killed" {
    start_box
    for signal in TERM KILL; do
        start_outside
        eventually inside 'test ! -r db/postmaster.pid'
        run -1 inside "$START"
        same "$(<db/postmaster.pid)" "$SERVER"
        kill -$signal "$SERVER"
        eventually inside 'test -r db/postmaster.pid || test ! -e db/postmaster.pid'
    done
    inside "$START"
    same "$(starts)" 3
    stop_box
}

@test "a server in another run is covered, and that run keeps its own pid file" {
    mkdir db
    start_box
    inside "$START"
    run -1 box -- sh -c "$START"
    said 'PostgreSQL is running outside the sandbox'
    same "$(starts)" 1
    inside 'kill $(cat db/postmaster.pid)'
    eventually test ! -e db/postmaster.pid
    stop_box
    box -- sh -c "$START"
    same "$(starts)" 2
}

@test "the pid files of Rails, Celery beat and twistd are covered" {
    start_outside ruby . tmp/pids/server.pid
    start_outside celery . celerybeat.pid
    start_outside twistd . twistd.pid
    start_outside other . other.pid
    run -0 box --quiet -- find . -name '*.pid' -readable
    same "$output" ./other.pid
}

@test "if the host takes over from a server inside, that one is killed" {
    mkdir db
    start_box
    inside "$START"
    inside 'pgrep -x postgres'
    rm db/postmaster.pid
    start_outside
    eventually logged '.event == "pid_file" and .outcome == "killed"'
    eventually inside 'exits 1 pgrep -x postgres'
    grep -q 'the one inside was killed' ~/notices
    kill -0 "$SERVER"
    stop_box
}
