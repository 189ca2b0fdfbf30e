"""Run every benchmark, or those named, and print the figures that docs/benchmarks.md quotes."""

import os
import subprocess
import sys

TOPICS = {
    "engine": "The life cycle",
    "moa": "Beside CapyMOA",
    "trees": "Trees",
    "active": "Active learning",
    "evaluate": "Your own models",
    "adapters": "Adapted learners",
    "advise": "Advice",
    "history": "Attributes made from labels",
    "monitor": "Monitoring",
    "readers": "Reading files",
    "logs": "Joining logs",
    "universes": "Universes",
    "sweeps": "Sweeps",
    "inspection": "Inspecting and exporting",
    "report": "Reports",
    "scale": "Start-up and scale",
    "memory": "Ten million rows",
}
ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

failed = False
for topic in sys.argv[1:] or [name for name in TOPICS if name != "monitor"]:  # see its docstring
    print(f"\n## {TOPICS[topic]}\n", flush=True)
    # A process for each, so that one's memory and threads do not weigh on the next.
    command = [sys.executable, "-m", f"benchmarks.{topic}"]
    failed |= subprocess.run(command, env=os.environ | ONE_CORE).returncode != 0
sys.exit(failed)
