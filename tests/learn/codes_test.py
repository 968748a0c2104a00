"""Every code has a page, whose faulty kernel has that finding and whose fixed kernel has none.

To save time, the examples of one language are compiled as one file.
GRIDLOCK_EACH_EXAMPLE_ALONE=1 runs each as a user would.

The reports of the main kinds must equal those in tests/golden. GRIDLOCK_UPDATE_GOLDEN=1 writes them instead.
"""

import os
import re
import tempfile
import unittest
from pathlib import Path

from code_examples import Workshop

ROOT = Path(__file__).parents[2]
WORDS_THAT_ARE_NO_CODES = re.compile(
    r"gridlock-.*|.*-(runs|overlaps?|path)|all-blocks-resident|blocks-start-in-order"
    r"|device-debug|generate-code|gpu-(architecture|code)|compiler-bindir|(compiler|linker)-options"
    r"|dlink-time-opt|optix-ir|options-file|system-include|all-major|hsa-obe|initial-exec|ld-linux|rw-p|utf-8"
)
NEEDS_A_GPU = "disagreement"


class Codes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.workshop = Workshop(Path(os.environ["GRIDLOCK"]), Path(folder))
        cls.codes = [line.split()[0] for line in cls.workshop.output_of("explain").splitlines()]
        cls.examples = {code: cls.workshop.save(code) for code in cls.codes}

    def test_the_pages_are_the_codes_of_the_manual_and_of_the_sources(self):
        manual = (ROOT / "docs/reference/findings.md").read_text()
        self.assertEqual([code for code in self.codes if f"`{code}`" not in manual], [])
        sources = "".join(file.read_text() for folder in ("model", "sim") for file in (ROOT / folder).rglob("*.?pp"))
        words = set(re.findall(r'"([a-z][a-z0-9]*(?:-[a-z0-9]+)+)"', sources))
        self.assertEqual(
            {word for word in words if not WORDS_THAT_ARE_NO_CODES.fullmatch(word)} - set(self.codes), set()
        )

    def test_each_page_cites_a_manual(self):
        for code in self.codes:
            with self.subTest(code):
                page = " ".join(self.workshop.output_of("explain", code).split())
                self.assertIn(" Manual: ", page)
                for file, heading in re.findall(r'Manual: (docs/\S+), "([^"]+)"', page):
                    self.assertIn(f"# {heading}\n", (ROOT / file).read_text())

    def test_kernel_files(self):
        self.check_examples(".cpp", self.workshop.merge_kernel_files)

    def test_ptx_files(self):
        self.check_examples(".ptx", None)

    @unittest.skipUnless(os.environ.get("GRIDLOCK_HAS_CUDA") == "1", "it needs nvcc")
    def test_programs(self):
        self.check_examples(".cu", self.workshop.merge_programs)

    def check_golden(self, code, text):
        golden = ROOT / f"tests/golden/{code}.txt"
        if not golden.exists():
            return
        # The last lines name the target, which may have been merged with others.
        report = text.partition("\nreplay: ")[0] + "\n"
        report = re.sub(r".*called from chooser:.*\n", "", report)
        report = re.sub(r"(by way of \S+\.hpp):\d+", r"\1", report)  # A line of the toolkit's.
        if os.environ.get("GRIDLOCK_UPDATE_GOLDEN"):
            golden.write_text(report)
        self.assertEqual(report, golden.read_text())

    def check_examples(self, suffix, merge):
        chosen = {code: pair for code, pair in self.examples.items() if pair[0].file.suffix == suffix}
        self.assertTrue(chosen)
        if merge and not os.environ.get("GRIDLOCK_EACH_EXAMPLE_ALONE"):
            merge([example for pair in chosen.values() for example in pair])
        for code, (faulty, fixed) in chosen.items():
            with self.subTest(code):
                report = self.workshop.run(faulty)
                expected = set() if code == NEEDS_A_GPU else {code}
                self.assertEqual(report.findings | report.warnings, expected, report.text)
                self.check_golden(code, report.text)
                report = self.workshop.run(fixed)
                self.assertEqual((report.verdict, report.warnings), ("clean", set()), report.text)


if __name__ == "__main__":
    unittest.main()
