"""The entry point. It turns every foreseen failure into one line and an exit status."""

import signal
import sys
from difflib import get_close_matches
from typing import NoReturn

import click

from contrasent.core import VERSION, without_gc
from contrasent.core.errors import ERROR_PREFIX, ContrasentError, InputError
from contrasent.tasks import COMMANDS, VARIANTS

FAILURE, BAD_INPUT, INTERRUPTED = 1, 2, 130
SECTIONS = {
    "Jobs": COMMANDS | {"repeat": "Run a job again, from its results"},
    "Experiments": {
        "select": "Choose a balanced set of items, with controls",
        "power": "Simulate the experiment, to see how many people it takes",
        "host": "Run it online from a gateway, which collects the answers",
        "export": "Write its lists for jsPsych, PsychoPy and BIDS",
        "analyze": "Find the model that best predicts people's responses",
        "encode": "Fit a model's layer to brain responses",
        "plot": "Draw a figure from results",
    },
    "One model": {
        "next-word": "Show the likeliest words after a prefix",
        "check": "Test that a model is read rightly",
    },
    "Servers": {
        "up": "Run the whole stack, with its web page",
        "serve": "Run one model's scoring service",
        "gateway": "Run the gateway, which keeps the jobs",
        "worker": "Run a worker, which does the searching",
    },
}
NAMES = [name for section in SECTIONS.values() for name in section]


class _Commands(click.Group):
    """Each is made only when it is called, so that the overview comes at once."""

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        if name in VARIANTS:
            raise InputError(f"{name} is a part of {VARIANTS[name][0]}; see its --help")
        if name not in NAMES:
            guess = "".join(f"did you mean {one}? " for one in get_close_matches(name, NAMES, 1))
            raise InputError(f"there is no command {name!r}; {guess}--help lists them")
        with without_gc():
            from contrasent.cli.commands import command_named

            return command_named(name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(13), text) for name, text in commands.items()])


@click.group(
    cls=_Commands,
    epilog="`contrasent COMMAND --help` lists a command's options.",
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
@click.version_option(VERSION, message="%(version)s")
def contrasent() -> None:
    """Write sentences on which language models disagree."""


def main() -> NoReturn:
    words = [*sys.argv[2:], "--help"] if sys.argv[1:2] in ([], ["help"]) else sys.argv[1:]
    # SIGTERM and, but under nohup, a closed terminal stop a command in as good order as Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        with contrasent.make_context("contrasent", words) as context:
            contrasent.invoke(context)
        sys.exit(0)
    except click.exceptions.Exit as end:
        sys.exit(end.exit_code)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except click.UsageError as error:
        _fail(f"{error.format_message().rstrip('.')}; --help lists the choices", BAD_INPUT)
    except ContrasentError as error:
        _fail(str(error), BAD_INPUT if isinstance(error, InputError) else FAILURE)


def _fail(message: str, status: int) -> NoReturn:
    print(ERROR_PREFIX + " ".join(message.split()), file=sys.stderr)
    sys.exit(status)
