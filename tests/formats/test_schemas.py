"""The schemas say what the code does."""

from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from sessionwatch.core import config, events
from sessionwatch.formats import schemas
from sessionwatch.records import log
from support.released import RELEASES, Released

NAMES = [path.name.split(".")[0] for path in sorted(Path(schemas.__file__).parent.glob("*.schema.json"))]


@pytest.mark.parametrize("name", NAMES)
def test_each_is_a_valid_schema(name):
    assert list(Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schemas.load_schema(name))) == []


def test_the_settings_their_defaults_and_their_choices_agree():
    settings = schemas.load_schema("config")["properties"]
    assert set(settings) == set(config.SETTINGS)
    for name, schema in settings.items():
        default = getattr(config.Config, name)
        assert schema["default"] == (list(default) if isinstance(default, tuple) else default)
        assert tuple(schema.get("items", schema).get("enum", ())) == config._CHOICES.get(name, ())


def test_the_event_schema_has_every_field_that_the_log_writes():
    words = dict.fromkeys(("host", "session", "id", "agent", "tool", "signature", "skill"), "word")
    record = log.record(events.Event(events.RESULT, programs=["uv"], lessons=["c1"], exit_code=1, **words))
    assert set(record) == set(schemas.load_schema("event")["properties"])
    assert list(schemas.violations("event", record)) == []


@pytest.mark.parametrize("release", RELEASES)
def test_the_store_schema_describes_what_releases_write(home, release):
    store = yaml.safe_load(Released(home, release).read(".ai-engineering/observations/observations.yml"))
    assert store["corrections"]
    assert list(schemas.violations("store", store)) == []
