# shellcheck shell=bash
# For tests of `sbx-net proxy`.

start_proxy() {
    : >~/notices
    serve sbx-net proxy "$@" 2>~/notices
    eventually grep -q listening ~/notices
}

# Makes NAME.pem and NAME.key. Further arguments are for `openssl req`, and override the EC key.
make_ca() {
    local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256)
    [[ $* != *-newkey* ]] || key=()
    openssl req -x509 -nodes -days 2 -subj "/CN=$1" "${key[@]}" -keyout "$1.key" -out "$1.pem" "${@:2}" 2>/dev/null
}

# Prints the value of a series, named without the prefix.
metric() {
    curl -sf 127.0.0.1:9090/metrics | awk -v name="sbx_net_$1" '$1 == name { print $2 }'
}

metric_is() {
    [[ $(metric "$1") == "$2" ]]
}
