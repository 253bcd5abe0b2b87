#!/usr/bin/env python3
"""An exec plugin. It notes each run in $RUNS, and does the next step of the plan in its argument, or the last."""

import json
import os
import signal
import sys
import time
from pathlib import Path

info = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
runs, plan = Path(os.environ["RUNS"]), json.loads(sys.argv[1])
step = plan[min(len(runs.read_text().splitlines()), len(plan) - 1)]
with runs.open("a") as notes:
    print(json.dumps({"info": info, "pid": os.getpid()}), file=notes)

if step.pop("hang", False):
    signal.alarm(300)
    signal.pause()
if "lifetime" in step:
    step["expirationTimestamp"] = time.strftime("%FT%TZ", time.gmtime(time.time() + step.pop("lifetime")))
status = step.pop("exit", 0)
print(step.get("noise", ""), json.dumps({"kind": "ExecCredential", "apiVersion": info["apiVersion"], "status": step}))
sys.exit(status)
