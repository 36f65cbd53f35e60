"""Finding the key. Nothing here makes a connection."""

import pytest

from meiyu.cache.errors import MeiyuError
from meiyu.cache.fetch.account import DEFAULT_URL, find_account


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("URL", "KEY", "RC_FILE"):
        monkeypatch.delenv(f"ECMWF_DATASTORES_{name}", raising=False)
    return tmp_path


@pytest.mark.parametrize("name", [".cdsapirc", ".ecmwfdatastoresrc"])
def test_either_clients_file_is_read(home, name):
    (home / name).write_bytes(
        b'\xef\xbb\xbfurl: http://127.0.0.1/api/\r\n# key: old\r\nkey: "abc-1"  # mine\r\n'
    )
    account = find_account()
    assert (account.url, account.key) == ("http://127.0.0.1/api", "abc-1")
    assert "abc-1" not in repr(account)


@pytest.mark.parametrize("name", ["CDSAPI_KEY", "ECMWF_DATASTORES_KEY"])
def test_the_environment_comes_first(home, monkeypatch, name):
    (home / ".cdsapirc").write_text("key: from-file\n")
    monkeypatch.setenv(name, "from-environment")
    account = find_account()
    assert (account.url, account.key, account.origin) == (DEFAULT_URL, "from-environment", name)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "No key"), ("key: 1234:secret", "closed in 2024"), ("key: secret two", "odd characters")],
)
def test_a_bad_key_is_described_but_not_shown(home, text, message):
    (home / ".cdsapirc").write_text(text)
    with pytest.raises(MeiyuError, match=message) as refusal:
        find_account()
    assert "secret" not in str(refusal.value)
