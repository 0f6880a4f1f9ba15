#!/bin/sh
# Installs the system packages that are missing where it can, and otherwise prints the line to run.
#   system-packages.sh run [PYTHON]   Pango for the PDF, and Python's venv module
#   system-packages.sh test           also Poppler and Chromium, which some tests use
set -u
python=${2:-python3}

has_library() {
    "$python" -c "import ctypes.util, sys; sys.exit(not ctypes.util.find_library('$1'))"
}
has_program() { command -v "$1" >/dev/null 2>&1; }

if has_program apt-get; then
    install="apt-get install -y -q"
    pango="libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0" poppler=poppler-utils
elif has_program dnf; then
    install="dnf install -y" pango=pango poppler=poppler-utils
elif has_program pacman; then
    install="pacman -S --noconfirm" pango=pango poppler=poppler
elif has_program apk; then
    install="apk add" pango=pango poppler=poppler-utils
elif has_program brew; then
    install="brew install" pango=pango poppler=poppler
else
    has_library pangoft2-1.0 || echo "The PDF needs Pango, or else Edge, Chrome or Chromium." >&2
    exit 0
fi

missing=""
has_library pangoft2-1.0 && has_library harfbuzz-subset || missing="$pango"
"$python" -c "import ensurepip" 2>/dev/null || missing="$missing python3-venv"
if [ "$1" = test ]; then
    has_program pdftoppm || missing="$missing $poppler"
    has_program chromium || has_program brew || missing="$missing chromium"
fi
[ -n "$missing" ] || exit 0

as_root=""
if ! has_program brew && [ "$(id -u)" != 0 ]; then
    as_root="sudo -n"
fi
if { ! has_program apt-get || $as_root apt-get update -q; } && $as_root $install $missing; then
    exit 0
fi
echo "Some system packages are missing. To install them, run: ${as_root:+sudo }$install $missing" >&2
