"""The tools. Only this package prints, exits or knows click.

`hsm-verb-noun` is the command `verb_noun` in the module of that name. Each imports the library
lazily, so that --help is quick.
"""

import os

# Work is spread over jobs, so a job takes one thread unless told otherwise.
# This must happen before numpy or torch is imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")
for _library in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(_library, os.environ["OMP_NUM_THREADS"])
