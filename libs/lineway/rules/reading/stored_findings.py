"""Encodes findings. Untraced outputs often share their candidates, which are stored and decoded only once."""

from msgspec import Struct
from msgspec.structs import replace

from lineway.rules.lineage.evidence import decode, encode
from lineway.rules.lineage.readings import Findings
from lineway.rules.sql.results import Analysis


class _Stored(Struct, frozen=True, omit_defaults=True):
    analysis: Analysis = Analysis()
    names: tuple[str, ...] = ()
    # For a write's place, this maps the place of an untraced output to that of the one which holds its candidates.
    repeats: dict[int, dict[int, int]] = {}


def encode_findings(findings: Findings) -> bytes:
    writes, repeats = list(findings.analysis.writes), dict[int, dict[int, int]]()
    for number, write in enumerate(writes):
        untraced, holders = list(write.untraced), dict[int, int]()
        for place, each in enumerate(write.untraced):
            if each.candidates and (holder := holders.setdefault(id(each.candidates), place)) != place:
                untraced[place] = replace(each, candidates=())
                repeats.setdefault(number, {})[place] = holder
        writes[number] = replace(write, untraced=tuple(untraced))
    return encode(_Stored(replace(findings.analysis, writes=tuple(writes)), findings.names, repeats))


def decode_findings(body: bytes) -> Findings:
    stored = decode(body, _Stored)
    writes = list(stored.analysis.writes)
    for number, holders in stored.repeats.items():
        untraced = list(writes[number].untraced)
        for place, holder in holders.items():
            untraced[place] = replace(untraced[place], candidates=untraced[holder].candidates)
        writes[number] = replace(writes[number], untraced=tuple(untraced))
    return Findings(replace(stored.analysis, writes=tuple(writes)), stored.names)
