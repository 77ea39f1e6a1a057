#!/usr/bin/env bats
# Local services: forwarded ports and granted sockets.
load common

serve_host() { # ADDRESS PORT
    serve python3 -m http.server -d /mnt/www -b "$1" "$2" >/dev/null 2>&1
    eventually curl -so /dev/null --connect-to "::[$1]:$2" --connect-to "::$1:$2" "http://localhost:$2/"
}

serve_inside() {
    inside "python3 -m http.server -d /mnt/www -b $1 $2 >/dev/null 2>&1 &"
    eventually inside "curl -so /dev/null http://localhost:$2/"
}

@test "--host-port joins both loopback addresses to that one port of the host" {
    serve_host 127.0.0.1 7200
    serve_host ::1 7201
    run -7 box -- curl -s http://127.0.0.1:7200/
    box --host-port 7200 --host-port 80:7201 -- sh -ec '
        for url in 127.0.0.1:7200 [::1]:7200 127.0.0.1 [::1]; do
            curl -sS http://$url/large | cmp - /mnt/www/large
        done
        exits 7 curl -s http://localhost:7201/'
    same "$(records '.event == "connect"' '.via, .host, .port' | uniq)" $'host-port localhost 7200\nhost-port localhost 7201'
    same "$(records '.event == "close"' .address | uniq | xargs)" '127.0.0.1 ::1'
}

@test "--publish appears on both loopback addresses of the host, and nowhere else" {
    start_box --publish 7300 --publish 7301:3000
    fails curl -s http://127.0.0.1:7300/ # the reset may come before or after curl has connected
    eventually logged '.error == "nothing listens on that port inside"'
    serve_inside 127.0.0.1 7300
    serve_inside ::1 3000
    for url in {127.0.0.1,'[::1]'}:{7300,7301}; do curl -sS "http://$url/large" | cmp - /mnt/www/large; done
    run -7 curl -s http://198.51.100.2:7300/
    curl -sSfZ --parallel-immediate --parallel-max 4 'http://127.0.0.1:7300/repo.git/HEAD?[1-200]' >out 2>/dev/null
    stop_box
    same "$(records '.event == "connect" and .via == "publish"' .port | wc -l)" 205
    logged '.event == "close" and .sent > 2e7'
    run -7 curl -s http://127.0.0.1:7300/
}

@test "publish and host-port add a port to a live run" {
    run -1 sbx-net publish 7310
    serve_host 127.0.0.1 7210
    start_box
    serve_inside 127.0.0.1 7310
    run -7 curl -s http://127.0.0.1:7310/
    run -1 inside 'sbx-net host-port 7210'
    sbx-net publish 7310
    curl -sSf http://127.0.0.1:7310/
    env -C / sbx-net host-port 7210
    inside 'curl -sSf http://127.0.0.1:7210/'
    same "$(records '.event == "forward"' '.via, .port' | xargs)" 'publish 7310 host-port 7210'
    sbx-net status | grep 'publish  *7310 on the host'
    run -1 sbx-net publish 7210:1
    said 'cannot listen on port 7210 of the host'
}

@test "a port that cannot be forwarded stops the run" {
    serve_host 127.0.0.1 7220
    for options in '--publish 7220' '--publish 7221:9050' '--host-port 9051:80' '--host-port 7221 --publish 7221' '--publish 0'; do
        # shellcheck disable=SC2086
        run -125 box $options -- touch ran
        [[ ! -e ran ]]
    done
    box --publish 7221 -- touch ran
}

@test "--socket grants one Unix socket" {
    folder=$(mktemp -d)
    paths=("$folder"/{one,two} ~/{one,two})
    serve python3 -c 'import socket, sys, time
sockets = [socket.create_server(path, family=socket.AF_UNIX) for path in sys.argv[1:]]; time.sleep(60)' "${paths[@]}"
    eventually test -S ~/two
    connect=(python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])')
    export MAX_ABI
    for MAX_ABI in 2 99; do
        for place in "$folder" ~; do
            box --socket "$place/one" -- "${connect[@]}" "$place/one"
            run -1 box --socket "$place/one" -- "${connect[@]}" "$place/two"
        done
    done
    run -125 box --socket /etc/hosts -- true
}
