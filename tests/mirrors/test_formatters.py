"""Prettier and `sync` leave each other's work alone."""

import shutil

import pytest

from support.machine import tool
from support.skills import MIRROR, SOURCE, add_skill

BODY = """Title
=====

* Run *this*, in ${CLAUDE_SKILL_DIR}/go.js, which makes the sentence long enough to be folded by a formatter.
* Then __that__: 2 * 3.

1) One
1) Two

|File|Use|
|-|-:|
|${CLAUDE_SKILL_DIR}/go.js|x|

```js
const a = {b:'c'}
```

```python
if a:
    b()
    c()
```
"""


@pytest.fixture(params=["{}", '{"singleQuote": true, "proseWrap": "always", "semi": false, "tabWidth": 4}'])
def prettier(project, request):
    project.write(".prettierrc", request.param + "\n")
    add_skill(project, description="Use when shipping: " + "a long while " * 8 + "ends", body=BODY)
    project.write(f"{SOURCE}/go.js", "export const go = x => {return 'a'+x}\n")
    project.write(f"{SOURCE}/more.md", BODY)
    project.cli("sync")
    return lambda mode: project.run(tool("prettier"), mode, ".")


@pytest.mark.client
def test_both_checks_pass_and_changes_still_arrive(project, prettier):
    prettier("--write")
    project.cli("sync", "--check")
    project.cli("sync")
    prettier("--check")

    project.write(f"{SOURCE}/more.md", project.read(f"{SOURCE}/more.md").replace("    c()", "c()"))
    project.write(f"{SOURCE}/go.js", "export const go = 1\n")
    assert project.cli("sync", "--json").json["changed"] == [
        f"{MIRROR}/{name}" for name in ("go.js", "more.md", "SKILL.md")
    ]
    assert "\nc()" in project.read(f"{MIRROR}/more.md")

    prettier("--write")
    shutil.rmtree(project.root / SOURCE)
    project.cli("sync")
    assert not (project.root / MIRROR).exists()


@pytest.mark.client
def test_an_edit_is_still_noticed_after_formatting(project, prettier):
    project.write(f"{MIRROR}/more.md", project.read(f"{MIRROR}/more.md").replace("Two", "Three"))
    prettier("--write")
    assert "more.md: was edited by hand" in project.cli("sync", code=1).stderr


def test_a_change_of_layout_in_the_source_reaches_an_untouched_mirror(project, sync):
    add_skill(project, body="* one\n")
    sync()
    add_skill(project, body="- one\n")
    assert sync().changed == [f"{MIRROR}/SKILL.md"]


@pytest.mark.parametrize("edited", ["size > limit - 1", "size >= limit + 1"])
def test_an_edit_of_nothing_but_a_sign_is_kept(project, sync, edited):
    add_skill(project)
    project.write(f"{SOURCE}/limits.js", "size >= limit - 1")
    sync()
    project.write(f"{MIRROR}/limits.js", edited)
    assert [problem.cause for problem in sync().problems] == ["was edited by hand, and is kept"]
    assert project.read(f"{MIRROR}/limits.js") == edited
