"""What --help shows: the commands by purpose, and a command's many flags by topic."""

from typing import Any

from typer.core import TyperCommand

from contrasent.cli.commands import GROUPS

_OWN = "Options"
# A flag means the same in every command, so its name tells its topic.
_TOPICS = {
    "Main options": "input models model accept reject layer unit style time-limit max-evaluations "
    "seed output json save server",
    _OWN: "",
    "Reading files": "column sheet header separator decimal as-typed vocabulary-column",
    "Loading models": "device family tail revision precision word-end trust-remote-code",
}
_TOPIC_OF = {f"--{flag}": topic for topic, flags in _TOPICS.items() for flag in flags.split()}


def overview() -> str:
    lines = ["Usage: contrasent COMMAND [OPTIONS]", ""]
    lines.append("  Write sentences on which language models disagree.")
    for title, commands in GROUPS.items():
        lines += ["", f"{title}:", *(f"  {n:<15}{text}" for n, (_, text) in commands.items())]
    lines += ["", "`contrasent COMMAND --help` lists its options, and --version gives the version."]
    return "\n".join(lines)


class CommandWithTopics(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {t: [] for t in ("Arguments", *_TOPICS)}
        for parameter in self.get_params(ctx):
            flag = parameter.opts[0]
            if (record := parameter.get_help_record(ctx)) is not None:
                topic = _TOPIC_OF.get(flag, _OWN) if flag.startswith("-") else "Arguments"
                sections[topic].append(record)
        for topic, records in sections.items():
            if records:
                with formatter.section(topic):
                    formatter.write_dl(records)
