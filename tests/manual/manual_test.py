"""Runs the manual's commands against the installation in $GRIDLOCK_PREFIX, and finds its code in files that CI builds.

docs/internals/extending.md says what each kind of block must do.
"""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PREFIX = Path(os.environ["GRIDLOCK_PREFIX"])
MANUAL = PREFIX / "share/doc/gridlock"
PAGES = sorted(MANUAL.rglob("*.md"))
HAS_CUDA = (PREFIX / "lib/libgridlock_cudart.so").exists()
FILES_OF = {
    "cpp": ["*.cpp", "*.hpp", "*.cu", "*.cuh"],
    "cmake": ["CMakeLists.txt"],
    "make": ["Makefile"],
    "python": ["*.py"],
    "litmus": ["*.litmus"],
}


@dataclass(frozen=True)
class Block:
    place: str
    kind: str
    text: str


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks_of(page):
    fences = [token for token in tokens_of(page) if token.type == "fence"]
    return [Block(f"{page.relative_to(MANUAL)}:{token.map[0] + 1}", token.info, token.content) for token in fences]


def blocks_marked(*kinds):
    return [block for page in PAGES for block in blocks_of(page) if block.kind in kinds]


def is_excerpt(shown, whole):
    """White space may differ, and a line of three dots stands for any others."""
    parts = [re.escape(" ".join(part.split())) for part in re.split(r"(?m)^\s*\.\.\.$", shown)]
    return re.search(".*?".join(parts), " ".join(whole.split())) is not None


def commands_of(block):
    lines = block.text.replace("\\\n", " ").splitlines()
    return [shlex.split(command, comments=True) for line in lines for command in line.split("&&")]


def failure_of(block, folder):
    """What went wrong when the block ran there, or nothing."""
    script, shown = block.text, ""
    if block.kind == "console":
        command = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*\n)")
        script, shown = "".join(command.findall(block.text)), command.sub("", block.text)
    ran = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env={
            **os.environ,
            "PATH": f"{PREFIX}/bin:{os.environ['PATH']}",
            "CUDA_VISIBLE_DEVICES": "",
            "RC_PARAMS": "seed=1",
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    status = 1 if re.search(r"(?m)^error\[|: error: ", shown) else 0
    if ran.returncode == status and is_excerpt(shown, ran.stdout):
        return None
    return f"{block.place} ended with status {ran.returncode}, and printed:\n{ran.stdout[-6000:]}"


def failures_of(page):
    """A page's blocks run in order, in one copy of the manual's folder."""
    blocks = [block for block in blocks_of(page) if block.kind in ("sh", "console")]
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(MANUAL, Path(scratch, "manual")))
        folder = copy if page.is_relative_to(MANUAL / "docs") else copy / page.parent.relative_to(MANUAL)
        failures = [failure_of(block, folder) for block in blocks if HAS_CUDA or not re.search(r"\.cu\b", block.text)]
    return [failure for failure in failures if failure]


class Manual(unittest.TestCase):
    def test_commands_run_and_print_what_is_shown(self):
        self.assertTrue(blocks_marked("console"))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            failures = sum(pool.map(failures_of, PAGES), [])
        self.assertFalse(failures, "\n\n".join(failures))

    def test_code_is_taken_from_files_that_are_built(self):
        folders = [ROOT / name for name in ("examples", "include", "learn", "model", "sim", "tests")]
        for kind, patterns in FILES_OF.items():
            texts = [file.read_text() for folder in folders for pattern in patterns for file in folder.rglob(pattern)]
            for block in blocks_marked(kind):
                with self.subTest(block.place):
                    self.assertTrue(any(is_excerpt(block.text, text) for text in texts), block.text)

    def test_commands_that_cannot_run_here_name_real_options_and_tasks(self):
        tasks = subprocess.check_output([ROOT / "dev", "help"], text=True)
        for block in blocks_marked("sh card", "sh cluster", "sh checkout"):
            for program, *words in commands_of(block):
                with self.subTest(block.place):
                    if program == "./dev":
                        self.assertIn(f"\n  {words[0]} ", tasks)
                    elif program == "gridlock":
                        known = subprocess.check_output(
                            [PREFIX / "bin/gridlock", "--complete", words[0], "--"], text=True
                        )
                        self.assertLessEqual({word for word in words if re.match(r"--\w", word)}, set(known.split()))

    def test_no_block_escapes_these_tests(self):
        kinds = {"sh", "console", "console python", "sh card", "sh cluster", "sh checkout", "text", "json", *FILES_OF}
        self.assertEqual([block for page in PAGES for block in blocks_of(page) if block.kind not in kinds], [])

    def test_links_lead_to_files_and_headings(self):
        for page in PAGES:
            inline = [child for token in tokens_of(page) for child in token.children or []]
            links = [token.attrs.get("href") or token.attrs.get("src") for token in inline if token.attrs]
            for link in filter(lambda link: "://" not in link, links):
                with self.subTest(f"{page.name}: {link}"):
                    path, _, anchor = link.partition("#")
                    source = ROOT / page.relative_to(MANUAL)
                    target = source.parent / path if path else source
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings])


if __name__ == "__main__":
    unittest.main()
