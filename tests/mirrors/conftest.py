import pytest

from sessionwatch.core.local_state import lock
from sessionwatch.core.project import Project
from sessionwatch.mirrors.sync import sync_mirrors


@pytest.fixture
def bundle(tmp_path, monkeypatch):
    """Stands in for the plugin's own folder, which has no skills until a test adds some."""
    monkeypatch.setattr("sessionwatch.mirrors.sources.plugin_root", lambda: str(tmp_path / "bundle"))
    return tmp_path / "bundle"


@pytest.fixture
def sync(project, bundle):
    def run(*hosts, root=project.root, **options):
        with lock(Project(root)):
            return sync_mirrors(Project(root), hosts or ["agents"], **options)

    return run
