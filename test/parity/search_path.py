"""Importing this lets an entry point import scripts/lib/control_plane.py without a PYTHONPATH."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts/lib"))
