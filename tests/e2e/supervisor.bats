#!/usr/bin/env bats
# The supervisor goes on working while another process keeps it waiting.
load common

answers() { [[ $(sbx-net status --json | jq -c '.runs | map(.stopped)') == '[null]' ]]; }
init_pid() { pgrep -P "$BOX" | grep -vx "$(proxy_pid)"; }

@test "a slow init delays forwarded ports, and nothing else" {
    serve python3 -m http.server --bind 127.0.0.1 7100
    start_box --publish 7200:7300
    inside 'python3 -m http.server --bind ::1 7300 >/dev/null 2>&1 &'
    eventually curl -sf -o /dev/null http://127.0.0.1:7200/
    kill -STOP "$(init_pid)"
    curl -sf -o /dev/null http://127.0.0.1:7200/ 3>&- &
    visitor=$!
    sbx-net host-port 7100 3>&- &
    adding=$!
    sbx-net allow good.test
    eventually logged '.event == "reload"'
    answers
    kill -CONT "$(init_pid)"
    wait "$visitor"
    wait "$adding"
    inside 'curl -sf http://localhost:7100/'
}

@test "a saved answer does not wait long for another edit, and then holds for the run" {
    start_box --approval ask
    inside '(curl -sf http://good.test/ >page) >/dev/null 2>&1 &'
    eventually asked good.test
    exec 8<"${ALLOWLIST%/*}"
    flock 8
    run -0 timeout 5 python3 - <<'END'
import json, socket
name = next(line.split()[-1] for line in open("/proc/net/unix") if "@sbx-net/" in line)
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as control:
    control.connect("\0" + name[1:])
    control.send(json.dumps({"destination": "good.test:80", "answer": "always"}).encode())
    print(json.loads(control.recv(1 << 16))["error"])
END
    said 'the answer holds for this run only: another sbx-net is editing'
    eventually test -s page
}

@test "a start that hangs can be interrupted" {
    strace -f -o /dev/null -e trace=pivot_root -e inject=pivot_root:delay_enter=4s \
        sbx-net run -- touch started 2>~/notices 3>&- &
    tracer=$!
    eventually proxy_pid
    kill -TERM "$(pgrep -P "$tracer" -x sbx-net)"
    wait "$tracer" || same $? 125
    grep 'interrupted while the sandbox was starting' ~/notices
    nothing_left
    [[ ! -e started ]]
    box -- touch started
}
