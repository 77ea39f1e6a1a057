#!/usr/bin/env bats
# `sbx-net proxy`, with no sandbox.
load common
load screen
load gateway

@test "HTTP and SOCKS5 share the port, meet the same gate, and are logged with the client" {
    start_proxy --listen 127.0.0.1:3128 --allow good.test
    for way in '-x 127.0.0.1:3128' '-px 127.0.0.1:3128' '-x socks5h://127.0.0.1:3128'; do
        refused=22
        [[ $way != *socks* ]] || refused=97
        # shellcheck disable=SC2086
        same "$(curl -sf $way http://good.test/ && exits $refused curl -sf $way http://bad.test/ && echo refused)" $'hello from good.test\nrefused'
    done
    kill "${STARTED[0]}"
    wait "${STARTED[0]}"
    same "$(records '.event == "connect"' '.via, .verdict, .client')" "$(printf '%s 127.0.0.1\n' {http,connect,socks5}' '{allow,deny})"
    logged '.event == "exit" and .status == 0 and .denied == 3'
    nothing_left
}

@test "rules reload, and questions can be answered from outside or on its terminal" {
    write "$ALLOWLIST" ''
    open_terminal
    type_line 'sbx-net proxy --listen localhost:3128'
    shows listening
    sbx-net allow good.test
    eventually logged '.event == "reload"'
    curl -sf -x 127.0.0.1:3128 http://good.test/
    serve curl -sfo ~/first -x 127.0.0.1:3128 http://bad.test/
    shows bad.test:80
    outlast_key_guard
    press y
    eventually grep -qs hello ~/first
    serve curl -sfo ~/second -x 127.0.0.1:3128 http://a.good.test/
    eventually asked a.good.test
    sbx-net approve --allow a.good.test
    eventually grep -qs hello ~/second
    press C-c
    at_prompt
    nothing_left
}

@test "it listens beyond the loopback only for named clients" {
    run -2 sbx-net proxy --listen 0.0.0.0:3128
    said --client
    start_proxy --listen '[::]:3128' --client 198.51.100.2 --allow good.test
    curl -sf -x 198.51.100.2:3128 http://good.test/
    fails curl -sf -x '[2001:db8::2]:3128' http://good.test/
    logged '.reason == "unknown-client" and .client == "2001:db8::2"'
    run -2 sbx-net proxy --listen 127.0.0.1:3128
    said 'already in use'
}

@test "a run uses one on another host as its upstream proxy, and needs both to agree" {
    echo "env -C / HOME=$HOME sbx-net proxy --listen 198.51.100.1:3128 --client 198.51.100.0/24 --allow good.test \
        --log $HOME/gateway 2>$HOME/notices &" >/mnt/servers/start
    eventually grep -qs listening ~/notices
    through=(box --allow good.test --allow bad.test --upstream-proxy)
    for scheme in http socks5h; do
        same "$("${through[@]}" $scheme://198.51.100.1:3128 -- curl -sS https://good.test/)" 'hello from good.test'
        fails "${through[@]}" $scheme://198.51.100.1:3128 -- curl -sS https://bad.test/
    done
    same "$(jq -r 'select(.event == "connect") | [.host, .verdict, .client] | join(" ")' ~/gateway | sort -u | xargs)" \
        'bad.test deny 198.51.100.2 good.test allow 198.51.100.2'
}

@test "a closed standard stream never takes the log's place, here or in a run with no sandbox" {
    serve sh -c 'exec sbx-net proxy --listen 127.0.0.1:3128 --allow good.test <&- 2>~/notices'
    eventually grep -qs listening ~/notices
    curl -sf -x 127.0.0.1:3128 http://good.test/
    logged '.event == "connect" and .verdict == "allow"'
    sh -c 'exec sbx-net run --enforcement off --log ~/bare -- true 2>&-'
    same "$(jq -r .event ~/bare | xargs)" 'start exit'
}
