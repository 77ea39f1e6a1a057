# shellcheck shell=bash
# For tests against github_api.py.
github_answers() { curl -fso /dev/null https://api.github.com/graphql; }

setup_file() {
    if github_answers; then return; fi
    echo 'python3 /mnt/tests/network/github_api.py &' >/mnt/servers/start
    eventually github_answers
}

# Prints the writes that the server has carried out.
written() { cat /mnt/logs/sink; }
