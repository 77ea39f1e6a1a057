#!/usr/bin/env bats
# However a run ends, the terminal is usable afterwards.
load common
load screen

# What a full-screen program sets, and tmux can tell of.
FULL_SCREEN='\033[?1049h\033[?25l\033[?1003h\033[?1006h\033[?2004h\033[?1h\033=\033[4h\033[?7l\033[3;9r\033[8m\033(0'

state() {
    term display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{mouse_sgr_flag} #{keypad_cursor_flag}
        #{keypad_flag} #{insert_flag} #{wrap_flag} #{scroll_region_upper} #{scroll_region_lower}' | xargs
}

state_is() { [[ $(state) == "$1" ]]; }
USUAL='0 1 0 0 0 0 0 1 0 29'
CHANGED='1 0 1 1 1 1 1 0 2 8'

# Runs a command line under dash, which repairs nothing itself. It then prints a word and reads a line.
start() {
    rm -f ended go pasted
    write script "$1" 'touch ended' 'until test -e go; do sleep 0.02; done' 'echo legible' 'head -n 1 >pasted'
    type_line 'clear; dash script'
}

is_usable() {
    eventually test -e ended
    eventually nothing_left
    eventually state_is "$USUAL" || same "$(state)" "$USUAL"
    touch go
    shows 'legible'
    # With -e, tmux also prints the attributes and the character set of the text.
    same "$(term capture-pane -pe | grep -c $'[\e\016]')" 0
    term set-buffer $'text\n' \; paste-buffer -p
    eventually test -s pasted
    same "$(cat -v pasted)" text
    at_prompt
}

@test "after sbx-net, its proxy or the command is killed" {
    write program "printf '$FULL_SCREEN'" 'exec sleep 60'
    open_terminal
    for victim in '-KILL -ox sbx-net' '-TERM -ox sbx-net' '-KILL -x sbx-net.proxy' '-KILL -nx sbx-net' '-KILL -fx sleep.60'; do
        echo "pkill $victim"
        start 'sbx-net run -- sh program'
        eventually state_is "$CHANGED"
        # shellcheck disable=SC2086
        eventually pkill $victim
        is_usable
    done
}

@test "after sbx-net is killed in a run that never took the keys" {
    write program "printf '$FULL_SCREEN'" 'exec sleep 60'
    open_terminal
    start 'sbx-net run -- sh program </dev/null'
    eventually state_is "$CHANGED"
    pkill -KILL -ox sbx-net
    is_usable
}

@test "after sbx-net is killed while it shows a question" {
    write program "printf '$FULL_SCREEN'" 'curl -s http://bad.test/'
    open_terminal
    for command in 'curl -s http://bad.test/' 'sh program'; do
        start "sbx-net run -- $command"
        shows 'allow a connection to'
        pkill -KILL -ox sbx-net
        is_usable
        not_on_screen 'allow a connection to'
    done
}

@test "after a timeout, whose message can be read" {
    write program "printf '$FULL_SCREEN'" 'touch drawn' 'exec sleep 60'
    open_terminal
    start 'sbx-net run --timeout 2s -- sh program'
    is_usable
    [[ -e drawn ]]
    shows 'ended by the --timeout limit'
}

@test "after vim is killed" {
    write vimrc 'set mouse=a ttymouse=sgr'
    open_terminal
    start 'echo earlier; sbx-net run -- vim -N -n -u vimrc'
    shows '^~'
    pkill -KILL -x vim
    is_usable
    shows '^earlier'
}

# Prints every byte that a command writes to its terminal.
bytes_of() {
    TERM=xterm python3 -c 'import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
try:
    while data := os.read(terminal, 4096):
        os.write(1, data)
except OSError:
    pass' "$@" | cat -v
}

@test "the keyboard protocols are left, and an unfinished sequence is ended" {
    same "$(bytes_of sbx-net run -- sh -c 'printf "\033[>1u\033[>4;2m\033]0;"; kill -KILL $$')" \
        '^[[>1u^[[>4;2m^[]0;^X^[\^[[<1u^[[>4m'
}

@test "nothing is added to the output of a command that leaves the modes as they were" {
    seq 3 >text
    for command in 'echo plain' 'ls --color -d /' 'echo killed; kill -KILL $$' 'less -E text' 'vim -N -n -u NONE +redraw +q text' \
        'tput smcup; tput civis; tput smkx; tput setaf 1; tput sgr0; tput rmkx; tput cnorm; tput rmcup'; do
        expected=$(bytes_of sh -c "$command")
        [[ $expected ]]
        same "$(bytes_of sbx-net run -- sh -c "$command")" "$expected"
    done
}

@test "a command that succeeds keeps the modes that it has set" {
    same "$(bytes_of sbx-net run -- tput civis)" '^[[?25l'
    same "$(bytes_of sbx-net run -- sh -c 'tput civis; exit 1')" '^[[?25l^[[?25h'
}
