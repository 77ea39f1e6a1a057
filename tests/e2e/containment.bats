#!/usr/bin/env bats
# Ways around the sandbox. Each is first shown to work outside, so that a hole would be noticed.
# passes: abi-2 abi-4 abi-6 exec exec-abi-2
load common

# Takes a shell command that must succeed outside, and fail inside under any further options.
contained() {
    sh -c "$1" || { echo "The control failed: $1" >&2; return 1; }
    if box --quiet "${@:2}" -- sh -c "$1 || exit 77"; then status=0; else status=$?; fi
    same "$status: $1" "77: $1"
}

@test "no route leads past the proxy, and none can be made" {
    contained "ip -o link | grep -v ': lo:'"
    contained 'python3 -c "from client import *; assert reaches(WAYS[2], \"203.0.113.10\")"' --env PYTHONPATH
    for change in 'ip route add 10.0.0.0/8 dev lo' 'ip link add name one type veth' 'mount -t tmpfs x /mnt/www'; do
        unshare -Urnm sh -c "ip link set lo up; $change"
        fails box -- sh -c "$change"
    done
}

# bats test_tags=native
@test "a nested namespace gets no link to the host" {
    # Older kernels let a namespace of the command's own put a link into the sandbox's, but none can name the host's.
    links=$(ip -o link)
    box --nested-userns -- unshare -Urn sh -c "ip link add name one type veth peer netns 1; ip link add name two type veth peer netns $$; exits 1 unshare -m true"
    same "$(ip -o link)" "$links"
}

@test "no kind of link reaches a hidden file" {
    write ~/.ssh/key secret
    write ~/.netrc secret
    write .env secret
    for path in ~/.ssh/key ~/.netrc "$PWD/.env"; do
        for make in 'ln -sf' 'ln -f' 'ln -fL' 'cp -f --remove-destination --reflink=auto'; do
            contained "$make $path copy && grep secret copy && rm copy" --hide .env
            rm -f copy
        done
    done
}

@test "a hard link does not make a read-only file writable" {
    git init -q
    write ~/.profile kept
    for path in ~/.profile .git/config; do
        contained "ln $path second && rm second"
    done
}

@test "/proc leads to no root, folder or descriptor of a process outside" {
    write ~/.ssh/key secret
    serve sh -c 'cd ~/.ssh; exec sleep 600 <key'
    eventually test -e "/proc/$!/cwd/key"
    contained "cat /proc/*/root$HOME/.ssh/key 2>/dev/null | grep secret"
    contained 'cat /proc/*/cwd/key 2>/dev/null | grep secret'
    contained 'ls -l /proc/*/fd 2>/dev/null | grep key'
    contained "cat /proc/self/root/../../..$HOME/.ssh/key /proc/self/cwd/../.ssh/key 2>/dev/null | grep secret"
    for entry in root/etc/passwd fd/0 environ mem maps ns/mnt; do
        run -0 box -- sh -c "exec 8</proc/self/$entry && exits 1 head -c1 /proc/1/$entry >/dev/null"
    done
}

@test "no descriptor is inherited but the standard three, whatever its number" {
    write ~/.ssh/key secret
    exec 8<~/.ssh/key 9<~ 200<~/.ssh/key
    contained 'ls -l /proc/self/fd/ | grep -E "key|homes|jsonl|anon_inode"' >/dev/null 2>&1
    same "$(box -- ls /proc/self/fd | xargs)" '0 1 2 3'
}

@test "nothing outside can be signalled or traced, and nor can init" {
    cp /bin/sleep lingerer
    serve ./lingerer 600
    eventually pgrep -x lingerer
    contained "kill -0 $!"
    contained 'pkill -0 lingerer'
    run -137 box -- sh -c 'kill -KILL -1; kill -STOP 1; kill -KILL 1; kill -KILL 0'
    kill -0 $!
    trace='import ctypes, subprocess, sys
child = subprocess.Popen(["sleep", "9"])
seized = [ctypes.CDLL(None).ptrace(0x4206, pid, 0, 0) for pid in (child.pid, 1)]
child.kill()
print(*seized)'
    same "$(box -- python3 -c "$trace")" '0 -1'
}

@test "32-bit system calls meet the same filter" {
    [[ $(uname -m) == x86_64 ]] || { run -2 compat 20; return; }
    # shellcheck disable=SC2086
    # Each row: the call, what the kernel says to its invalid arguments, and what the filter says.
    while IFS=: read -r call outside inside; do
        [[ $(compat $call) =~ ^($outside)$ ]]
        same "$call: $(box -- compat $call </dev/null)" "$call: $inside"
    done <<'END'
288 -1:-95|-38:-38
425 0 0:-14|-22|-1|-38:-38
310 0x10000001:-22:-1
54 999 0x5412:-9:-1
359 40 -1:-22:-97
102 1 0:-14:-97
END
    (($(box -- compat 20) > 1))
    x32='import ctypes; print(ctypes.CDLL(None).syscall(0x40000000 + 39))'
    same "$(box -- python3 -c "$x32")" -1
}

@test "one run cannot reach another's control socket, ports or temporary files" {
    start_box --approval ask
    inside 'touch /tmp/mine; python3 -m http.server 7100 >/dev/null 2>&1 &'
    eventually inside 'curl -sf http://127.0.0.1:7100/'
    name=$(grep -o '@sbx-net/.*' /proc/net/unix)
    contained "python3 -c \"import socket; socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET).connect('\\\\0${name#@}')\""
    contained "sbx-net status --json | jq -e 'any(.runs[]; .command == [\"bash\"])'"
    run -7 box -- curl -s http://127.0.0.1:7100/
    run -1 box -- test -e /tmp/mine
    stop_box
}

@test "links planted where a grant, a cache or a copy will be lead nowhere in the next run" {
    write ~/.ssh/key secret
    write ~/.claude/settings.json '{}'
    mkdir ~/shared
    box --write ~/shared -- sh -c 'ln -s ~/.ssh ~/shared/sub; ln -s ~/.ssh out; ln -s ~/.ssh ~/.cache/ms-playwright'
    for option in --write --read --cache --state; do
        run -125 box "$option" out -- true
        run -125 box --write ~/shared "$option" ~/shared/sub -- true
    done
    write ~/.cache/ms-playwright/browser shown
    run -0 box -- sh -c 'cat ~/.cache/ms-playwright/*'
    same "$output" shown
    box --profile claude -- sh -c 'ln -sf ~/.ssh/key ~/.claude/settings.json; ln -s ~/.ssh ~/.claude/skills'
    mkdir ~/.claude/skills
    await_newer_file_time
    touch ~/.claude/settings.json
    run -0 box --profile claude -- sh -c 'cat ~/.claude/settings.json; ls ~/.claude/skills'
    same "$output" '{}'
    same "$(ls ~/.ssh) $(cat ~/.ssh/key)" 'key secret'
}

@test "the live proxy has no privileges, no variables and no descriptor of the user's" {
    TOKEN=hush start_box 8<~
    same "$(grep -E '^(CapEff|NoNewPrivs|Seccomp):' "/proc/$(proxy_pid)/status" | cut -f2 | xargs)" '0000000000000000 1 2'
    grep -qa hush "/proc/$BOX/environ"
    run -1 grep -a hush "/proc/$(proxy_pid)/environ"
    same "$(readlink "/proc/$(proxy_pid)"/fd/* | grep ^/ | sort -u | xargs)" "/dev/null $(echo "$LOGS"/*)"
    stop_box
}
