#!/usr/bin/env bats
# Prometheus's own checker reads the gateway's metrics.
load ../e2e/common
load ../e2e/gateway

@test "promtool accepts the metrics" {
    make_ca root
    start_proxy --listen 127.0.0.1:3128 --metrics 127.0.0.1:9090 --ca root.pem --ca-key root.key --allow good.test
    curl -sf -x 127.0.0.1:3128 http://good.test/
    curl -sf 127.0.0.1:9090/metrics >scraped
    grep -qxF 'sbx_net_connections_total{verdict="allow",reason="rule"} 1' scraped
    run -0 promtool check metrics <scraped
    same "$output" ''
    fails promtool check metrics < <(sed 's/_total//' scraped)
}
