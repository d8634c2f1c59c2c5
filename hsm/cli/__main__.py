"""`python -m hsm.cli verb-noun ...`, which is what bin/hsm-verb-noun runs."""

import sys

from hsm.cli.base import tool_named

tool_named(sys.argv.pop(1))()
