"""Events for graphs of a given shape."""

import random

from tests.support.events import column, event, mapped, schema, table

COLUMNS = ("id", "amount", "day")


def copied(sources, target, job):
    """A job that makes each of `target`'s columns from the same column of every source."""
    inputs = [table(name, schema=schema(*COLUMNS)) for name in sources]
    columns = {name: [column(source, name) for source in inputs] for name in COLUMNS}
    return event(inputs, [mapped(table(target, schema=schema(*COLUMNS)), columns)], job=job)


def layered(layers=10, width=50):
    """`source` feeds the first layer. A later table reads two of the layer before; a tenth, an earlier one too."""
    chance = random.Random(1)
    for layer in range(layers):
        for row in range(width):
            near = {f"t{layer - 1}_{(row + step) % width}" for step in (0, chance.randrange(1, 6))}
            if layer > 2 and chance.random() < 0.1:
                near.add(f"t{chance.randrange(layer - 1)}_{chance.randrange(width)}")
            yield copied(sorted(near) if layer else ["source"], f"t{layer}_{row}", job=f"build_{layer}_{row}")


def hub(consumers):
    return [copied(["hub"], f"consumer_{number}", job=f"consume_{number}") for number in range(consumers)]
