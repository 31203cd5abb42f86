"""The parts with which `dream`, `restyle` and `excite` pursue an aim inside one model."""
