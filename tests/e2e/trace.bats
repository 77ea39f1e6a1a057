#!/usr/bin/env bats
# --trace programs and --trace files.
# passes: abi-2 root
load common

@test "each program is logged once, with its arguments, and a failed search of PATH is not" {
    write script '#!/bin/sh' 'cd /usr; exec env no-such-program'
    chmod +x script
    run -127 box --trace programs -- sh -c "PATH=/none:/usr/bin; env true 'a b' '$(printf '\033[2J')'; ./script"
    same "$(records '.event == "program"' '.command[0], .caller, .cwd' | sed "s|$PWD|.|")" "sh null .
env sh .
true env .
./script sh .
env script /usr"
    same "$(records '.command[0] == "./script"' .path)" "$PWD/script"
    run -0 sbx-net log --programs
    same "${#lines[@]}" 6
    said "true 'a b' \\x1b[2J"
    run -2 sbx-net log --programs --summary

    run -127 box --trace programs -- no-such-program
    same "$(records '.event == "program"' .path)" ''
    box -- env true
    same "$(records '.event == "program"' .path)" ''
    run -125 box --trace everything -- true
    said 'it must be programs, files'
}

@test "secrets are masked in arguments, and a long command line is cut" {
    echo real-value-of-the-key >copy
    KEY=real-value-of-the-key MY_TOKEN=passed-to-the-command \
        box --trace programs --secret KEY@good.test --env MY_TOKEN -- \
        sh -c 'env true "a$KEY" "$(cat copy)" "b$MY_TOKEN" --password hunter2; /bin/echo $(seq 9000)' >/dev/null
    same "$(records '.event == "program" and .command[0] == "true"' '.command[]')" 'true a*** *** b*** --password ***'
    same "$(records '.path == "/bin/echo"' '.cut, .command[1], (.command | length < 2000)')" 'true 1 true'
}

@test "a connection's record names its program, by every way in, also when many connect at once" {
    cp "$(command -v curl)" fetcher
    box --quiet --trace programs --allow good.test:80 -- sh -c '
        for _ in $(seq 10); do
            curl -so /dev/null http://good.test/ &
            ./fetcher -so /dev/null --noproxy "*" http://good.test/ &
        done
        ./fetcher -s -x socks5h://127.0.0.1:9051 http://unlisted.test/
        wait'
    same "$(records '.event == "connect"' '.via, .verdict, .program' | sort | uniq -c | xargs)" \
        '10 http allow curl 1 socks5 deny fetcher 10 transparent allow fetcher'
}

@test "refused files are logged, and the options in the summary allow them" {
    write ~/notes/todo old
    write ~/.aws/credentials key
    write locked old
    mkdir ~/"out put"
    ln -s ~/notes/todo link
    write work 'echo new >link' 'cat ~/.aws/credentials' 'mkdir -p ../"out put"/a/b' 'echo new >locked'
    fails box --trace files --readonly locked -- sh work
    same "$(records '.event == "file"' '.access, .reason, .program, .path')" "write read-only sh $HOME/notes/todo
read hidden cat $HOME/.aws/credentials
write read-only mkdir $HOME/out put/a
write read-only sh $PWD/locked"
    said "  --write '$HOME/out put'
      write $HOME/out put/a"
    local options
    mapfile -t options < <(grep '^  --' <<<"$output" | xargs -n1)
    run -0 sbx-net log --denied
    said "read $HOME/.aws/credentials, hidden, by cat"
    run -0 box --trace files "${options[@]}" -- sh -e work
    same "$output" key
}

@test "the summary leaves out probes, and the log does not tell whether a hidden file exists" {
    write ~/.aws/config text
    run -0 box --trace files,programs -- bash -c '
        git init -q; git status -s; env python3 -c "import json"; mkdir -p "$PWD/a/b" /tmp/c
        { echo >/dev/stderr; cat /none ~/.aws/none; touch /sys/none ~/none/file; rm -f ~/none; } 2>/dev/null'
    same "$output" ''
    same "$(records '.event == "file" and (.path | test("^/dev/|__pycache__"))' .path)" ''
    fails box --trace files -- cat "${LOGS%/*}"
    said "no option allows this: these are sbx-net's own files"
    fails box --trace files --read-scope restricted -- cat ~/.aws/config ~/.aws/none
    same "$(records '.event == "file"' '.reason, .path')" "hidden $HOME/.aws/config
hidden $HOME/.aws/none"
    same "$(grep '^      ' <<<"$output")" "      read  $HOME/.aws/config"
}

@test "a flood of refused files is bounded, and says so" {
    run -0 box --trace files -- python3 -c '
import os
for n in range(10050):
    try: os.mkdir(f"../{n}")
    except OSError: pass'
    said '--trace missed 50 refused files'
    ((${#lines[@]} < 30))
    same "$(records '.event == "file"' .v | wc -l)" 10000
    logged '.limit == "trace-files"'
}

@test "a command of sbx-net exec is traced too, and the run ends if the tracer dies" {
    start_box --trace programs
    sbx-net exec -- env true second
    same "$(records '.event == "program" and .command[-1] == "second"' '.command[0]' | xargs)" 'env true'
    same "$(inside 'ls /proc/$$/fd' | xargs)" '0 1 2'
    kill -KILL "$(pgrep -P "$BOX" -x 'sbx-net trace')"
    local status=0
    wait "$BOX" || status=$?
    same "$status" 125
    grep -q 'the tracer was ended by SIGKILL' "$HOME/notices"
    eventually nothing_left
}
