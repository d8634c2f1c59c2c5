"""`python -m hsm.cli verb-noun ...`, which is what bin/hsm-verb-noun runs."""

import importlib
import sys

_name = sys.argv.pop(1).replace("-", "_")
getattr(importlib.import_module(f"hsm.cli.{_name}"), _name)()
