"""One readout per family: how P(piece | left) is got from a network."""
