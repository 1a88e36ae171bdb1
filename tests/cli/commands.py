"""Runs `lineway ...` in the test's process, as `main` would."""

from click.testing import CliRunner

from lineway.base.errors import LinewayError
from lineway.cli.main import cli


def run(server, *arguments, status=0, stdin=None):
    """Everything that the command printed, once it has ended with `status`."""
    result = CliRunner().invoke(cli, [str(each) for each in arguments], input=stdin, env=server.env)
    output = result.output
    if isinstance(result.exception, LinewayError):
        output += f"Error: {result.exception}\n"
    elif result.exception and not isinstance(result.exception, SystemExit):
        raise result.exception
    assert result.exit_code == status, output
    return output
