"""Importing this lets an entry point import from scripts/lib and test/support without a PYTHONPATH."""

import sys
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[2] / folder) for folder in ("scripts/lib", "test/support")]
