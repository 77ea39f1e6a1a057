#!/usr/bin/env bats
# The table of options, --help, the docs, the man pages and the completions say the same.
# shellcheck disable=SC2016
load common
load screen

commands() { sbx-net --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p' | sort; }
options() { sbx-net "$1" --help | sed -n 's/^  \(--[a-z0-9-]*\) .*/\1/p' | sort; }
keys() { sbx-net status --json | jq -r '.settings[].key' | sort -u; }
page() { MANWIDTH=200 LC_ALL=C man --warnings -l "/mnt/manual/$1" 2>&1; }

@test "every key is an option of run, and the docs give each with its section" {
    same "$(options run | cut -c3-)" "$(keys)"
    sed -n 's/^| `\(\[[a-z]*\]\)` | \(.*\) |$/\1 \2/p' /mnt/docs/settings.md | tr -d '`' >table
    same "$({ cut -d' ' -f2- table | xargs -n1; echo config; } | sort)" "$(keys)"
    while read -r section names; do
        for key in $names; do
            write "$CONFIG" '[none]' "$key = x"
            run -2 sbx-net list
            said "belongs under $section"
        done
    done <table
}

@test "--help is grouped, starts with the common options, and lists each option once" {
    same "$(sbx-net --help | grep -A1 -m1 ':$' | cut -c1-18)" $'Running a command:\n  run         run '
    sbx-net run --help | sed -n '/:$/,$p' | sed '/^$/,$d' >first
    same "$(head -n 1 first)" 'Common options:'
    for option in allow strict write env; do grep -q -- "^  --$option " first; done
    for command in $(commands); do
        same "$command $(options "$command" | uniq -d)" "$command "
    done
}

@test "the man pages have every command, option and key, and render without a warning" {
    page sbx-net.1 >~/page
    for command in $(commands); do
        sed -n "/^   $command\$/,/^ \{0,3\}[a-zA-Z]/p" ~/page >part
        grep -q "sbx-net $command" part
        if grep -q 'takes the options of run' part; then sed -n '/^   run$/,/^   [a-z]/p' ~/page >>part; fi
        same "$command $(sed -n 's/^ \{7\}\(--[a-z0-9-]*\)\( [^ ]*\)\?\(  .*\)\?$/\1/p' part | sort)" "$command $(options "$command")"
    done
    same "$({ page sbx-net-config.5 | sed -n '/^KEYS/,/^SEE ALSO/s/^ \{7\}\([a-z][a-z0-9-]*\).*/\1/p'; echo config; } | sort)" "$(keys)"
    for name in sbx-net.1 sbx-net-{allowlist,config}.5; do
        same "$(page "$name" | grep -E 'warning:.*\[|^troff|\]\(|\*\*[A-Za-z]' || true)" ''
    done
    page sbx-net-allowlist.5 | grep -q 'methods=GET,HEAD'
}

@test "bash and fish complete every command and option" {
    by_bash() {
        bash -c '. /mnt/packaging/completion.bash; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _sbx_net sbx-net
            printf "%s\n" "${COMPREPLY[@]}"' - sbx-net "$@" | grep -vE '^--(help|version)$' | sort -u
    }
    by_fish() { fish -c 'source /mnt/packaging/completion.fish; complete -C $argv[1]' "sbx-net $*" | cut -f1 | sort -u; }
    for shell in by_bash by_fish; do
        same "$($shell '')" "$(commands)"
        for command in $(commands); do
            same "$($shell "$command" --)" "$(options "$command")"
        done
        same "$($shell run --quiet --enforcement '' | xargs)" 'off require warn'
        same "$($shell run --allow a.test -- sbx-ne | head -n 1)" sbx-net
    done
}

@test "so does zsh" {
    mkdir ~/functions
    cp /mnt/packaging/completion.zsh ~/functions/_sbx-net
    for command in $(commands); do
        same "$(zsh -c '_arguments() { print -rl -- $@ }; f() { . ~/functions/_sbx-net }; words=(sbx-net $1 --) CURRENT=3; f' - "$command" |
            grep -o '^\*\?--[a-z0-9-]*' | tr -d '*' | sort)" "$(options "$command")"
    done
    write ~/.zshrc 'fpath=(~/functions $fpath)' 'autoload compinit; compinit -u' "PS1='zsh> '"
    open_terminal
    type_line zsh
    shows '^zsh>'
    term send-keys -l $'sbx-net ru\t--enf\tw\t--host-p\t1 -- sbx-ne\t'
    shows 'sbx-net run --enforcement=warn --host-port=1 -- sbx-net'
}

@test "the examples in the README and in --help work as written" {
    write ~/bin/claude '#!/bin/sh' 'echo agent'
    chmod +x ~/bin/claude
    export PATH=~/bin:$PATH GH_TOKEN=real-value
    sed -n '/^```sh$/,/^```$/p' /mnt/README.md | grep -vE '^(```|(sudo )?make )' >~/examples
    run -0 bash -e ~/examples
    said agent
    said 'hello from example.org'
    [[ $output =~ example.org\ +1\  ]]
    logged '.event == "request" and .path == "/repos/acme/app" and .verdict == "allow"'
    run -0 bash -e <(sbx-net --help | grep '^  sbx-net ')
    [[ $(sbx-net --version) =~ ^sbx-net\ [0-9.]+$ ]]
}

@test "a mistyped option gets a suggestion" {
    run -125 sbx-net run --alow=a.test -- true
    said "'--alow'; did you mean --allow?"
}
