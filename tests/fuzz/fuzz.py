"""Coverage-guided fuzzing of the code that reads producers' bytes. Needs `pip install atheris`.

python -m tests.fuzz.fuzz TARGET [libFuzzer options, such as -max_total_time=600]
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["lineway"]):
    from tests.fuzz.targets import TARGETS

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"Name a target: {', '.join(TARGETS)}")
    check, samples = TARGETS[sys.argv[1]]
    corpus = Path(tempfile.mkdtemp(prefix="lineway-fuzz-"))
    for number, sample in enumerate(samples):
        (corpus / f"sample-{number}").write_bytes(sample)
    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}/", "-timeout=30", *sys.argv[2:]], check)
    atheris.Fuzz()
