#!/usr/bin/env bats
# The `protect` key, with a user at the terminal.
load common
load screen
load protect

# Starts a script in a sandbox on a terminal.
start() {
    write ~/script "$1"
    [[ -S ~/tmux ]] || open_terminal
    type_line 'clear; sbx-net run --profile claude --snapshot off -- bash ~/script; echo "status $?"'
}

answer() {
    eventually last_line_is 'Type keep.*version:' || { screen; return 1; }
    type_line "$1"
}

@test "a change that matches an old commit needs no answer" {
    two_branches
    start 'git switch -q other'
    shows '^status 0'
    not_on_screen sbx-net:
    same "$(cat .mcp.json)" other
}

@test "a committed, an uncommitted and a new change are each shown, then kept or put back" {
    two_branches
    for change in 'new-commit:echo new >.mcp.json; git commit -qam "$RANDOM"' 'uncommitted:echo new >.mcp.json' \
        'new-path:echo new >.mcp.json'; do
        for reply in :restored keep:kept; do
            git reset -q --hard other
            [[ $change != new-path* ]] || rm .mcp.json
            start "${change#*:}; exit 3"
            shows '^ +\+ new$'
            [[ $change == new-path* ]] || shows '^ +- other$'
            answer "${reply%:*}"
            shows '^status 3'
            same "$(reviews)" ".mcp.json ${change%%:*} ${reply#*:}"
            same "$(records '.kind == "protect"' .by)" terminal
            if [[ $reply == keep* ]]; then grep -q new .mcp.json; else fails grep -q new .mcp.json; fi
            type_line clear
            hides status
        done
    done
}

@test "each protected path has its own question" {
    two_branches
    start 'echo one >.claude/settings.json; echo two >.claude/new; echo three >.mcp.json'
    shows '\+ two'
    answer keep
    shows '\+ three'
    answer yes
    shows '^status 0'
    same "$(cat .claude/settings.json .claude/new .mcp.json | xargs)" 'one two main'
    same "$(saved .mcp.json)" three
}

@test "keys typed ahead and the terminal's replies are no answer" {
    two_branches
    start 'echo new >.mcp.json; echo started; until test -e finish; do sleep 0.05; done; printf "\e[6n\e[c"'
    shows '^started'
    type_line keep
    touch finish
    shows '\+ new'
    answer keep # A reply that was still waiting would spoil this word.
    shows '^status 0'
    same "$(cat .mcp.json)" new
    rm finish
    start 'echo newer >.mcp.json; echo again; until test -e finish; do sleep 0.05; done'
    shows '^again'
    type_line keep
    touch finish
    answer ''
    shows 'put back as'
    same "$(cat .mcp.json)" new
}

@test "Ctrl-C and Ctrl-D put back this change and all the rest" {
    two_branches
    for key in C-c C-d; do
        start "echo $key >.claude/settings.json; echo new >.mcp.json; git commit -qm new .mcp.json"
        shows "\+ $key"
        shows 'Type keep'
        press $key
        shows 'saved in'
        at_prompt
        same "$(cat .claude/settings.json .mcp.json | xargs)" 'main main'
        git reset -q --hard HEAD~
    done
}

@test "the diff is escaped and bounded, and says when it is not whole" {
    two_branches
    start 'printf "\e[2J\e]2;title\a\rhidden\0end\n" >".claude/$(printf "a\e[8m\nb")"; seq 100000 >.mcp.json'
    shows '^  .claude/a\\x1b\[8m\\x0ab \(added'
    shows '^ +\+ \\x1b\[2J\\x1b\]2;title\\x07\\x0dhidden\\x00end$'
    not_on_screen 'NOT ALL'
    answer ''
    shows 'NOT ALL IS SHOWN'
    shows '\+ 119$'
    not_on_screen '\+ 120$'
    answer ''
    shows '^status 0'
    is_clean
}
