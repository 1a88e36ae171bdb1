"""What must hold for any input, and the samples that the fuzzer starts from."""

import json

from lineway.openlineage.secret_text import scrub_text
from lineway.openlineage.secrets import scrub
from tests.openlineage.test_secrets import LINEAGE, STRUCTURES, TEXTS


def check_scrubber(data):
    text = data.decode(errors="replace")
    event = json.dumps({"x": text}, ensure_ascii=len(data) % 2 == 0).encode()
    scrubbed = scrub(event)
    # The search for hints must pass over nothing that the rules would mask.
    assert json.loads(scrubbed)["x"].encode() == scrub_text(text.encode())
    assert scrub(scrubbed) is scrubbed
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return
    scrubbed = scrub(text.encode())
    json.loads(scrubbed)
    assert scrub(scrubbed) is scrubbed


TARGETS = {
    "scrubber": (check_scrubber, [text.encode() for text in (*TEXTS, *LINEAGE, *map(json.dumps, STRUCTURES))]),
}
