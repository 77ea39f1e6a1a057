"""Usage, on the test network: run.py [PART...]   See docs/performance.md."""
import sys

import fleet
import footprint
import gateway
import harness
import relay
import repository
import snapshots
import tracing

PARTS = {
    "start": footprint.measure_start,
    "repository": repository.measure,
    "idle": footprint.measure_idle,
    "fleet": fleet.measure,
    "relay": lambda: relay.measure(relay.measure_targets),
    "bulk": lambda: relay.measure(relay.measure_bulk),
    "requests": lambda: relay.measure(relay.measure_requests),
    "inspection": lambda: relay.measure(relay.measure_inspection),
    "gateway": gateway.measure,
    "work": footprint.measure_work,
    "tracing": tracing.measure,
    "snapshots": snapshots.measure_checkout,
    "snapshots-growth": snapshots.measure_growth,
}

harness.enter_home()
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
