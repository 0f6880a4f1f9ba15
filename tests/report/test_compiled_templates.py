import jinja2
import pytest

from reportgen.report.document.compiled_templates import BesideModule


@pytest.fixture
def render(tmp_path):
    (tmp_path / "module.py").touch()

    def render(source):
        cache = BesideModule(str(tmp_path / "module.py"))
        environment = jinja2.Environment(
            loader=jinja2.DictLoader({"t": source}), bytecode_cache=cache
        )
        return environment.get_template("t").render()

    return render


def test_there_need_be_no_place_for_them(render, tmp_path):
    (tmp_path / "__pycache__").touch()
    assert render("{{ 1 + 1 }}") == "2"


def test_a_changed_template_or_a_damaged_file_is_compiled_again(render, tmp_path):
    assert [render("a"), render("b")] == ["a", "b"]
    [file] = (tmp_path / "__pycache__").iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:30])
    assert render("b") == "b"
    assert len(file.read_bytes()) > 30
