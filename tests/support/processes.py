"""Whole processes, for timing."""

import os
import subprocess
import sys

from twinbench.running.machine import THREAD_VARIABLES


def python(*arguments, threads=1):
    command = [sys.executable, "-P", *map(str, arguments)]
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout
