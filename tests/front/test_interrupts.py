"""Ctrl-C at the moments when Python alone would mishandle it."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

SCRIPT = """
import gc, signal, sys, threading, time
from dialact import cli, interrupts
from dialact.commands import demo
from dialact.store.lock import locked

def press(*_):
    gc.callbacks.clear()
    signal.raise_signal(signal.SIGINT)

def in_a_collection():
    gc.callbacks.append(press)
    gc.collect()

def in_an_import():
    try:
        import pressing
    finally:
        print("unwound")

def in_an_import_with_work_to_keep():
    try:
        with interrupts.must_unwind():
            import pressing
            time.sleep(300)
    finally:
        print("unwound")

def before_anything_is_drawn():
    try:
        with locked("out"), interrupts.must_unwind(when=lambda: False):
            press()
    finally:
        print("unwound")

def turned_into_another_error():
    try:
        press()
    except KeyboardInterrupt:
        raise ValueError from None

def while_a_thread_works():
    threading.Thread(target=time.sleep, args=[300]).start()
    press()

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
moment = globals()[sys.argv.pop()]
demo.run = lambda args: (moment(), time.sleep(300), print("ignored"))
sys.exit(cli.main())
"""


@pytest.mark.parametrize(
    ("moment", "output"),
    [
        ("in_a_collection", ""),
        ("in_an_import", ""),
        ("in_an_import_with_work_to_keep", "imported\nunwound\n"),
        ("before_anything_is_drawn", ""),
        ("turned_into_another_error", ""),
        ("while_a_thread_works", ""),
    ],
)
def test_ctrl_c_ends_a_command_with_one_line(tmp_path, moment, output):
    (tmp_path / "pressing.py").write_text("import __main__; __main__.press(); print('imported')")
    ended = subprocess.run(
        [sys.executable, "-c", SCRIPT, "demo", moment],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (ended.returncode, ended.stdout) == (130, output)
    assert ended.stderr == "dialact: interrupted.\n"
    assert not (tmp_path / "out").exists()
