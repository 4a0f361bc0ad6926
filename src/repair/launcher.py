#!python
"""Starts a program that lies in site-packages, from where it can reach its libraries."""

import os
import signal
import sys
from importlib.metadata import distribution

program = str(distribution("PROJECT").locate_file("PROGRAM"))
# Python ignores these, and the program would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
os.execv(program, sys.argv)
