#!/usr/bin/env bats
# `args`, `approval-command` and `secret-command` expand quotes, ~ and variables, and nothing else.
# shellcheck disable=SC2016,SC2088
load common

@test "args expands no wildcard and none of our own arguments" {
    touch -- --planted
    run -0 env STAR='*' sbx-net run --args "'<%s>'" --args '* --p?anted $STAR $* "$@" $1 ~/a "$HOME b"' -- printf
    same "$output" "<*><--p?anted><*><\$*><\$@><\$1><$HOME/a><$HOME b>"
    run -125 box --args '$((1+1))' -- true
    said 'write plain words'
}

@test "nor do the commands that run outside" {
    touch planted
    write ~/record '#!/bin/sh' 'echo "$1 $2" >>~/arguments' 'echo a-secret-value'
    chmod +x ~/record
    box --secret KEY@good.test --secret-command 'KEY=~/record p* $*' --approval-command '~/record * $1' \
        -- curl -s http://six.test
    same "$(cat ~/arguments)" $'p* $*\n* $1'
}
