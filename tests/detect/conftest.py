import pytest

from sessionwatch.core.config import Config
from sessionwatch.detect.detector import find_candidates
from sessionwatch.hosts.transcripts import Transcript
from support.sessions import Session


@pytest.fixture
def session(project):
    return Session(project)


@pytest.fixture
def found(session):
    """The candidates in the session as it stands, under these settings."""
    return lambda **settings: find_candidates(Transcript(str(session.path), "claude").events(), Config(**settings))
