#!/usr/bin/env bats
# `explain --path` says what a run does, and no query starts or creates anything.
# shellcheck disable=SC2016
# passes: abi-2
load common

# Checks that with these options a run cannot write the file, and that explain gives the reason.
locked_as() {
    local file=$1 reason=$2
    same "$(sbx-net explain --json --path "$file" "${@:3}" | jq -c '[.verdict, .reason, .suggestion]')" \
        "[\"read-only\",\"it is $reason\",null]"
    box "${@:3}" -- sh -c '! echo >>"$0"' "$file"
    same "$(sbx-net explain --json --path "$file" | jq -r .verdict)" writable
    box -- sh -c 'echo >>"$0"' "$file"
}

# A program that leaves ~/started if it is run.
telltale() {
    write "$1" '#!/bin/sh' "touch $HOME/started" 'echo a-secret-value'
    chmod +x "$1"
}

@test "explain knows the files that a run keeps read-only" {
    telltale ask
    telltale fetch
    cp /etc/ssl/certs/ca-certificates.crt ca.pem
    cp ca.pem roots.pem
    locked_as audit.log 'the audit log' --log audit.log
    locked_as ask 'part of the approval command' --approval-command 'sh ask'
    locked_as ca.pem 'a list of trusted certificate authorities' --upstream-ca ca.pem --write ca.pem
    locked_as fetch 'part of a secret command' --secret KEY@good.test --secret-command KEY=./fetch
    SSL_CERT_FILE=roots.pem locked_as roots.pem 'a list of trusted certificate authorities' --allow 'good.test methods=GET'
    cp "$(command -v sbx-net)" .
    run -0 ./sbx-net explain --path sbx-net
    said 'read-only: it is sbx-net itself'
}

@test "explain knows what inspection, an old kernel, a container and no sandbox change" {
    run -1 sbx-net explain --allow 'good.test methods=GET' --path /etc/ssl/certs/ca-certificates.crt
    said 'is replaced'
    serve python3 -c 'import socket, sys, time; s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); time.sleep(60)' ~/host.sock
    eventually test -S ~/host.sock
    run -1 sbx-net explain --max-landlock-abi 2 --path ~/host.sock
    said "--socket $HOME/host.sock"
    run -1 sbx-net explain --backend podman --image none --path /usr/bin
    said "its image's files"
    run -0 sbx-net explain --enforcement off --path ~/.ssh/id
    said 'is writable: enforcement is off'
}

@test "a query starts nothing" {
    telltale ~/bin/gpgconf
    telltale ~/bin/program
    export PATH=~/bin:$PATH
    options=(--gpg-agent --approval-command program --secret KEY@good.test --secret-command KEY=program)
    run -1 sbx-net explain "${options[@]}" --path ~/.gnupg/private-keys-v1.d
    said 'is replaced'
    sbx-net explain "${options[@]}" --variable PATH
    sbx-net status "${options[@]}"
    [[ ! -e ~/started ]]
    run -125 box --gpg-agent -- true
    [[ -e ~/started ]]
}

@test "a query creates nothing, even in a new worktree" {
    git init -q
    write .sbx-net.ini '[network]' 'allow = good.test'
    git add .
    git -c user.name=tester -c user.email=tester@good.test commit -qm settings
    sbx-net trust --yes
    git worktree add -q ~/second
    cd ~/second
    write ~/.claude.json '{}'
    before=$(find ~ | sort)
    sbx-net explain good.test
    sbx-net explain --profile claude --log new.log --path new.log
    sbx-net status --profile claude
    sbx-net list
    same "$(find ~ | sort)" "$before"
    box -- true
    rm .sbx-net.ini
    run -125 box -- true
    said 'is gone since you trusted it'
}
