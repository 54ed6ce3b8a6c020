"""The command line. Each command imports what it needs, so that `--help` and `list` start at once."""

import errno
import gc
import io
import sys
from typing import Annotated

import typer

from twinbench.cli import (
    benchmark,
    compare,
    data,
    groups,
    index,
    match,
    publishing,
    results,
    search,
    show,
    stack,
    tracking,
    train,
)
from twinbench.core.errors import UserError
from twinbench.core.progress import notice
from twinbench.core.urls import without_secrets_of

_FULL = "Finished work is kept: free some space, and run this again."
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_CURES: dict[int | None, str] = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EFBIG: "Finished work is kept: raise `ulimit -f`, or write to a disk that takes larger files.",
    errno.EMFILE: "Raise `ulimit -n`, or use fewer --jobs.",
    errno.EROFS: "Name a folder that you can write to.",
    errno.EACCES: "Check its permissions, or name another path.",
}

app = typer.Typer(
    help="Benchmark learned similarity between tables, in lakes, and between SQL patterns of questions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_BENCHMARKING = (benchmark, data, show, results, publishing, tracking)
_USING = (train, compare, index, search, groups, stack, match)
for commands in (*_BENCHMARKING, *_USING):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        print(f"twinbench {metadata.version('twinbench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command in `sys.argv`, and exit: with 2 after a mistake that one line explains."""
    # Imports and stored results make many objects that stay. By default, Python spends a tenth of a quick
    # command on looking through them for garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):  # cells may be in any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        status = app(prog_name="twinbench", standalone_mode=False)
    except UserError as error:
        status = _fail(str(error))
    except typer.TyperException as error:
        message = error.format_message()  # empty where the help was shown instead
        status = _fail(f"{message.rstrip('.')}. See --help.") if message else 2
    except OSError as error:
        cure = _CURES.get(error.errno, "Check the path.")
        status = _fail(f"{error.strerror or error}: {error.filename or 'while writing'}. {cure}")
    if status == 130:
        notice("Interrupted. Finished work is kept: the same command goes on from there.")
    gc.freeze()  # or else Python takes every library apart, object by object, before it ends
    sys.exit(status)


def _fail(message: str) -> int:
    notice(f"error: {without_secrets_of(' '.join(message.splitlines()), sys.argv)}")
    return 2
