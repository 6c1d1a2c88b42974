"""Prints how many test cases passed and how many did not, in those JUnit files that exist."""
import sys
from pathlib import Path
from xml.etree import ElementTree


def has_passed(case: ElementTree.Element) -> bool:
    return all(case.find(outcome) is None for outcome in ("failure", "error", "skipped"))


if __name__ == "__main__":
    results = [has_passed(case) for report in map(Path, sys.argv[1:]) if report.exists()
               for case in ElementTree.parse(report).iter("testcase")]
    print(results.count(True), results.count(False))
