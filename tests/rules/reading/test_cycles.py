import random

from lineway.rules.reading.cycles import cycles


def reachable(edges, start):
    found, size = {target for source, target in edges if source == start}, 0
    while len(found) > size:
        size, found = len(found), found | {target for source, target in edges if source in found}
    return found


def test_a_cycle_is_the_nodes_that_reach_each_other():
    for seed in range(200):
        chance = random.Random(seed)
        edges = [(chance.randrange(8), chance.randrange(8)) for _ in range(chance.randrange(14))]
        reach = {node: reachable(edges, node) for node in range(8)}
        expected = {node: {other for other in reach[node] if node in reach[other]} for node in reach}
        assert cycles(edges) == {node: members for node, members in expected.items() if members}


def test_a_long_chain_needs_no_recursion():
    assert len(cycles((node, (node + 1) % 5000) for node in range(5000))) == 5000
