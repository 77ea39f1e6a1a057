#!/usr/bin/env bats
# `sbx-net exec`: a second command in a live run. containment.bats has passes through it too.
# passes: root-abi-2
# shellcheck disable=SC2016
load common
load screen

@test "the command has the run's files, network, limits and variables, and none of the caller's" {
    probe='id; env | grep -vE "^(_|SHLVL|OLDPWD)=" | sort; grep -E "^(Cap|NoNewPrivs|Seccomp)" /proc/self/status; cat /proc/self/{limits,cgroup} /tmp/mark
        readlink /proc/self/ns/*; ls /proc/self/fd; curl -sf http://good.test/; curl -sf http://bad.test/; echo $?; touch ~/outside 2>/dev/null; echo $?'
    NAMED=yes start_box --allow good.test --env NAMED --cpu-seconds 50
    inside 'echo private >/tmp/mark'
    NAMED=no OTHER=1 run -0 sbx-net exec -- bash -c "$probe" 8<~
    same "$output" "$(inside "$probe")"
    said 'hello from good.test'
    mkdir sub
    same "$(cd sub && sbx-net exec -- printenv PWD) $(cd / && sbx-net exec -- pwd)" "$PWD/sub $PWD"
    stop_box
}

@test "streams, arguments and the exit status are the command's own, and the log has no secret" {
    KEY=the-real-value start_box --secret KEY@good.test --trace programs
    run -3 --separate-stderr sbx-net exec -- sh -c 'cat; printf "[%s]" "$@" >&2; exit 3' - '' $'\xff' the-real-value http://me:word@good.test/ <<<input
    # shellcheck disable=SC2154
    same "$output $stderr" "input [][$(printf '\xff')][$(inside 'echo $KEY')][http://me:word@good.test/]"
    run -127 sbx-net exec -- no-such-program
    run -126 sbx-net exec -- /etc/passwd
    run -139 sbx-net exec -- sh -c 'kill -SEGV $$'
    same "$(records '.event == "exec-exit"' '.number, .status' | xargs)" '1 3 2 127 3 126 4 139'
    run -1 grep -E 'the-real-value|me:word' "$LOGS"/*
    cp /bin/true local-program
    sbx-net exec -- ./local-program
    eventually sh -c 'sbx-net log --programs | grep -F local-program'
    sbx-net log | grep -E 'exec .*#2: no-such-program'

    seq 100000 >~/lines
    same "$({ sbx-net exec -- sh -c 'read -r line; chmod 0 /proc/self/fd/0'; head -n 1; } <~/lines) $(stat -c %a ~/lines)" '2 644'
    sbx-net exec -- cat <~/lines >~/copy
    cmp ~/lines ~/copy
    sbx-net exec -- seq 100000 >/dev/null
    run -125 sbx-net exec -- true <~
    said 'is a folder'
    stop_box
}

@test "signals reach the command, a killed client hangs it up, and the run's end ends it" {
    start_box
    for name in TERM KILL last; do
        sbx-net exec -- sh -c "trap 'exit 5' TERM; trap 'exit 6' HUP; touch $name; sleep 60 & wait" 2>"$name.err" 3>&- 7>&- &
        clients+=($!)
        eventually test -e "$name"
    done
    kill -TERM "${clients[0]}"
    wait "${clients[0]}" || same $? 5
    kill -KILL "${clients[1]}"
    eventually logged '.number == 2 and .status == 6'
    stop_box
    wait "${clients[2]}" || same $? 137
    grep -q 'the run has ended' last.err
    same "$(records '.event == "exec-exit"' .status | xargs)" '5 6'
    eventually nothing_left
}

@test "a run is chosen by name or folder, and a wrong choice starts nothing" {
    run -125 sbx-net exec -- true
    said 'there is no live run'
    start_box
    first=$(inside 'echo $SBX_NET_RUN')
    mkdir ~/other
    serve sbx-net run --workspace ~/other -- sh -c 'touch ready; sleep 60'
    eventually test -e ~/other/ready
    same "$(sbx-net exec -- printenv SBX_NET_RUN) $(cd / && sbx-net exec "${first: -4}" -- printenv SBX_NET_RUN)" "$first $first"
    for arguments in '-- true' 'none -- true' "$first true" "$first $first -- true" "$first --"; do
        # shellcheck disable=SC2086
        run -125 env -C / sbx-net exec $arguments
        said 'name '
    done
    kill -STOP "$BOX"
    run -125 sbx-net exec "$first" -- touch made
    said 'the run is stopped'
    kill -CONT "$BOX"
    stop_box
    [[ ! -e made ]]
}

@test "a shell gets a private terminal, which the first command cannot reach" {
    start_box
    open_terminal
    modes=$(terminal_modes)
    type_line 'sbx-net exec -- env PS1="second> " bash --norc; echo status $?'
    shows '^second>'
    type_line 'echo $$ >pid; echo $TERM $(stty size </dev/tty); sleep 60'
    shows '^(tmux|screen).* 30 100'
    eventually inside 'pgrep -x sleep'
    press C-z
    shows Stopped
    term resize-window -x 90 -y 25
    type_line 'until stty size | grep "25 90"; do :; done; head -c0 /proc/$$/environ && test -e /proc/$$/fd/0 && echo own: $?'
    shows '^own: 0'

    same "$(inside 'ls /dev/pts')" ptmx
    inside 'test -d /proc/$(<pid) && for entry in fd/0 fd/1 environ mem; do exits 1 head -c0 /proc/$(<pid)/$entry || exit; done'
    same "$(inside "python3 -c 'import ctypes; print(ctypes.CDLL(None).ptrace(0x4206, $(<pid), 0, 0))'")" -1
    type_line 'disown %1; exit 4'
    shows '^status 4'
    at_prompt
    same "$(terminal_modes)" "$modes"
    stop_box
}

@test "the first command's sockets in /tmp are in reach, and it cannot widen what a second one gets" {
    listen='import socket, sys, time; s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); s.listen(); time.sleep(60)'
    connect='import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])'
    start_box
    inside "python3 -c '$listen' /tmp/socket >/dev/null 2>&1 &"
    eventually sbx-net exec -- python3 -c "$connect" /tmp/socket
    serve python3 -c "$listen" host-socket
    eventually python3 -c "$connect" host-socket
    # Whether a socket that the host binds later is in reach depends on the Landlock ABI.
    run inside "python3 -c '$connect' host-socket"
    run "-$status" sbx-net exec -- python3 -c "$connect" host-socket
    stop_box

    # The first command replaces the folder in which a second one starts.
    mkdir sub
    cd sub
    start_box --workspace ~/project
    env -C / sbx-net exec -- true
    inside 'cd ..; mv sub moved; ln -s /proc/1/root sub'
    run -125 env -C / sbx-net exec -- true
    said 'cannot change to'
    stop_box
}

@test "a run takes 32 further commands at once, and another when one has ended" {
    start_box
    for i in {1..32}; do serve sbx-net exec -- sh -c "touch started-$i; exec sleep 60" 2>/dev/null 7>&-; done
    eventually sh -c 'test $(ls started-* | wc -l) = 32'
    run -125 sbx-net exec -- true
    said 'has 32 further commands'
    kill "${STARTED[0]}"
    eventually sbx-net exec -- true
    stop_box
}

@test "a run without Landlock refuses, and so does a proxy on its own" {
    serve without landlock sbx-net run --enforcement warn -- sh -c 'touch ready; sleep 60' 2>/dev/null
    eventually test -e ready
    run -125 sbx-net exec -- touch made
    said 'has no Landlock'
    [[ ! -e made ]]
    kill $!
    eventually nothing_left
    serve sbx-net proxy --listen localhost:3128 2>/dev/null
    eventually sh -c 'sbx-net exec -- true 2>&1 | grep "a proxy on its own"'
}
