"""Runs the manual's blocks that are marked `console python`."""
import pathlib
import re
import shutil
import subprocess

import pytest

ROOT = pathlib.Path(__file__).parents[2]
BLOCKS = [block for page in sorted((ROOT / "docs").rglob("*.md"))
          for block in re.findall(r"(?ms)^```console python\n(.*?)^```", page.read_text())]
COMMAND = re.compile(r"(?m)^\$ (.*\n)")


@pytest.mark.parametrize("block", BLOCKS, ids=[COMMAND.findall(block)[-1].strip() for block in BLOCKS])
def test_the_commands_print_what_is_shown(block, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    ran = subprocess.run(["bash", "-e", "-c", "".join(COMMAND.findall(block))], cwd=tmp_path, text=True,
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    shown = [re.escape(" ".join(part.split())) for part in re.split(r"(?m)^\.\.\.$", COMMAND.sub("", block))]
    assert ran.returncode == int("error[" in block), ran.stdout
    assert re.search(".*".join(shown), " ".join(ran.stdout.split())), ran.stdout
