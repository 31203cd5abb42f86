"""The package's version, which every result records. The build reads it from here."""

VERSION = "0.7.0"
