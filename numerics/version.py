"""The version, which the package and its citations share."""

VERSION = "0.2.0"
