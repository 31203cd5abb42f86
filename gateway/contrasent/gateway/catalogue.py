"""The parts that jobs may name: those installed here, and those that workers have announced."""

import threading

from contrasent.core.parts import SEARCH_ROLES, Role, installed
from contrasent.schemas.jobs import Parts


class Catalogue:
    """It forgets none, so that a job can wait for a worker that is away."""

    def __init__(self) -> None:
        self._names = {role: installed(role) for role in SEARCH_ROLES}
        self._lock = threading.Lock()

    def add(self, parts: Parts) -> None:
        with self._lock:
            for role, known in self._names.items():
                self._names[role] = list(dict.fromkeys([*known, *getattr(parts, role)]))

    def names(self, role: Role) -> list[str]:
        return self._names[role]

    def parts(self) -> Parts:
        return Parts.model_validate(self._names)
