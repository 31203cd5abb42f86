"""Starting a local stack in order, and keeping it up."""

from contextlib import closing
from typing import NoReturn

from contrasent.cli.console import say, warn_of
from contrasent.cli.model_flags import require_word_ends
from contrasent.core.errors import InputError
from contrasent.core.protocols import ModelInfo
from contrasent.gateway.store.database import Database
from contrasent.http.access import bind, url_of
from contrasent.http.broker import prepare_broker
from contrasent.http.connection import Connection
from contrasent.launcher.brokers import start_broker
from contrasent.launcher.folder import sole_use
from contrasent.launcher.layout import Layout, Served
from contrasent.launcher.supervisor import Supervisor


def run_stack(layout: Layout, broker_url: str | None) -> NoReturn:
    """Run until interrupted. The gateway starts last, so once it answers, all here is ready."""
    # What can fail at once does so before the models take their time.
    bind(*(layout.gateway if layout.is_head else (layout.host, 0))).close()
    with sole_use(layout.data_dir), Supervisor(layout.data_dir / "logs") as supervisor:
        broker, broker_url = start_broker(layout, broker_url, supervisor)
        if layout.is_head:
            Database(layout.database_url).close()
            prepare_broker(broker_url, layout.queue)

        services = layout.services()
        if services:
            placed = ", ".join(f"{model.name} on {model.device}" for model in layout.models)
            say(f"Loading {placed}. A model's first use downloads it.")
        # These stop together: a worker whose services have gone commits its runs at once.
        together = [*(process for _, process in services), *layout.workers(broker_url)]
        supervisor.start(together, stop_turn=1)
        _inspect(services, layout)

        if layout.is_head:
            bind(*layout.gateway).close()  # it may have been taken since
            supervisor.start([layout.gateway_process(services, broker_url)], stop_turn=2)
            say(f"Ready at {layout.gateway_url} (open it in a browser), on {broker}.")
            say(f"Jobs and logs are in {layout.data_dir}. Ctrl-C stops everything.")
            if layout.redis_port:
                say(f"Further workers need --queue {layout.queue}")
        else:
            say(f"Ready to work for {layout.gateway_url}, whenever it is up.")
            say(f"Logs are in {layout.data_dir}. Ctrl-C stops this machine's part.")
        supervisor.watch()


def _inspect(services: Served, layout: Layout) -> None:
    """What can be known only once the models have loaded."""
    infos = []
    for name, process in services:
        with closing(
            Connection(process.name, url_of(process.address), 30, layout.token)
        ) as service:
            infos.append(info := service.get("/v1/info", ModelInfo))
        if name == layout.proposer and info.family != "masked":
            raise InputError(
                f"--proposer {info.name} is a {info.family} model; choose a masked one, or none"
            )
        if name == layout.judge and info.family != "causal":
            raise InputError(
                f"--judge {name} is a {info.family} model; choose a causal one, or none"
            )
    require_word_ends(layout.models, infos)
    warn_of(infos)
