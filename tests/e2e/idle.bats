#!/usr/bin/env bats
# An idle run stops polling, and still notices every change.
load common

wake_ups() {
    local pid
    for pid in "$1" $(pgrep -P "$1"); do grep ^voluntary_ctxt "/proc/$pid/status"; done
}

# A run that still polls anything wakes within this time.
outlast_slowest_poll() { sleep 1.1; }

sleeps() {
    local before
    before=$(wake_ups "$BOX")
    outlast_slowest_poll
    [[ $(wake_ups "$BOX") == "$before" ]]
}

await_sleep() {
    for _ in $(seq 20); do
        if sleeps; then return 0; fi
    done
    echo 'The run never went to sleep.' >&2
    return 1
}

# Starts a run elsewhere, which looks for servers on behalf of the next one.
start_leader() {
    mkdir ~/elsewhere
    serve env -C ~/elsewhere sbx-net run -- sleep 90
    LEADER=${STARTED[-1]}
    eventually grep -q sbx-net-scan /proc/net/unix
}

start_server() {
    python3 /mnt/tests/e2e/pid_server.py postgres db postmaster.pid 3>&- 7>&-
    STARTED+=("$(<db/postmaster.pid)")
}

has_mount() { grep -q " $PWD/$1 " "/proc/$COMMAND/mountinfo"; }

start_idle_box() {
    start_box "$@"
    COMMAND=$(pgrep -P "$(pgrep -d, -P "$BOX")" -x bash)
    await_sleep
}

# Looking from inside would wake init, so these tests look from outside.
@test "a run that never wakes still follows rules, hidden files, hooks, worktrees and servers" {
    git init -q
    git -c user.name=a -c user.email=a@good.test commit -q --allow-empty -m first
    git worktree add -q --detach ~/tree
    mkdir -p db deep/er ~/dotfiles/inner ~/links/inner .git/hooks/lib
    write deep/er/key old
    echo good.test >~/dotfiles/inner/rules
    ln -sf ~/dotfiles/inner/rules "$ALLOWLIST"
    start_leader
    start_idle_box --hide deep/er/key

    mv deep/er/key deep/er/aside
    write deep/er/key new
    eventually has_mount deep/er/key
    write .git/hooks/lib/helper fresh
    eventually grep -q fresh "/proc/$COMMAND/root/$PWD/.git/hooks/lib/helper"
    ln ~/dotfiles/inner/rules ~/links/inner/rules
    echo '!good.test' >>~/links/inner/rules
    rm ~/links/inner/rules
    eventually logged '.event == "reload"'
    git worktree remove ~/tree
    git worktree add -q --detach ~/tree
    eventually has_mount .git/worktrees/tree
    start_server
    WAIT_SECONDS=2 eventually has_mount db/postmaster.pid
    stop_box
}

@test "a sleeping run notices a new allowlist, and a server while the run that looked for them is stopped" {
    mkdir db
    rm -f "$ALLOWLIST"
    start_leader
    start_idle_box
    echo good.test >"$ALLOWLIST"
    eventually logged '.event == "reload" and .outcome == "applied"'
    kill -STOP "$LEADER"
    start_server
    run eventually has_mount db/postmaster.pid
    kill -CONT "$LEADER"
    same "$status" 0
    stop_box
}
