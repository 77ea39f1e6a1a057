#!/usr/bin/env bats
# The real PostgreSQL, started twice on one data folder. Every committed row has to survive.
load ../e2e/common

PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -1)
# Each server has its socket in its own /tmp, so only the pid file can stop a second one.
START='pg_ctl start -s -D db -l server.log -o "-k /tmp -h \"\" -p 5544"'
SQL='psql -h /tmp -p 5544 -qAt postgres -c'

start() {
    eval "$START" 3>&- 7>&- || return
    SERVER=$(head -1 db/postmaster.pid)
}

stop() { pg_ctl stop -s -D db; }
insert() { echo "$SQL 'insert into t values ($1)'"; }
rows() { $SQL 'select string_agg(n::text, $$ $$ order by n) from t'; }

new_database() {
    initdb --no-sync -A trust -D db >/dev/null
    echo 'create table t (n int)' | postgres --single -D db postgres >/dev/null
}

crash() {
    local processes
    mapfile -t processes < <(pgrep -P "$SERVER")
    kill -KILL "$SERVER" "${processes[@]}"
}

teardown() {
    kill -QUIT "${SERVER-}" 2>/dev/null || true
    kill "${BOX-}" 2>/dev/null || true
    rm -f /tmp/.s.PGSQL.5544*
}

# Commits row 1 outside, tries to commit row 2 in a second server, and commits row 3 outside.
start_twice() { # COMMAND that runs a script
    eval "$(insert 1)"
    run "$@" "$START && $(insert 2) && pg_ctl stop -s -D db"
    eval "$(insert 3)"
}

@test "postgres: without the protection, a second server starts and a committed row is lost" {
    new_database
    start
    start_twice box --write db/postmaster.pid -- sh -c
    same "$status" 0
    kill -INT "$SERVER"
    eventually exits 1 pgrep -r D,R,S -x postgres
    start
    run -0 rows
    [[ $output == '1 2' || $output == '1 3' ]]
}

@test "postgres: a second server starts neither outside nor inside" {
    new_database
    start
    fails start
    start_twice box -- sh -c
    same "$status" 1
    said 'PostgreSQL is running outside the sandbox'
    run -1 box -- postgres -D db -k /tmp
    run -1 box -- pg_ctl stop -D db
    stop
    start
    same "$(rows)" '1 3'
}

@test "postgres: a server that starts after the run is covered, and its stale file is not" {
    new_database
    start_box
    start
    eventually inside 'test ! -r db/postmaster.pid'
    start_twice inside
    same "$status" 1
    crash
    eventually inside 'test -r db/postmaster.pid'
    inside "$START && $(insert 4) && pg_ctl stop -s -D db"
    stop_box
    rm /tmp/.s.PGSQL.5544*
    start
    same "$(rows)" '1 3 4'
}

@test "postgres: a server in another run is covered" {
    new_database
    start_box
    inside "$START && $(insert 1)"
    run -1 box -- sh -c "$START && $(insert 2)"
    inside "$(insert 3) && pg_ctl stop -s -D db"
    stop_box
    start
    same "$(rows)" '1 3'
}

@test "postgres: if the host starts a second server, the one inside is killed" {
    new_database
    start_box
    # The host takes the file for stale only if none of the user's processes there has that pid.
    inside "$START && $(insert 1)"
    sed -i "1s/.*/$(($(</proc/sys/kernel/pid_max) - 1))/" db/postmaster.pid
    start
    eventually grep -q 'the one inside was killed' ~/notices
    run -2 inside "$(insert 2)"
    eval "$(insert 3)"
    stop_box
    stop
    start
    same "$(rows)" '1 3'
}
