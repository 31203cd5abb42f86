from contrasent.http.access import free_port


def test_no_two_servers_are_given_one_port():
    """The system draws from some thousands, so this many would all but surely have a repeat."""
    assert len({free_port() for _ in range(500)}) == 500
