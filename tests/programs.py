"""The outside programs that tests drive. `.ci/tools` installs them."""

import os
import shutil
import subprocess

import pytest


def program(*names):
    """The path of the first that is installed. Without any, the test skips."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not on PATH; .ci/tools installs it")


def output_of(name, *args, input=None, env=None):
    """What the program prints. It must succeed."""
    done = subprocess.run(
        [program(name), *args],
        input=input,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
