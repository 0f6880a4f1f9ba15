import pytest
from click.testing import CliRunner

from reportgen.batch import workers
from reportgen.cli import cli


@pytest.fixture(scope="package")
def warm_workers():
    """Worker processes last from one batch to the next, which spares each test their imports."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers, "kill_workers", lambda: None)
        patch.setattr("reportgen.processes._IDLE_SECONDS", None)
        yield
    workers.kill_workers()


@pytest.fixture
def reportgen(tmp_path, monkeypatch, warm_workers):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def out(tmp_path):
    return tmp_path / "reports"
