#!/usr/bin/env bats
# On a terminal, a run feels like no wrapper at all.
load common
load screen

@test "the command gets a terminal of its own, and redirected streams bypass it" {
    open_terminal
    type_line 'stat -Lc %d /dev/stdin >outer; sbx-net run -- sh -c "stat -Lc %d /dev/stdin; test -t 2 && test ! -t 1 && echo tty >/dev/tty" >inner'
    shows '^tty'
    at_prompt
    [[ $(cat inner) =~ ^[0-9]+$ && $(cat inner) != "$(cat outer)" ]]
}

@test "an interactive shell has job control and follows a resize" {
    open_terminal
    type_line "sbx-net run --env 'PS1=box> ' -- bash --norc"
    shows '^box>'
    type_line 'sh -c "echo asleep; exec sleep 60"'
    shows '^asleep'
    press C-z
    shows 'Stopped'
    term resize-window -x 77 -y 21
    type_line 'until [[ $(stty size) = "21 77" ]]; do sleep 0.05; done; echo resized; kill -9 %1'
    shows '^resized'
}

@test "one Ctrl-C is exactly one SIGINT, also in a pipeline" {
    cat >count.py <<'END'
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
os.write(2, b"ready\n")
count = int(bool(signal.sigwait([signal.SIGINT])))
QUIET_SECONDS = 0.3  # no event tells that a second signal will not come
while signal.sigtimedwait([signal.SIGINT], QUIET_SECONDS):
    count += 1
os.write(2, b"got %d\n" % count)
END
    open_terminal
    for rest in '' '| cat'; do
        type_line "clear; sbx-net run -- python3 count.py $rest"
        hides 'got 1'
        shows '^ready'
        press C-c
        shows 'got 1'
        at_prompt
    done
}

@test "Ctrl-C stops a shell loop around the run" {
    open_terminal
    type_line 'for i in 1 2; do sbx-net run -- sh -c "echo round $i; exec sleep 60"; done'
    shows '^round 1'
    press C-c
    at_prompt
    not_on_screen '^round 2'
}

@test "Ctrl-Z stops the run and fg resumes it" {
    open_terminal
    type_line 'sbx-net run -- sh -c "echo ready; read line; echo got \$line"'
    shows '^ready'
    press C-z
    shows 'Stopped'
    type_line fg
    eventually last_line_is 'sbx-net run .*'
    type_line word
    shows '^got word'
}

@test "a run started in the background prints, and reads after fg" {
    open_terminal
    type_line 'sbx-net run -- sh -c "echo ready; read line; echo got \$line" &'
    shows 'ready$'
    type_line 'echo still $((1 + 1))'
    shows '^still 2'
    type_line fg
    eventually last_line_is 'sbx-net run .*'
    type_line word
    shows '^got word'
}

@test "a large paste arrives whole" {
    seq 100000 >pasted
    open_terminal
    type_line "sbx-net run -- sh -c 'stty raw -echo; echo ready; head -c $(wc -c <pasted) >got'"
    shows '^ready'
    term load-buffer pasted \; paste-buffer -r
    eventually cmp -s pasted got
}

@test "a pager behind the run gets the keys" {
    open_terminal
    type_line 'sbx-net run -- sh -c "seq 200; exec sleep 60" | less'
    shows '^29$'
    press Space
    shows '^58$'
}

@test "a prompt on /dev/tty works in a pipeline" {
    open_terminal
    type_line "echo piped | sbx-net run -- python3 -c 'import getpass; print(input(), getpass.getpass()[::-1])'"
    shows '^Password:'
    type_line secret
    shows '^piped terces'
    not_on_screen secret
}

@test "no output is lost at exit" {
    open_terminal
    type_line 'sbx-net run -- seq 50000'
    shows '^50000$'
}

@test "the terminal's modes come back however the run ends" {
    open_terminal
    for ending in 'touch end' 'pkill -KILL -x sh' 'pkill -TERM -ox sbx-net' \
        'pkill -KILL -x sbx-net.proxy' 'pkill -KILL -ox sbx-net'; do
        rm -f end ready after
        # dash, unlike an interactive bash, does not put the modes back itself.
        type_line "dash -c 'stty -g >before; sbx-net run -- sh -c \"stty raw -echo; touch ready; until test -e end; do sleep 0.05; done\"; while pgrep -r D,R,S -x sbx-keeper; do sleep 0.02; done; stty -g >after'"
        eventually test -e ready
        $ending
        eventually test -s after
        same "$ending: $(cat after)" "$ending: $(cat before)"
    done
}

@test "the command cannot type into a terminal" {
    open_terminal
    type_line "sbx-net run -- python3 -c 'import fcntl, termios as t; t.tcgetattr(0); print(\"tty\"); fcntl.ioctl(0, t.TIOCSTI, b\"x\")'"
    shows '^tty'
    shows '^PermissionError'
}
