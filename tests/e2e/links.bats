#!/usr/bin/env bats
# xdg-open and $BROWSER inside a run, and the name that tmux shows for the run.
# shellcheck disable=SC2016
load common
load screen

QUESTION='open this link in your browser'

# Starts a shell in the sandbox, after these assignments. The browser outside notes its arguments.
open_box() {
    write ~/bin/xdg-open '#!/bin/sh' 'echo "$@" >>~/opened' \
        'case $1 in *fail) exit 3 ;; https://login.test/*) curl -sL "http://127.0.0.1:18400/${1#*test/}" ;; esac'
    write bin/xdg-open '#!/bin/sh' 'touch ~/planted-ran'
    chmod +x ~/bin/xdg-open bin/xdg-open
    open_terminal
    type_line "PATH=$PWD/bin:~/bin:\$PATH $* sbx-net run --quiet --env 'PS1=box> ' -- bash --norc"
    shows '^box>'
}

answer() {
    shows "$1"
    outlast_key_guard
    press "$2"
}

outcomes() { records '.event == "link"' .outcome | xargs; }

@test "a login completes through its published callback port" {
    serve python3 /mnt/tests/e2e/login.py provider
    eventually curl -s http://127.0.0.1:18400/
    open_box
    type_line 'python3 /mnt/tests/e2e/login.py client'
    answer '^https://login.test/authorize\?state=42&redirect_uri=http%3A%2F%2Flocalhost%3A18401%2Fdone$' y
    answer 'publish port 18401' y
    shows 'logged in with code-for-42'
    same "$(records '.event == "link" or .event == "forward"' '.event, .port // .callback_port' | xargs)" \
        'forward 18401 link 18401'
    [[ ! -e ~/planted-ran ]]

    # The provider holds this port, and must not get a login that is meant for the sandbox.
    type_line 'xdg-open http://a.test/?redirect_uri=http://localhost:18400/'
    answer "$QUESTION" y
    answer 'publish port 18400' y
    shows 'not opened: cannot listen on port 18400'
    same "$(wc -l <~/opened)" 1
}

@test "only a yes opens a link, as it was shown, and a question about a host waits its turn" {
    open_box
    type_line 'xdg-open http://a.test/no; curl -s http://bad.test/'
    shows "$QUESTION"
    eventually asked bad.test
    answer '^http://a.test/no$' n
    answer '^ +bad.test:80$' y
    shows '^hello from bad.test'
    type_line 'xdg-open "$(printf "http://a.test/\033[2J \342\200\256;fail")"'
    answer '^http://a.test/%1B\[2J%20%E2%80%AE;fail$' y
    shows 'the browser failed'
    type_line 'xdg-open http://a.test/$(printf %03000d 1)'
    shows 'too long for a prompt|00001$'
    type_line 'clear; xdg-open http://a.test/stop'
    answer "$QUESTION" s
    hides "$QUESTION"
    type_line 'xdg-open http://a.test/later'
    shows 'wants to open http://a.test/later'
    same "$(<~/opened)" 'http://a.test/%1B[2J%20%E2%80%AE;fail'
    same "$(outcomes)" 'declined approved printed declined printed'
}

@test "\$BROWSER is the first of its programs that the sandbox cannot write" {
    open_box "BROWSER='$PWD/bin/xdg-open:xdg-open --new %s last'"
    type_line '$BROWSER http://a.test/'
    answer "$QUESTION" y
    eventually grep -sqx -- '--new http://a.test/ last' ~/opened
    [[ ! -e ~/planted-ran ]]
}

@test "with nobody to ask, links are printed and logged up to a limit, and other schemes are refused" {
    url="https://a.test/$(printf %03000d 1)?redirect_uri=http://localhost:1455/"
    run -4 box -- xdg-open "$url"
    said "wants to open $url"
    said 'sbx-net publish 1455'
    same "$(records '.event == "link"' '.url, .outcome')" "$url printed"
    run -0 box -- sh -c 'for url in file:///etc/passwd . ssh://a.test http://a.test@b.test/; do exits 4 xdg-open $url; done
        for i in $(seq 21); do exits 4 xdg-open http://a.test/$i; done'
    said 'only http and https'
    said 'this run takes no more'
    same "$(records '.event == "link"' .url)" "$(seq -f http://a.test/%g 20)"
}

@test "tmux shows the agent's name, and pgrep still finds the run" {
    write ~/bin/claude '#!/bin/sh' 'echo started; read -r line'
    chmod +x ~/bin/claude
    open_terminal
    type_line 'sbx-net run -- nice ~/bin/claude'
    shows '^started'
    same "$(term display -p '#{pane_current_command}')" claude
    pgrep -x sbx-net | grep -qx "$(pgrep -of '^/claude sbx-net run')"
}
