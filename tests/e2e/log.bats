#!/usr/bin/env bats
# Reading the audit log.
load common
load screen

busy_run() {
    box --quiet --allow .good.test -- curl -so /dev/null https://good.test/large -o /dev/null \
        http://a.good.test/ -o /dev/null http://bad.test:8080/ -o /dev/null http://bad.test:8080/
}

@test "the table is aligned, and coloured only on a terminal without NO_COLOR" {
    busy_run
    run -0 sbx-net log
    [[ $output != *$'\e'* ]]
    same "$(grep deny <<<"$output" | cut -c22- | uniq)" \
        'connect   deny     bad.test:8080                       not-listed, via http'
    grep 'close  *good.test:443 .* received 21.. MB' <<<"$output"
    open_terminal
    type_line 'sbx-net log --denied; NO_COLOR=1 sbx-net log --denied; echo over'
    shows '^over'
    same "$(screen | grep -c ' deny ') $(term capture-pane -pe | grep -c $'\e\\[31mdeny')" '4 2'
}

@test "filters choose by verdict, host and time" {
    busy_run
    events() { sbx-net log --json "$@" | jq -r .event | sort | xargs; }
    same "$(events --denied)" 'connect connect'
    same "$(events --host A.good.test)" 'close connect dns request request-start'
    same "$(events --host good.test)" 'close close connect connect dns dns request request-start'
    same "$(events --host ood.test)" ''
    sed -i '1s/"time":"[^"]*"/"time":"2020-06-01T12:00:00.500Z"/' "$LOGS"/*
    for since in 1h 2020-06-02 2020-06-01T12:00:00.501Z '2020-06-01 08:01' 2020-06-01T14:01+02:00; do
        [[ $(TZ=EDT4 events --since "$since") == close*request-start ]]
    done
    for since in 2000w 2020-06-01T12:00:00.500Z '2020-06-01 08:00' 2020-06-01T14:00+02:00; do
        [[ $(TZ=EDT4 events --since "$since") == *' start' ]]
    done
    run -2 sbx-net log --since 30
}

@test "the summary adds up each host, and the suggestions allow what was refused" {
    busy_run
    same "$(sbx-net log --summary --json | jq -c 'map([.host, .connections, .received > 2e7, .refused])')" \
        '[["good.test",1,true,0],["a.good.test",1,false,0],["bad.test",0,false,2]]'
    sbx-net log --summary | grep -E '^good.test +1 .* 21.. MB #{10} +0$'
    sbx-net log --suggest >~/list
    same "$(cat ~/list)" bad.test:8080
    box --allowlist ~/list -- curl -sf http://bad.test:8080/
}

@test "runs are listed, and found by part of their name" {
    run -2 sbx-net log
    run -3 box -- sh -c 'exit 3'
    first=$(records '.event == "start"' .run)
    start_box
    same "$(sbx-net log --runs --json | jq -c 'map([.command[0], .status, .live])')" '[["sh",3,false],["bash",null,true]]'
    sbx-net log --runs | grep -E "^$first .* 3 .* sh -c 'exit 3'$"
    same "$(sbx-net log --json "${first: -8}" | jq -r .run | uniq)" "$first"
    same "$(sbx-net log --all --json | wc -l) $(sbx-net log --json | wc -l)" '3 1'
    run -2 sbx-net log 20
    said 'more than one run'
}

@test "--project keeps to the runs in this project's worktrees and subfolders, also in older logs" {
    workspaces() { sbx-net log --runs --project --json | jq -r 'map(.workspace | sub(".*/"; "")) | join(" ")'; }
    git init -q
    git -c user.name=a -c user.email=a@good.test commit -q --allow-empty -m First
    git worktree add -q ~/linked
    git init -q nested
    mkdir sub ~/project-2
    run -2 sbx-net log --project
    said "no logs yet of the project $PWD"
    for folder in . sub ~/linked nested ~/project-2; do (cd "$folder" && box -- true); done
    sbx-net log --runs | grep -E " $HOME/linked +true$"
    same "$(workspaces)" 'project sub linked'
    same "$(sbx-net log --project --json | jq -r '.workspace // empty')" ~/linked
    sed -i 's/,"project":"[^"]*"//' "$LOGS"/*
    rmdir sub
    same "$(cd ~/linked && workspaces)" 'project sub linked'
    run -0 sbx-net log --project --prune 0
    said 'Removed 3 of 3'
    same "$(sbx-net log --runs --json | jq length)" 2
    mv ~/project-2 ~/renamed
    same "$(cd ~/renamed && workspaces)" project-2
}

@test "--project finds the runs of a folder whose name is not UTF-8" {
    mkdir $'a\xff\\x41'
    cd $'a\xff\\x41'
    box -- true
    same "$(sbx-net log --runs --project --json | jq length)" 1
}

@test "a snapshot's record is shown in words" {
    start='{"v":1,"run":"r","event":"snapshot","bytes":2500000,"duration_ms":40'
    write log "$start"',"kind":"before","files":1,"skipped":0}' \
        "$start"',"kind":"after","files":12,"skipped":2,"added":11,"modified":1,"deleted":0}'
    run -0 sbx-net log log
    said 'before the run: 1 file, 2.5 MB, 40 ms'
    said 'after the run: 12 files, 2.5 MB, 2 skipped, 40 ms; 11 added, 1 modified, 0 deleted'
}

@test "--follow prints records as they come, and ends with the run" {
    start_box
    sbx-net log --follow --denied >~/followed 3>&- 7>&- &
    inside 'curl -s http://bad.test/'
    eventually grep -q bad.test ~/followed
    stop_box
    wait $!
}

@test "--prune removes old logs, but never a live run's" {
    box -- true
    start_box
    touch -d '40 days ago' "$LOGS"/*
    box -- true
    run -2 sbx-net log --prune 30
    sbx-net log --prune 30d
    same "$(sbx-net log --runs --json | jq -c 'map(.live)')" '[true,false]'
    sbx-net log --prune 0
    same "$(sbx-net log --runs --json | jq -c 'map(.live)')" '[true]'
}

@test "damaged lines are skipped and counted, and hostile text stays text" {
    good='{"v":1,"time":"2026-01-01T00:00:00.000Z","run":"r","event":"connect","id":1,"port":1,"verdict":"deny","reason":"not-listed"'
    {
        printf '\xef\xbb\xbf%s,"host":"a.test"}\r\n\n{"v":1,"ti\n[1]\n\xff\0\n' "$good"
        head -c 17M /dev/zero | tr '\0' x
        printf '\n%s,"host":"\\u001b[2J\\n*"}\n%s,"host":"b.test"}' "$good" "$good"
    } >log
    run -0 sbx-net log log
    said 'skipped 4 damaged lines'
    said '\x1b[2J\x0a*'
    same "$(sbx-net log log --suggest 2>/dev/null | xargs)" 'a.test:1 b.test:1'
}

@test "a million records are read in constant memory" {
    many() {
        awk 'BEGIN { head = "{\"v\":1,\"run\":\"r\",\"id\":"
            for (id = 1; id <= 500000; id++) {
                print head id ",\"event\":\"connect\",\"host\":\"a.test\"}"
                print head id ",\"event\":\"close\",\"sent\":2}" } }'
    }
    run -0 prlimit --data="$(sanitized && echo unlimited || echo 8000000)" sbx-net log --summary --json <(many)
    same "$output" '[{"host":"a.test","connections":500000,"sent":1000000,"received":0,"refused":0}]'
}

@test "--syslog sends every record, however slowly they are taken" {
    rm -f /mnt/servers/log
    run -125 box --syslog -- true
    said 'cannot reach the system log'
    serve python3 -uc 'import os, socket, time
log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
log.bind("/mnt/servers/log")
while not os.path.exists("sent"): time.sleep(0.02)
while True: print(log.recv(65536).decode())' >~/syslog
    eventually test -S /mnt/servers/log
    box --quiet --syslog -- sh -c 'curl -s "http://n[1-1000].bad.test/" && touch sent' >out
    eventually grep -q '"exit"' ~/syslog
    cmp <(sed -E 's/^<1[34]>sbx-net\[[0-9]+\]: //' ~/syslog) "$LOGS"/*
}
