#!/usr/bin/env bats
# The container back end, with a real engine: see image.bash.
# shellcheck disable=SC2016
load ../e2e/common
load ../e2e/screen
load image

@test "the command runs in the image as the user, with the workspace, no privileges and only the named variables" {
    write ~/notes text
    NAMED=yes OTHER=no run -3 box "${IN[@]}" --env NAMED -- sh -c 'cat /etc/origin; id -u; echo $NAMED$OTHER; cat >made; cat "$0" 2>/dev/null
        grep -E "CapBnd|NoNewPrivs" /proc/self/status; ls /sys/class/net; exit 3' ~/notes <<<input
    same "$(xargs <<<"$output")" 'image 4242 yes CapBnd: 0000000000000000 NoNewPrivs: 1 lo'
    same "$(stat -c %u made) $(<made)" '4242 input'
    logged ".backend == \"$ENGINE\""
    no_container_left
}

@test "a command that is missing gives 127, and one that cannot be executed 126" {
    run -127 box "${IN[@]}" -- no-such-program
    said 'no-such-program: command not found in the container'
    write script '#!/bin/sh' 'exit 7'
    run -126 box "${IN[@]}" -- ./script
    chmod +x script
    run -7 box "${IN[@]}" -- ./script
}

@test "sbx-net answers inside, and the image's variables stay" {
    run -0 box "${IN[@]}" --allow 'good.test read-only' -- sh -c 'curl -s http://bad.test/ >/dev/null; sbx-net why; sbx-net explain --path ~/notes
        sbx-net allow bad.test; xdg-open; echo "$PATH $JAVA_TOOL_OPTIONS"; grep -c ":4242:.*:$HOME:" /etc/passwd | sed s/^/accounts:/'
    said 'sbx-net allow bad.test'
    said "its image's files"
    said 'works only outside the sandbox'
    said 'usage: xdg-open'
    said '/dev/sbx-net:/bin:/image -Djavax.net.ssl.trustStore=/run/sbx-net/java-cacerts -Dimage=yes'
    said accounts:1
}

@test "doctor tries the engine" {
    write "$CONFIG" '[run]' "backend = $ENGINE" 'image = localhost/test'
    sbx-net doctor --json | jq -e --arg engine "$ENGINE" '[.. | objects | select(.name == $engine)] | length == 1'
}

