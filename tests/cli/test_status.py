import threading

from reportgen.cli import terminal


def test_a_log_gets_the_stage_and_the_time_left(monkeypatch):
    lines, logged, clock = [], threading.Event(), [100.0]
    monkeypatch.setattr(terminal, "_LOG_SECONDS", 0.01)
    monkeypatch.setattr(terminal, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    monkeypatch.setattr(
        terminal, "warn", lambda line: (lines.append(line), "more" in line and logged.set())
    )
    with terminal.status_line(True) as status:
        status("Cross-validating")
        clock[0] += 10
        status("Cross-validating", 0.25)
        assert logged.wait(10)
    assert lines[-1] == "Cross-validating (10 s, about 30 s more for this step)"
