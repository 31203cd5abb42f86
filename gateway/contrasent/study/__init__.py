"""From results to a stimulus set, an experiment and a verdict.

A call that needs models asks its `lab`: by default the one that made its input, or else one
in this process. Where a call takes a document, the path of its file will do.
"""

from contrasent.study.analyzing import analyze, encode
from contrasent.study.designing import power, select
from contrasent.study.exporting import export
from contrasent.study.hosting import host
from contrasent.study.plotting import plot

__all__ = ["analyze", "encode", "export", "host", "plot", "power", "select"]
