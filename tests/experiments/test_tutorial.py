"""docs/tutorials/experiment.md, as far as it needs no testbed."""

import re
import shlex
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/tutorials/experiment.md").read_text()


def test_the_tutorial_leads_to_its_report(user):
    plan, sweep = re.findall(r"```toml\n(.*?)```", PAGE, re.S)
    lines = re.findall(r"(?m)^sphinxnet (.*)", PAGE.replace("\\\n", ""))
    first, second, dry, real = map(shlex.split, lines)

    (user.folder / "office.toml").write_text(plan)
    user.succeeds(*first)
    report = (user.folder / "results/office-sim/report.html").read_text()
    assert user.result("results/office-sim")["delivered"] == 100
    assert "The observer does no better than chance." in report and "nrf52840dk" in report

    (user.folder / "office.toml").write_text(plan + sweep)
    user.succeeds(*second)
    report = (user.folder / "results/groups/report.html").read_text()
    assert re.search("group = 10.*hidden in its group", report)
    assert re.search("group = 1: .*can name senders", report)

    (user.folder / "office.toml").write_text(plan)
    assert "21 + " in user.succeeds(*dry).output
    assert real[:4] == dry[:4]
