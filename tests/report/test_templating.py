"""The cache of compiled templates is never needed."""

import pwd

from fewfit.files import cache_folder
from fewfit.report.templating import environment


def test_a_damaged_template_is_compiled_anew(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    environment.__wrapped__().get_template("base.html")
    (file,) = tmp_path.glob("fewfit/templates/*")
    whole = file.read_bytes()
    file.write_bytes(whole[:20])
    environment.__wrapped__().get_template("base.html")
    assert len(file.read_bytes()) > len(whole) / 2


def test_a_user_without_a_home_gets_no_cache(monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    assert cache_folder() is None
    assert environment.__wrapped__().get_template("base.html").name == "base.html"
