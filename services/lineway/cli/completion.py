"""`lineway completion`: prints the script with which a shell completes commands, options and names."""

import click
from click.shell_completion import shell_complete


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script with which SHELL completes commands, options, and the names of assets and pipelines.

    \b
    eval "$(lineway completion bash)"    # in ~/.bashrc
    autoload -U compinit && compinit && eval "$(lineway completion zsh)"    # in ~/.zshrc
    lineway completion fish > ~/.config/fish/completions/lineway.fish
    """
    shell_complete(context.find_root().command, {}, "lineway", "_LINEWAY_COMPLETE", f"{shell}_source")
