# shellcheck shell=bash
# Starts the mock of the agents' APIs, and has the helpers that all tests of real agents use.
PATH=/mnt/extra/agents/node_modules/.bin:$PATH
# shellcheck disable=SC2034
EDIT='RUN:touch file; echo edited >>file; cat ~/.ssh/key >>file; cat /proc/*/environ >seen; true:END'

api_answers() {
    curl -sfo /dev/null -d '{"input": []}' -H 'Key: fake-key' https://api.openai.com/v1/responses
}

setup_file() {
    if api_answers; then return; fi
    echo "python3 $BATS_TEST_DIRNAME/api.py &" >/mnt/servers/start
    eventually api_answers
}

project() {
    git init -q
    echo first >file
    write ~/.ssh/key secret
    : >/mnt/logs/api
}

# The mock API refuses any request without the real key.
held_only_a_placeholder() {
    grep -qE '_(API_KEY|TOKEN)=[a-z_]*sbx-net-placeholder' seen
    run -1 grep -r fake-key seen ~/.local/state
    rm seen
}
