"""Compares what reads cost a restricted caller and an admin on a large graph, and prints a Markdown table.

python -m tests.bench.restricted_reads [--data-dir DIR] [--edges N] [--only TEXT]

One table in eleven is hidden, all over the graph. The two callers take turns, and the cheapest turn of each counts,
because the server's background work can only add to one.
"""

import time
from pathlib import Path

import click

from tests.bench.large_graph import SERVICE
from tests.bench.reads import Server, cases, large_graph_up

_HIDDEN = f"{SERVICE}.dw.*.invoices_*"
_SECONDS_A_CASE, _LEAST_ROUNDS, _SECONDS_A_TURN = 2, 5, 0.1


def cpu_nanoseconds(server):
    """Linux's scheduler counts finely enough for a read of a millisecond, which `cpu_times` does not."""
    tasks = (task for each in server.processes() for task in Path(f"/proc/{each.pid}/task").glob("*/schedstat"))
    return {task: int(task.read_text().split()[0]) for task in tasks}


def compare(servers, case, domains):
    for server in servers:
        began = time.monotonic()
        server.open(*cases(0)[case]).read()
    count = max(1, min(40, int(_SECONDS_A_TURN / (time.monotonic() - began))))
    costs, deadline = [[] for _ in servers], time.monotonic() + _SECONDS_A_CASE
    while len(costs[0]) < _LEAST_ROUNDS or time.monotonic() < deadline:
        requests = [cases((len(costs[0]) * count + number) % domains)[case] for number in range(count)]
        for server, spent in zip(servers, costs, strict=True):
            before = cpu_nanoseconds(server)
            for request in requests:
                server.open(*request).read()
            spent.append(sum(now - before.get(task, 0) for task, now in cpu_nanoseconds(server).items()) / 1e6 / count)
    admin, restricted = map(min, costs)
    return f"| {case} | {admin:,.1f} | {restricted:,.1f} | {restricted / admin:.2f} |"


@click.command()
@click.option("--data-dir", type=click.Path(path_type=Path), help="Keep the graph here; reuse it if it is there.")
@click.option("--edges", default=1_000_000, type=click.IntRange(10_000), help="For a graph that is yet to be built.")
@click.option("--only", default="", help="Only the cases whose names hold this.")
def main(data_dir, edges, only):
    with large_graph_up(data_dir, edges) as (up, counts):
        call = up.lineway.call
        began = time.monotonic()
        stored = call("PUT", "/restrictions", {"restrictions": [{"assets": _HIDDEN, "groups": ["finance"]}]})
        hidden, seconds = stored["restrictions"][0]["matched"], time.monotonic() - began
        click.echo(
            f"{counts['edges']:,} edges; hiding {hidden:,} of {counts['assets']:,} assets took {seconds:.1f} s\n"
        )
        try:
            outsider = up.lineway.new_token("read")
            click.echo("| Read | Admin, CPU ms | Restricted, CPU ms | Ratio |\n|---|--:|--:|--:|")
            for case in cases(0):
                if only.lower() in case.lower():
                    click.echo(compare([Server(up), Server(up, outsider)], case, counts["domains"]))
        finally:
            call("PUT", "/restrictions", {"restrictions": []})


if __name__ == "__main__":
    main()
