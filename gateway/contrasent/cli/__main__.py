"""`python -m contrasent.cli`, which is how `up` starts its children in its own environment."""

from contrasent.cli.main import main

main()
