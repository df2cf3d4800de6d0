"""The command line. Each module in `commands` adds its commands, and loads what is slow only when one runs."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys
from contextlib import suppress

import typer

from certpipe.cli import commands
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.model.memory import rare_collections

FAILED, WRONG_USAGE, NOT_WHOLE = 1, 2, 3
_INTERRUPTED = 130


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Collects the registries of conformity declarations and certificates into ClickHouse.",
        epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 3 something is short or unverified.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def _run() -> None:
    def finish() -> None:
        if context := sys.modules.get("certpipe.cli.context"):  # `--help` need not load it
            context.finish()

    try:
        build_app()(prog_name="certpipe")
    except SystemExit as ended:
        if ended.code != _INTERRUPTED:
            finish()
        raise
    except CertpipeError:
        with suppress(CertpipeError):  # the first error is the one to tell
            finish()
        raise


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a terminal that lacks Cyrillic must not end the command
    atexit.register(gc.freeze)  # or the interpreter searches all that the command has made for cycles, and then ends
    try:
        with rare_collections():
            _run()
    except Exception as error:
        from certpipe.cli.failures import explain

        message = explain(error)
        if message is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(WRONG_USAGE if isinstance(error, UsageError) else FAILED)
