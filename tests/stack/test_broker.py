"""The broker's settings, on real ones."""

import pytest

from contrasent.http.broker import WAKE_UP_TASK, create_celery, top_up
from tests.support import servers
from tests.support.store import connected

pytestmark = pytest.mark.server


def test_a_message_that_is_acknowledged_while_redis_is_down_frees_its_slot():
    """A worker with no free slot asks Redis nothing, so it would never learn of the outage."""
    with servers.redis() as url:
        app = create_celery(url, "wake-ups")
        app.send_task(WAKE_UP_TASK)
        connection = app.connection_for_read()
        channel = connection.default_channel
        channel.basic_qos(prefetch_count=1)
        message = channel.basic_get("wake-ups")
        assert not channel.qos.can_consume()
    message.ack()
    assert channel.qos.can_consume()
    connection.collect()
    app.close()


@pytest.mark.filterwarnings("ignore:The ``noload`` loader")  # in kombu
def test_sqlite_does_not_gather_spent_messages(tmp_path):
    url = f"sqlite:///{tmp_path}/broker.sqlite"
    with create_celery(f"sqla+{url}", "wake-ups") as app, app.connection_for_read() as connection:
        for _ in range(5):
            top_up(app, 1)
            connection.default_channel.basic_get("wake-ups").ack()
    with connected(url) as database:
        assert database.exec_driver_sql("SELECT count(*) FROM kombu_message").scalar() == 1
