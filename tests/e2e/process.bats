#!/usr/bin/env bats
# Starting, refusing to start, signals, exit codes, and what is left afterwards.
load common

@test "the exit status is the command's, or says why there is none" {
    run -7 box -- sh -c 'exit 7'
    run -143 box -- sh -c 'kill -TERM $$'
    run -127 box -- no-such-command
    touch plain
    run -126 box -- ./plain
    run -125 box --no-such-option -- true
    run -125 box
    run -2 sbx-net no-such-command
}

@test "options after the command belong to the command" {
    same "$(sbx-net run echo --quiet -- x)" '--quiet -- x'
}

@test "a signal to sbx-net reaches the command" {
    for signal in TERM HUP USR1; do
        sbx-net run -- sh -c "trap 'exit 9' $signal; touch $signal; sleep 60 & wait" 3>&- &
        eventually test -e "$signal"
        kill "-$signal" $!
        wait $! || status=$?
        same "$status" 9
    done
}

@test "a closed pipe ends the command quietly" {
    run -0 bash -c 'sbx-net run -- yes | head -n 1; echo "${PIPESTATUS[0]}"'
    same "$output" $'y\n141'
}

@test "nothing is left when the command ends, or when the supervisor is killed" {
    cp /bin/sleep lingerer
    box -- sh -c 'setsid ./lingerer 60 & until pgrep -x lingerer; do sleep 0.02; done'
    nothing_left
    mounts=$(cat /proc/self/mountinfo)
    files=$(find /tmp /run ~ -path '/tmp/bats*' -prune -o ! -name '*.jsonl' -print)
    sbx-net run -- sh -c 'touch /tmp/file; setsid ./lingerer 60 & wait' 3>&- &
    eventually pgrep -x lingerer
    kill -KILL $!
    eventually nothing_left
    sbx-net status # finishes the killed run's review
    same "$(cat /proc/self/mountinfo)" "$mounts"
    same "$(find /tmp /run ~ -path '/tmp/bats*' -prune -o ! -name '*.jsonl' -print)" "$files"
}

@test "when the proxy dies the run ends, and says so" {
    start_box
    pkill -KILL -x 'sbx-net proxy'
    wait "$BOX" || status=$?
    same "$status" 125
    same "$(cat ~/notices)" 'sbx-net: the proxy was ended by SIGKILL'
}

@test "only the safe variables and those asked for pass" {
    export TOKEN=a APP_ONE=1 APP_TWO=2 APPLE=3 CI=yes https_proxy=http://elsewhere.test
    run -0 box --env 'APP_*' --env 'SET=x y' -- sh -c \
        'echo "$TOKEN,$APP_ONE,$APP_TWO,$APPLE,$CI,$SET,$https_proxy,$SBX_NET_RUN"'
    same "$output" ",1,2,,yes,x y,http://127.0.0.1:9050,$(records '.event == "start"' .run)"
}

@test "only the standard streams are inherited" {
    run -0 sh -c 'cat <&5' 5</etc/hosts
    run -2 box -- sh -c 'cat <&5' 5</etc/hosts
}

@test "the keyring, io_uring and vsock are refused" {
    probe='import ctypes, platform
call = ctypes.CDLL(None, use_errno=True).syscall
keyctl, socket = {"x86_64": (250, 41), "aarch64": (219, 198)}[platform.machine()]
for arguments in (keyctl, -1), (425, 0, 0), (socket, 40, -1, 0):
    call(*arguments)
    print(ctypes.get_errno())'
    # The arguments are invalid, so outside the kernel itself complains, with other errors.
    same "$(box -- python3 -c "$probe" | xargs)" '38 38 97'
    same "$(python3 -c "$probe" | tail -n 1)" 22
}

@test "it refuses to start where the command could widen the next run" {
    export XDG_RUNTIME_DIR=$HOME/runtime
    mkdir ~/runtime
    ln -s ~ home-link
    for folder in ~ / ~/runtime ~/.config ~/.config/sbx-net home-link; do
        run -125 env -C "$folder" sbx-net run -- true
        said "Change to a project's folder first"
    done
    run -125 box --write ~/.config -- true
    said "sbx-net's settings"
    box -- true
}

@test "it refuses a workspace that holds the allowlist, or the target of a linked one" {
    echo good.test >list
    run -125 box --allowlist list -- true
    said 'Move that file out of the workspace'
    ln -s "$PWD/list" "$ALLOWLIST"
    run -125 box -- true
    said 'Move that file out of the workspace'
    mkdir ~/elsewhere
    box --workspace ~/elsewhere -- true
}

@test "a link that an earlier run may have planted grants nothing" {
    mkdir ~/other
    box -- ln -s ~/other build
    for option in --write --read --log; do
        run -125 box "$option" build -- true
        said 'leads out of a writable folder'
    done
    box --write ~/other -- true
}

@test "without user namespaces or Landlock the command does not run" {
    run -125 without userns sbx-net run -- touch ran
    said 'needs unprivileged user namespaces'
    run -125 without mounts sbx-net run -- touch ran
    said 'cannot mount in the new user namespace'
    run -125 without landlock sbx-net run -- touch ran
    said 'Landlock is not available'
    [[ ! -e ran ]]
    nothing_left
}

@test "Landlock ABI 1 still protects files" {
    run -0 box --max-landlock-abi 1 -- sh -c 'touch here && exits 1 touch ~/.profile'
    logged '.protections.landlock_abi == 1 and .protections.host_sockets == "known-at-start"'
}

@test "100 runs at once all finish, and leave nothing behind but their logs" {
    box -- true
    state() { cat /proc/self/mountinfo; grep -c sbx-net /proc/net/unix || true; find /tmp /run ~ -path '/tmp/bats*' -prune -o ! -name '*.jsonl' -print; }
    before=$(state)
    seq 100 | xargs -P 100 -I{} sbx-net run --allow good.test -- curl -sS http://good.test/ | uniq -c | xargs | grep -x '100 hello from good.test'
    nothing_left
    same "$(state)" "$before"
    same "$(cat "$LOGS"/* | jq -r 'select(.event == "exit") | .status' | uniq -c | xargs)" '101 0'
}
