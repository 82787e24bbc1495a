# Sourced by the other scripts, with $root set. `ensure_venv [dev]` installs the project into .venv,
# again only when pyproject.toml has changed or the checkout has moved.

find_python() {
    for name in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    echo "armrunner needs Python 3.11 or later on PATH." >&2
    return 2
}

# The tests start Python thousands of times. Distributions build theirs with profile-guided optimisation, without
# which, as in pyenv's builds, each start takes half as long again.
find_python_for_tests() {
    if /usr/bin/python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        echo /usr/bin/python3
    else
        find_python
    fi
}

ensure_venv() {
    wanted="$root $(cksum <"$root/pyproject.toml")"
    stamp="$root/.venv/installed${1:+-$1}"
    if [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]; then
        return
    fi
    echo "Setting up $root/.venv" >&2
    # An environment that works keeps its Python, for which its packages were built.
    if ! "$root/.venv/bin/python" -c 'import pip' 2>/dev/null; then
        python=$(if [ "${1:-}" = dev ]; then find_python_for_tests; else find_python; fi)
        "$python" -m venv --clear "$root/.venv" >&2
    fi
    log="$root/.venv/install.log"
    if ! "$root/.venv/bin/python" -m pip install --disable-pip-version-check --no-compile \
        --editable "$root${1:+[$1]}" >"$log" 2>&1; then
        cat "$log" >&2
        return 2
    fi
    # pip would do this on one core. Some packages ship files that are not meant to compile.
    # Little of these is ever imported, and none of it in a read-only sandbox.
    unused='/site-packages/(.*/tests|mypyc?|playwright|ray|setuptools)/'
    "$root/.venv/bin/python" -m compileall -qq -j 0 -x "$unused" "$root/.venv/lib" >/dev/null 2>&1 || true
    echo "$wanted" >"$root/.venv/installed"
    echo "$wanted" >"$stamp"
}
