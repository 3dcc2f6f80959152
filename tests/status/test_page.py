"""The status page, as a browser on a phone and on a desk shows it."""

import pytest

from sphinxnet.node.address import Address
from sphinxnet.node.status import page, web
from support import browser
from support.reports import absent, report, rounds
from support.services import free_port

MARKUP = '<img src="/x">' + "w" * 80
BROKEN = {
    "rounds": rounds(*3 * [("no_response", "mix-b")]),
    "absent": absent(7),
    "faults": {"directory_refused": MARKUP},
}
LOOK = """({
  verdict: document.querySelector("h2").innerText,
  colour: getComputedStyle(document.querySelector(".level")).color.match(/\\d+/g).map(Number),
  onFirstScreen: document.querySelector("h2").getBoundingClientRect().bottom < innerHeight / 2,
  width: document.documentElement.scrollWidth,
  bars: [...document.querySelectorAll("svg g")].map(g => g.getBoundingClientRect().height),
  text: document.body.innerText,
})"""


async def test_a_browser_shows_the_verdict_first_and_needs_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "REFRESH_S", 0)
    facts, port = {}, free_port()
    url = f"http://127.0.0.1:{port}/"
    serving = web.serving(Address.of("127.0.0.1", port), lambda: (report(**facts), {}))

    async def look(width):
        await tab.open(url, width)
        seen = await tab.evaluate(LOOK)
        requests = {each["request"]["url"] for each in tab.seen("Network.requestWillBeSent")}
        assert requests == {url} and not tab.seen("Log.entryAdded")
        assert seen["onFirstScreen"] and seen["width"] <= width
        return seen

    async with serving, browser.tab(tmp_path) as tab:
        healthy = await look(1200)
        facts |= BROKEN
        broken = await look(320)

    red, green, _ = healthy["colour"]
    assert healthy["verdict"] == "All is well." and green > red
    assert "200 senders" in healthy["text"] and "at least 11 senders" in healthy["text"]
    red, green, _ = broken["colour"]
    assert broken["verdict"] == "Rounds are lost: mix-b does not answer." and red > green
    for words in ("Start mix-b", "floor-2-7 (seen 6 min ago)", MARKUP):
        assert words in broken["text"]
    assert len(broken["bars"]) == 15 and 0 < max(broken["bars"][-3:]) < min(broken["bars"][:-3])


@pytest.mark.parametrize("held_back", [False, True])
def test_the_page_does_not_show_whether_a_client_has_something_to_send(held_back):
    facts = {"rounds": rounds(*3 * held_back * [("held_back", "")])}
    assert page.render(report(waiting=3, **facts)) == page.render(report(waiting=0, **facts))
