#!/usr/bin/env bats
# Ranges of ports, published ports that move, and the hint at --host-port.
load common

serve_host() { # ADDRESS PORT
    write "$HOME/$2/port" "$2"
    serve python3 -m http.server -d "$HOME/$2" -b "$1" "$2" >/dev/null 2>>~/served
    eventually sh -c "ss -Hltn sport = :$2 | grep -q ."
}

@test "ports take ranges" {
    serve_host 127.0.0.1 7500
    serve_host 127.0.0.1 7501
    same "$(curl -sS 'http://127.0.0.1:[7500-7501]/port' | xargs)" '7500 7501'
    start_box --host-port 7500-7501 --publish 7510-7511:3000-3001
    sbx-net host-port 80-81:7500-7501
    same "$(inside 'curl -s http://127.0.0.1:{7500,7501,80,81}/port' | xargs)" '7500 7501 7500 7501'
    inside "python3 -m http.server -d /mnt/www 3001 >/dev/null 2>&1 &"
    eventually curl -sfo /dev/null http://127.0.0.1:7511/
    fails curl -s http://127.0.0.1:7510/
    run -1 sbx-net publish 7499-7500:4000-4001
    said 'only the ports before 7500 were added'
    stop_box
    for value in 7510-7509 7510-7511:3000 7510- 1-65535 7510-7511-7512; do
        run -125 box --publish "$value" -- true
    done
}

@test "a publish line of a file takes a free port if its own is busy, and says which" {
    write "$CONFIG" '[network]' 'publish = 7520:3000' 'publish = 7520:3000'
    run -0 box -- true
    same "$output" ''
    serve_host ::1 7520
    start_box
    port=$(sed -n 's/.*port 7520 of the host is busy, so port 3000 inside is published at localhost://p' ~/notices)
    inside "echo inner >port; python3 -m http.server 3000 >/dev/null 2>&1 &"
    eventually curl -sfo /dev/null "http://127.0.0.1:$port/"
    same "$(curl -sS "http://[::1]:"{"$port",7520}/port | xargs)" 'inner 7520'
    same "$(records '.event == "forward"' '.port, .inner_port')" "$port 3000"
    stop_box
    run -125 box --publish 7520:3000 -- true
    said 'cannot listen on port 7520 of the host'
}

@test "the summary names --host-port for a refused port on which the host listens" {
    serve_host 127.0.0.1 7530
    serve_host :: 7531
    serve_host 0.0.0.0 7532
    serve_host 198.51.100.2 7533
    serve_host 127.0.0.1 7534
    serve_host 127.0.0.1 7535
    # Nothing listens on 7536, the command never tries 7535, and it serves 7534 itself in the end.
    run -0 box -- sh -c '
        for url in 127.0.0.1:7530 [::1]:7531 127.0.0.1:7533 127.0.0.1:7534 127.0.0.1:7536; do
            exits 7 curl -s http://$url/ || exit
        done
        curl -so /dev/null http://0.0.0.0:7532/
        python3 -c "import socket; server = socket.create_server((\"\", 7534)); socket.create_connection((\"localhost\", 7534))"'
    same "$(grep -e --host-port <<<"$output" | xargs)" '--host-port 7530 --host-port 7531 --host-port 7532'
    [[ ! -s ~/served ]]
    run -0 box --host-port 7530 -- curl -sS http://127.0.0.1:7530/port
    same "$output" 7530
}
