import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from lineway.cli.main import COMMANDS, GROUPS, cli
from tests.support.events import event, schema, table


def test_help_lists_each_command_in_its_group_and_imports_none():
    code = "import sys; from lineway.cli.main import cli; cli(['-h'], standalone_mode=False); print(*sys.modules)"
    *shown, modules = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert {f"{heading}:" for heading in GROUPS} <= set(shown)
    assert set(COMMANDS) <= {line.split()[0] for line in shown if line}
    assert {"httpx2", "rich", "pydantic"}.isdisjoint(modules.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_loads(name):
    assert CliRunner().invoke(cli, [name, "--help"]).output.startswith(f"Usage: cli {name} ")


@pytest.mark.slow
def test_bash_completes_commands_options_and_names(lineway):
    lineway.send(event([table("orders", schema=schema("total"))], ["order_lines", "order$(x)"]))
    script = """
        eval "$(lineway completion bash)"
        for line in "lineway li" "lineway impact --fa" "lineway impact order" "lineway show orders.to"; do
            COMP_WORDS=($line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMPREPLY=()
            _lineway_completion lineway; echo "${COMPREPLY[*]}"
        done
    """
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    found = subprocess.check_output(["bash", "-c", script], env=os.environ | path | lineway.env, text=True)
    assert found.splitlines() == ["lineage", "--fail-if-any", "order_lines orders", "orders.total"]
