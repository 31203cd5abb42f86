"""The broker's settings, on a real Redis."""

from contrasent.web.broker import WAKE_UP_TASK, create_celery
from tests.support import servers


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
