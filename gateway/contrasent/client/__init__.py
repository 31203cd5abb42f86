"""A client of the gateway's REST API: see docs/client.md.

These names stay compatible from release to release.
"""

from contrasent.client.jobs import Client
from contrasent.core.errors import ContrasentError, InputError, NotFoundError, UnavailableError
from contrasent.schemas.jobs import Job
from contrasent.schemas.results import Results

__all__ = [
    "Client",
    "ContrasentError",
    "InputError",
    "Job",
    "NotFoundError",
    "Results",
    "UnavailableError",
]
