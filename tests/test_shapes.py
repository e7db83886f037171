import subprocess
import sys
from pathlib import Path


def test_arrays_have_the_shapes_that_their_annotations_give(child_environment):
    script = Path(__file__).with_name("shapes.py")
    done = subprocess.run(
        [sys.executable, "-B", script], env=child_environment, capture_output=True, text=True
    )
    assert done.stdout == "A wrong shape was caught.\n", done.stderr
