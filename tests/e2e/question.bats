#!/usr/bin/env bats
# The question on the run's own terminal.
load common
load screen

QUESTION='allow a connection to'

# Starts a shell in the sandbox, with these options.
open_box() {
    open_terminal
    type_line "sbx-net run --quiet --env 'PS1=box> ' $* -- bash --norc"
    shows '^box>'
}

fetch() { type_line "curl -sS ${2-} http://$1/"; }

answer() {
    shows "^ +$1\$"
    outlast_key_guard
    press "${@:2}"
}

answers() { records '.event == "approval"' '.host, .answer, .by' | xargs; }
project_list() { grep -v '^#' ~/.config/sbx-net/projects/*/allowlist; }

@test "o lets the waiting connection through, and the next one asks again" {
    open_box
    fetch bad.test
    shows 'calls itself "curl"'
    answer bad.test:80 o
    shows '^hello from bad.test'
    fetch bad.test
    answer bad.test:80 n
    shows 'the user declined it'
    same "$(records '.event == "connect"' '.verdict, .reason' | xargs)" 'allow approved deny declined'
}

@test "y and n hold for the run, for that host and those ports, and save nothing" {
    open_box
    type_line 'curl -s http://good.test/ https://good.test/ http://bad.test/ http://bad.test/ http://good.test:8080/ >out'
    answer good.test:80 y
    answer bad.test:80 n
    answer good.test:8080 n
    eventually grep -q 'refused good.test:8080' out
    same "$(grep -c 'hello from good' out) $(grep -c 'refused bad.test' out)" '2 2'
    same "$(answers)" 'good.test run terminal bad.test decline terminal good.test decline terminal'
    same "$(ls ~/.config/sbx-net)" ''
}

@test "p, a and d are saved to the right lists, and only after Enter" {
    open_box
    fetch good.test
    answer good.test:80 p
    shows 'Press Enter to always allow it in this project'
    same "$(ls ~/.config/sbx-net)" ''
    press Enter
    shows '^hello from good.test'
    fetch six.test
    answer six.test:80 a Enter
    shows '^hello from six.test'
    fetch bad.test
    answer bad.test:80 d
    shows 'Press Enter to never'
    press Enter
    shows 'a deny rule covers it'
    same "$(project_list | xargs)" 'good.test !bad.test'
    same "$(grep -v '^#' "$ALLOWLIST" | xargs)" '@default six.test'
    same "$(records '.event == "connect"' .reason | xargs)" 'approved approved deny-rule'
}

@test "a stray key between a letter and Enter saves nothing" {
    open_box
    fetch bad.test
    answer bad.test:80 a
    shows 'Press Enter'
    press x
    hides 'Press Enter'
    press Enter
    answer bad.test:80 o
    shows '^hello from bad.test'
    same "$(ls ~/.config/sbx-net)" ''
}

@test "an Enter that follows y out of habit does not reach the command" {
    open_terminal
    type_line "sbx-net run -- sh -c 'curl -s http://bad.test/; read line; echo got \$line'"
    answer bad.test:80 y
    shows '^hello'
    press Enter
    type_line word
    shows '^got word'
}

@test "an answer that cannot be saved holds for the run, and says so" {
    touch "$ALLOWLIST"
    chmod 400 "$ALLOWLIST"
    open_box
    fetch bad.test
    answer bad.test:80 a Enter
    shows 'holds for this run only'
    shows 'hello from bad.test'
}

@test "keys in the first half second, or in mid-sentence, go to the command and are no answer" {
    cat >typist.py <<'END'
import os, pty, select, sys, time
pid, terminal = pty.fork()
if pid == 0:
    os.execvp("sbx-net", ["sbx-net", "run", "--", "sh", "-c", "curl -s http://bad.test/; read line; echo got $line"])
def read_to(text, seen=b""):
    while text not in seen:
        seen += os.read(terminal, 4096)
    return seen
read_to(b"stop asking")
# Time is the subject: the typing goes on past the first half second, with no gap of 0.3 s until its end.
KEY_GAP_SECONDS, PAUSE_SECONDS = 0.05, 0.8
for _ in range(20):
    os.write(terminal, b"y")
    time.sleep(KEY_GAP_SECONDS)
time.sleep(PAUSE_SECONDS)
os.write(terminal, b"n")
read_to(b"declined")
os.write(terminal, b"!\r")
read_to(b"got yy")
END
    python3 typist.py
    same "$(answers)" 'bad.test decline terminal'
}

@test "the terminal's replies are no answer, even late and in pieces, and reach the command" {
    cat >replier.py <<'END'
import os, pty, time
pid, terminal = pty.fork()
if pid == 0:
    os.execvp("sbx-net", ["sbx-net", "run", "--", "sh", "-c", "stty raw; curl -s http://bad.test/; head -c 9 >got; echo over"])
def read_to(text, seen=b""):
    while text not in seen:
        seen += os.read(terminal, 4096)
read_to(b"stop asking")
# Time is the subject: each piece comes after a pause that would let a key count.
PAUSE_SECONDS = 0.6
for piece in b"\x1b[?1;2$", b"y", b"\x1b]l", b"y", b"\x1b\\", b"\x9b?1$y", b"\x1b[M yy", b"n":
    time.sleep(PAUSE_SECONDS)
    os.write(terminal, piece)
read_to(b"over")
END
    python3 replier.py
    same "$(answers)" 'bad.test decline terminal'
    same "$(cat got)" $'\e[?1;2$y\e'
}

@test "output cannot hide the question, or make the real terminal answer it" {
    cat >trick <<'END'
printf '\033[2J\033[H    good.test:443\n\033[?7l\033[3;5r\033[8m\033(0\033[?1003h\033]0;y'
curl -s http://bad.test/ >out &
while sleep 0.05; do printf '\033[5n\033[c\033[?1$p\033[21t\005'; done
END
    open_terminal
    type_line 'sbx-net run -- sh trick'
    shows '^ +bad.test:80$'
    not_on_screen good.test
    [[ $(term capture-pane -pe) != *$'\e[8m'* ]]
    outlast_key_guard
    same "$(answers)" ''
    press y
    eventually grep -q hello out
}

@test "a look-alike host or program name is shown for what it is" {
    cp /usr/bin/curl $'good.test:443\e[m'
    open_box
    type_line './good.* -s http://good.test.xn--80ak6aa92e.bad.test/'
    shows 'Mind the end of the name: \.bad\.test$'
    shows 'international name'
    shows 'calls itself "good_test_443__"'
}

@test "Ctrl-C refuses the question and reaches the command" {
    open_terminal
    type_line "sbx-net run -- sh -c 'curl -s http://bad.test/; sleep 60'; echo next"
    shows "$QUESTION"
    press C-c
    hides "$QUESTION"
    at_prompt
    same "$(answers)" 'bad.test cancel terminal'
    logged '.status == 130'
}

@test "after Ctrl-Z and fg the question is back, unless a new rule answers it" {
    open_terminal
    type_line 'sbx-net run -- curl -s http://bad.test/ http://good.test/'
    shows "$QUESTION"
    press C-z
    shows Stopped
    not_on_screen "$QUESTION"
    run -0 sbx-net status
    said stopped
    type_line fg
    answer bad.test:80 y
    shows good.test:80
    press C-z
    hides "$QUESTION"
    at_prompt
    type_line 'sbx-net allow good.test; fg'
    shows '^hello from good.test'
}

@test "a run in the background says that it waits, and asks after fg" {
    open_terminal
    type_line 'sbx-net run -- curl -s http://bad.test/ &'
    shows 'bad.test:80 is waiting for an answer'
    type_line fg
    answer bad.test:80 y
    shows '^hello from bad.test'
}

@test "in a pipeline the question comes between the lines, and no output is lost" {
    open_terminal
    type_line "sbx-net run -- sh -c 'curl -s http://bad.test/ & until test -e go; do sleep 0.02; done; echo meanwhile; touch printed; wait' | cat"
    shows "$QUESTION"
    touch go
    eventually test -e printed
    outlast_key_guard
    not_on_screen '^meanwhile'
    press y
    shows '^meanwhile'
    shows '^hello from bad.test'
    at_prompt
}

@test "after a timeout new hosts are refused at once, until the next keystroke" {
    open_box --approval-timeout 1
    type_line 'curl -s http://bad.test/ http://good.test/ | grep -c nobody'
    shows '^2$'
    same "$(answers)" 'bad.test timeout null'
    asked '^good.test:80 +refused'
    fetch six.test
    shows '^ +six.test:80'
}

@test "a flood of names is bounded, and s stops the asking" {
    open_box --allow good.test
    type_line "curl -sZ --parallel-immediate --parallel-max 300 'http://n[1-300].bad.test/' >/dev/null; echo over"
    shows "$QUESTION"
    eventually logged '.host == "n300.bad.test"'
    full() { [[ $(sbx-net approve --list | wc -l) == 32 ]]; }
    eventually full
    logged '.reason == "limit"'
    outlast_key_guard
    press s
    shows '^over'
    type_line 'curl -s http://six.test/ http://good.test/'
    shows 'six.test:80: the user declined it'
    shows '^hello from good.test'
    same "$(looked_up)" good.test
}

cursor_is_at() { [[ $(term display -p '#{cursor_x},#{cursor_y}') == "$1" ]]; }

# Starts a program, has a connection made from beside it, and compares the screens. The program has
# drawn its screen when that shows the pattern, and the cursor is in its place.
comes_back() { # COMMAND PATTERN CURSOR
    open_terminal
    type_line "clear; sbx-net run -- sh -c '(until test -e go; do sleep 0.05; done; curl -s http://bad.test/ >out) & exec $1'"
    shows "$2"
    eventually cursor_is_at "$3"
    before=$(term capture-pane -pe \; display -p '#{cursor_x} #{cursor_y} #{alternate_on} #{mouse_any_flag}')
    touch go
    answer bad.test:80 y
    eventually grep -qs hello out
    restored() { [[ $(term capture-pane -pe \; display -p '#{cursor_x} #{cursor_y} #{alternate_on} #{mouse_any_flag}') == "$before" ]]; }
    eventually restored || { echo "$before"; screen; false; }
}

@test "vim's screen comes back" {
    seq 100 >text
    echo 'set mouse=a ttymouse=sgr number' >vimrc
    comes_back 'vim -N -u vimrc --cmd "set shortmess+=F" +12 text' ' 20 20' 4,11
}

@test "less's screen comes back" {
    seq 100 >text
    comes_back 'less -Ps: text' '^29$' 1,29
}

@test "a shell's screen comes back" {
    comes_back 'env PS1=box: bash --norc' '^box:' 4,0
}

@test "an inline interface that redraws itself carries on in place" {
    cat >agent <<'END'
printf 'history\n\033[1;32m\n\n'
while sleep 0.01; do printf '\033[2A\033[J╭ working ╮\n╰─────────╯\n'; done
END
    comes_back 'sh agent' working 0,3
}
