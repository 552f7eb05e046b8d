"""The .deb, unpacked and not installed. bare_root.py installs it."""

import pytest

from harness import build, run

pytestmark = pytest.mark.all

UNIT = build.ROOT / "deploy" / "firnd.service"


def test_the_package_holds_the_programs_the_library_and_the_service(tmp_path):
    run("cpack", "--config", build.directory() / "CPackConfig.cmake", "-B", tmp_path, timeout=150)
    (package,) = tmp_path.glob("*.deb")
    root = tmp_path / "root"
    run("dpkg-deb", "--raw-extract", package, root)

    assert run(root / "usr/bin/firnd", "--version").stdout.split()[1] in package.name
    run(root / "usr/bin/firnd", "--check", "--config", root / "etc/firn/firnd.conf")
    assert {path.name for path in root.rglob("*")} >= {
        *("firn", "firn.h", "libfirn.so.0", "firn.pc", "firn-config.cmake"),
        *("firnd.service", "firn.1", "firnd.8", "runbook.md", "alerts.yaml", "copyright"),
    }
    assert "libnng" in run("dpkg-deb", "--field", package, "Depends").stdout


@pytest.mark.parametrize("page", ["firn.1", "firnd.8"])
def test_a_manual_page_renders_without_a_warning(page):
    shown = run("man", "--warnings", "--local-file", build.ROOT / "docs" / "man" / page)
    assert shown.stderr == "" and "SYNOPSIS" in shown.stdout


def test_systemd_accepts_the_unit_and_finds_it_confined(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/usr/bin/firnd", str(build.program("firnd"))))
    assert UNIT.name not in run("systemd-analyze", "verify", "--man=no", unit).stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
