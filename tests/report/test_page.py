"""The page, as headless Chromium lays it out."""

import html
import json
import os
import re

import pytest

from sessionwatch.report.page import FEW_LESSONS, MAX_BARS, render_page
from sessionwatch.report.report import build_report
from support.machine import tool
from support.records import Records, varied_history

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split()
MARKUP = '</h2><script>document.title="ran"</script><img src=x> `<b>"a"</b>` {{ 6 * 7 }} &amp; ' + "W" * 90

# The page allows no script, so it is measured from a frame around it, which also gives it a phone's width.
FRAME = """<!doctype html><pre></pre><script>
function measure(frame) {
  const page = frame.contentDocument, view = frame.contentWindow, all = s => [...page.querySelectorAll(s)];
  const height = s => page.querySelector("main " + s).getBoundingClientRect().height;
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    tags: all("body *").map(element => element.localName),
    headings: all("h2").map(element => element.textContent),
    results: all(".result").map(element => element.textContent),
    bars: all(".bars").map(row => [...row.children].map(bar => bar.classList[1][0]).join("")),
    heights: [".recurred", ".stopped", ".clean", ".unreviewed"].map(height),
    thinnest: Math.min(...all(".bar").map(bar => bar.getBoundingClientRect().width)),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    requests: view.performance.getEntriesByType("resource").length,
    colors: all("body, h2, .result, .inferred, .dates").map(element => view.getComputedStyle(element).color),
    background: view.getComputedStyle(page.body).backgroundColor,
  });
}
</script><iframe width=%d height=900 srcdoc="%s" onload="measure(this)"></iframe>"""


def in_chromium(project, page, width, scheme):
    frame = project.write("frame.html", FRAME % (width, html.escape(page)))
    flags = [*FLAGS, f"--user-data-dir={project.home / 'profile'}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    flags += [f"--blink-settings=preferredColorScheme={['dark', 'light'].index(scheme)}"]
    dom = project.run(tool("chromium"), *flags, "--dump-dom", frame.as_uri()).stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom)[1]))


def luminance(color):
    channels = [int(number) / 255 for number in re.findall(r"\d+", color)]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear))


def contrast(one, other):
    dark, light = sorted(map(luminance, (one, other)))
    return (light + 0.05) / (dark + 0.05)


@pytest.mark.client
@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (340, "dark")])
def test_the_page(project, offline, width, scheme):
    records = Records(project)
    records.lesson(MARKUP, id='"><svg>', trigger=MARKUP, programs=["go test"], contradictions=[{"session": "abc"}])
    for _ in range(MAX_BARS + 5):
        records.session(days_ago=25).run("go test").review()
    seen = in_chromium(project, render_page(build_report(varied_history(records))), width, scheme)

    assert seen["results"] == ["not helping", "too early", "helping", "too early", "too early"]
    assert seen["bars"][2:6] == ["c" * MAX_BARS, "", "rcrrcrcrr", "sscsccucscccuc"]
    assert seen["bars"][8:] == ["rrr", "ccu"]
    assert seen["heights"] == sorted(set(seen["heights"]), reverse=True)
    assert seen["thinnest"] >= 1
    assert (seen["overflow"], seen["requests"]) == (0, 0)

    assert (seen["title"], seen["headings"][1]) == ("Lessons in shop", MARKUP.replace("`", ""))
    assert not {"script", "img", "svg"} & set(seen["tags"])

    assert (luminance(seen["background"]) < 0.5) == (scheme == "dark")
    assert min(contrast(color, seen["background"]) for color in seen["colors"]) >= 4.5


def test_the_page_refers_to_nothing_outside_itself(project):
    page = render_page(build_report(varied_history(Records(project))))
    assert re.findall(r"(?:src|href)=\S+|url\(|@import|<script", page) == ['href="data:,">']


@pytest.mark.parametrize(
    ("histories", "headline"),
    [
        (["x..|.....", "|"], "It is too early to tell"),
        (["xxxx|......", "|", "|"], "1 of 3 lessons is helping"),
        (["x.|xxxxx", "x.|xxxxx", "|"], "2 of 3 lessons are not helping"),
        (["xxxx|......", "x.|xxxxx"], "1 of 2 lessons is helping, and 1 is not"),
    ],
)
def test_the_headline_claims_no_more_than_the_results(project, histories, headline):
    records = Records(project)
    for number, history in enumerate(histories):
        lesson = records.lesson(f"Step {number}", programs=[f"tool{number}"])
        for days_ago, marks in zip((25, 10), history.split("|")):
            for mark in marks:
                records.session(days_ago).run(f"tool{number}").review(saw=lesson if mark == "x" else None)
    page = render_page(build_report(records.save()))
    assert f"<h1>{headline}</h1>" in page
    assert all(f"Step {number}" in page for number in range(len(histories)))


def test_many_lessons_get_a_table_that_leads_to_each(project):
    records = Records(project)
    for number in range(FEW_LESSONS + 1):
        records.lesson(f"Step {number}", contradictions=[{"session": "abc"}])
    records.session(days_ago=10).review()
    page = render_page(build_report(records.save()))
    rows = re.findall(r'<a href="#(.*?)">(.*?)</a>', page)
    assert rows == re.findall(r'<article [^>]* id="(.*?)">.*?<h2 dir="auto">(.*?)</h2>', page, re.DOTALL)
    assert len(rows) == FEW_LESSONS + 1


def test_unreviewed_sessions_do_not_crowd_out_the_chances(project):
    records = Records(project)
    lesson = records.lesson(programs=["go test"])
    records.session(days_ago=15).run("go test").review(saw=lesson)
    for _ in range(MAX_BARS):
        records.session(days_ago=10).run("go test")
    assert 'class="bar recurred" title=' in render_page(build_report(records.save()))