@test "rules, capture, DNS and the log are the same" {
    run -0 box "${IN[@]}" --allow good.test -- sh -c 'curl -sf http://good.test/ && curl -sf --noproxy "*" http://good.test/ &&
        { curl -sf http://bad.test/; test $? = 22; } && { curl -sf --noproxy "*" http://203.0.113.11/; test $? = 22; }'
    said 'sbx-net allow bad.test'
    same "$(records '.event == "connect"' '.via, .verdict' | xargs)" 'http allow transparent allow http deny transparent deny'
}

@test "so are approval, secrets and forwarded ports" {
    serve python3 -m http.server -b 127.0.0.1 4000
    eventually curl -so /dev/null 127.0.0.1:4000
    KEY=real-value run -0 box "${IN[@]}" --approval-command true --secret KEY@good.test --host-port 4000 -- \
        sh -c 'curl -sS https://good.test/ && curl -sSfo /dev/null 127.0.0.1:4000 && echo $KEY'
    said 'hello from good.test'
    said sbx-net-placeholder
    logged '.event == "request" and .reason == "approved"'
}

@test "git's hooks and config, and what is hidden, stay protected" {
    git init -q
    write .env key
    write private/file key
    run -0 box "${IN[@]}" --hide .env --hide private -- sh -c 'exec 2>/dev/null; cat .env private/file; touch .git/hooks/x && echo hook
        echo >>.git/config && echo config; mv .git other && echo moved; touch .git/HEAD && echo HEAD'
    same "$output" HEAD
}

@test "protected files and new git folders are reviewed" {
    git init -q
    git init -q ~/plant
    git -C ~/plant config core.fsmonitor planted
    cp -r ~/plant/.git template
    write settings.json mine
    box "${IN[@]}" --protect settings.json -- sh -ec 'echo theirs >settings.json; mkdir nested; cp -r template nested/.git'
    same "$(cat settings.json ~/.local/state/sbx-net/saved/*/protect/settings.json | xargs)" 'mine theirs'
    exits 1 git -C nested config core.fsmonitor
    box "${IN[@]}" -- sh -c 'echo theirs >settings.json'
    same "$(<settings.json)" theirs
}

@test "limits of time hold" {
    run -124 box "${IN[@]}" --timeout 2s -- sleep 600
    run -152 box "${IN[@]}" --cpu-seconds 1 -- sh -c 'while :; do :; done'
    said 'the --cpu-seconds limit'
    no_container_left
}

# bats test_tags=no-cgroup
@test "without cgroup v2, rlimits apply, or the run stops" {
    run -0 box "${IN[@]}" --memory 1G -- sh -c 'ulimit -d'
    same "${lines[-1]}" 1048576
    run -125 box "${IN[@]}" --cpu 50% -- true
    no_container_left
}

@test "an unknown image fails, a signal is passed on, and a killed supervisor leaves no container" {
    run -125 box --backend "$ENGINE" --image Not:A:Name -- true
    for signal in TERM:143 KILL:137; do
        serve sbx-net run "${IN[@]}" -- sh -c 'touch started; exec sleep 600'
        eventually rm started
        kill "-${signal%:*}" "${STARTED[-1]}"
        wait "${STARTED[-1]}" || same "$?" "${signal#*:}"
        eventually no_container_left
    done
}

@test "an interactive shell has a terminal, Ctrl-C and questions" {
    open_terminal
    type_line "sbx-net run ${IN[*]} --env 'PS1=box> ' -- sh"
    shows '^box>'
    type_line 'echo sleeping; sleep 600'
    shows '^sleeping'
    press C-c
    type_line 'stty size; curl http://good.test/'
    shows good.test:80
    outlast_key_guard
    press y
    shows 'hello from good.test'
    shows '^30 100'
    type_line exit
    at_prompt
}

@test "the pid file of a server that runs outside cannot be replaced" {
    mkdir db
    python3 /mnt/tests/e2e/pid_server.py postgres db postmaster.pid 3>&-
    STARTED+=("$(<db/postmaster.pid)")
    run -1 box "${IN[@]}" -- rm -f db/postmaster.pid
    kill -KILL "$(<db/postmaster.pid)"
    box "${IN[@]}" -- rm db/postmaster.pid
}

@test "exec runs a second command in the container, with the same confinement, its own status and signals" {
    probe='cat /etc/origin; id -u; id -g; echo $NAMED$OTHER; grep -E "^(Cap|NoNewPrivs|Seccomp)" /proc/self/status; ulimit -d; cat /proc/self/cgroup
        for kind in net mnt pid user; do readlink /proc/self/ns/$kind; done; curl -sf http://good.test/; curl -sf http://bad.test/; echo $?'
    NAMED=yes serve sbx-net run "${IN[@]}" --env NAMED --memory 1G --allow good.test -- sh -c "($probe) >part; mv part first; sleep 600"
    first=$!
    WAIT_SECONDS=60 eventually test -e first
    OTHER=no run -3 sbx-net exec -- sh -c "$probe; cat >made; exit 3" <<<input
    same "$output $(<made)" "$(<first) input"
    run -127 sbx-net exec -- no-such-program

    for signal in TERM KILL; do
        sbx-net exec -- sh -c "trap 'touch got-$signal; exit 5' TERM HUP; touch ready-$signal; sleep 600 & wait" >/dev/null 2>&1 3>&- &
        eventually test -e "ready-$signal"
        kill "-$signal" $!
        eventually test -e "got-$signal"
    done
    eventually logged '.event == "exec-exit" and .number == 4'
    same "$(records '.event == "exec-exit"' .status | xargs)" '3 127 5 5'

    open_terminal
    type_line 'sbx-net exec -- sh; echo status $?'
    shows 'built-in shell'
    type_line 'stty size; sleep 600'
    shows '^30 100'
    press C-c
    type_line 'cat /etc/origin'
    shows '^image'
    kill "$first"
    shows 'status 137'
    eventually no_container_left
}

@test "the first command can open neither the terminal nor the pipes of a later one" {
    serve sbx-net run "${IN[@]}" -- sh -c 'sleep 600 & echo $! >own; until test -s pid; do sleep 0.1; done; exec 2>/dev/null
        for name in own pid; do if (exec 3<"/proc/$(cat $name)/fd/0"); then echo $name; fi; done >part; ls /dev/pts >>part
        mkdir a b; touch a/file; ln a/file b/file && echo linked >>part; mv part opened; wait'
    first=$!
    WAIT_SECONDS=60 eventually test -e own
    open_terminal
    type_line "sbx-net exec -- sh -c 'echo \$\$ >pid; read line </dev/tty; echo got \$line'"
    WAIT_SECONDS=60 eventually test -e opened
    same "$(xargs <opened)" 'own ptmx linked'
    type_line typed
    shows '^got typed'
    kill "$first"
    eventually no_container_left
}
