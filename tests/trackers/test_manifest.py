import pytest

from sessionwatch.core.config import Config
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.project import Project
from sessionwatch.setup import doctor
from sessionwatch.trackers.filing import Filing, file_work_items
from sessionwatch.trackers.manifest import Settings, manifest_at, manifest_path, settings_at
from support.machine import shared_data
from support.proposals import MANIFEST, propose

CLEAN = "name: café\nwork_items:\n  provider: azure_devops # ours\n  azure_devops:\n    area_path: Shop\\Web\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("Shop\\Web", '"Shop\\\\Web\\0 "'),
        "---\n# settings\n" + CLEAN,
        CLEAN.replace("work_items", "Work-Items").replace("azure_devops", "AzureDevOps").replace("area_p", "areaP"),
        '{"work_items": {"provider": "Azure DevOps", "azure_devops": {"area_path": "Shop\\\\Web"}}}',
    ],
)
def test_a_manifest_as_people_save_it(project, saved):
    project.write(MANIFEST, saved)
    path = manifest_path(Project(project.root))
    assert settings_at(path) == Settings("azure_devops", area_path="Shop\\Web")
    assert manifest_at(path)["work_items"]["azure_devops"]["area_path"].startswith("Shop\\Web")


@pytest.mark.parametrize(
    "text",
    [None, "", "name: x", "work_items:", "work_items: false", "work_items: {provider: none}", "a: [\n# work_items:"],
)
def test_no_tracker_means_silence(project, text):
    propose(project)
    if text is not None:
        project.write(MANIFEST, text)
    assert file_work_items(Project(project.root), Config()) == Filing()
    assert list(doctor.tracker(Project(project.root))) == [("ok", "None in use.")]


def test_the_setting_turns_filing_off(project):
    propose(project)
    project.write(MANIFEST, CLEAN)
    project.configure(work_items=False)
    assert project.cli("work-items", "--json").json == {"work_items": [], "warnings": []}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nwork_items:\n  provider: githb\n", ":2: work_items.provider cannot be 'githb'. Did you mean github?"),
        ("work_items:\n\tprovider: github\n", ":2: is indented with a tab"),
        ("work_items: github\n", "names no provider"),
        ("work_items:\n  provider: github\n  github: [x]\n", "work_items.github is malformed"),
        ("<<<<<<< HEAD\nwork_items:\n", "Settle the conflict"),
        ("- work_items\n", "is not a mapping"),
    ],
)
def test_a_faulty_manifest_is_a_warning(project, text, message):
    propose(project)
    project.write(MANIFEST, text)
    (warning,) = file_work_items(Project(project.root), Config()).warnings
    assert message in warning
    ((status, sentence),) = doctor.tracker(Project(project.root))
    assert status == "warning"
    assert message in sentence


def test_a_manifest_that_is_not_yaml_is_refused(project):
    project.write(MANIFEST, "a: [")
    with pytest.raises(BadFileError, match="not valid YAML"):
        manifest_at(manifest_path(Project(project.root)))


def test_real_manifests(project):
    found = []
    for path in sorted(shared_data("stores/manifest").iterdir()):
        project.write(MANIFEST, path.read_bytes())
        assert manifest_at(manifest_path(Project(project.root)))
        found.append(settings_at(manifest_path(Project(project.root))))
    assert [settings and settings.provider for settings in found] == ["github", "github", None]
