"""A shell script that is all or nothing: on any failure, it puts back each file that it touched."""

from collections.abc import Sequence
from pathlib import Path
from shlex import quote

_OPENING = """\
# {purpose}
# Read these lines, then run them as root. If any step fails, every file is put back as it was.
set -eu
umask 022
PATH=$PATH:/usr/sbin:/usr/local/sbin
saved=$(mktemp -d)
started=no

each_file() {{
{files}
}}
save() {{
    if [ -e "$2" ] || [ -L "$2" ]; then cp -a "$2" "$saved/$1"; fi
    if [ -L "$2" ] && [ -f "$2" ]; then cp -pL "$2" "$saved/$1.target"; fi
}}
put_back() {{
    if [ -e "$saved/$1" ] || [ -L "$saved/$1" ]; then
        cp -a "$saved/$1" "$2.old$$" && mv -f "$2.old$$" "$2"
    else
        rm -f "$2"
    fi
    if [ -e "$saved/$1.target" ] && ! cmp -s "$saved/$1.target" "$2"; then
        cat "$saved/$1.target" > "$2"
    fi
}}
roll_back() {{
    set +e
    each_file put_back
    if [ $started = yes ]; then
{restart}
    fi
    rm -r "$saved"
    echo "A step failed, so the old settings are back." >&2
    exit 1
}}
each_file save
trap roll_back EXIT
trap 'exit 1' HUP INT TERM
"""
_CLOSING = """\
trap - EXIT
rm -r "$saved"
"""

Steps = dict[str, list[str]]
STARTED = "started=yes"  # from this line on, a failure also needs the servers to be told


def script(purpose: str, files: Sequence[Path], steps: Steps, restart: list[str]) -> str:
    listed = [f'    "$1" {number} {quote(str(path))}' for number, path in enumerate(files, 1)]
    parts = [
        _OPENING.format(
            purpose=purpose,
            files="\n".join(listed),
            restart="\n".join(f"        {line}" for line in restart or [":"]),
        )
    ]
    for number, (name, lines) in enumerate(((n, ls) for n, ls in steps.items() if ls), 1):
        parts.append(f"# {number}. {name}\n" + "\n".join(lines) + "\n")
    return "\n".join([*parts, _CLOSING])


def writing(path: Path, text: str) -> list[str]:
    return [f"cat > {quote(str(path))} <<'END'", text.rstrip("\n"), "END"]
