#!/bin/sh
# Installs sitegen under RUNNER_TEMP, with uv, which finds a Python for it or downloads one. It touches neither PATH
# nor any Python of the project. Its outputs come last, so there are none after a failure.
set -eu

trap '[ $? = 0 ] || echo "::warning title=sitegen::sitegen could not be installed, so no test is muted and no report is uploaded."' EXIT

source="$GITHUB_ACTION_PATH/.."
# The steps of a job share one installation for each version of the action.
home="$RUNNER_TEMP/sitegen-$(printf %s "$GITHUB_ACTION_PATH" | cksum | cut -d ' ' -f 1)"
python="$home/env/bin/python"
if [ "${RUNNER_OS:-}" = Windows ]; then
  python="$home/env/Scripts/python.exe"
fi

# These are meant for the project. Its package index, proxy and certificates still apply.
unset PYTHONHOME PYTHONPATH VIRTUAL_ENV PIP_CONSTRAINT PIP_REQUIRE_VIRTUALENV PIP_REQUIRE_HASHES PIP_USER
unset UV_CONSTRAINT UV_EXCLUDE_NEWER UV_OVERRIDE UV_PYTHON UV_REQUIRE_HASHES UV_RESOLUTION UV_SYSTEM_PYTHON
export UV_CACHE_DIR="$home/cache" UV_PYTHON_INSTALL_DIR="$home/python" UV_NO_CONFIG=1

get_uv() {
  version=$(sed -n 's/^uv==\([0-9.]*\).*/\1/p' "$source/constraints.txt")
  for any_python in python3 python; do
    if "$any_python" -m pip install --quiet --no-cache-dir --only-binary :all: --target "$home/uv" "uv==$version" 2>/dev/null; then
      return
    fi
  done
  installer="https://github.com/astral-sh/uv/releases/download/$version/uv-installer.sh"
  curl -fsSL --retry 2 --max-time 60 -o uv-installer.sh "$installer" || wget -q -T 60 -O uv-installer.sh "$installer"
  UV_UNMANAGED_INSTALL="$home/uv/bin" sh uv-installer.sh --quiet
}

if [ ! -e "$home/ready" ]; then
  mkdir -p "$home"
  cd "$home"
  uv=uv
  if ! uv --version >/dev/null 2>&1; then
    get_uv
    uv="$home/uv/bin/uv"
  fi
  rm -rf env
  # The project's Python may be PyPy, free-threaded, or too new to have wheels.
  "$uv" venv --quiet --no-project --python 'cpython>=3.11,<3.14' env
  # uv splits the path of a constraints file at spaces.
  cp "$source/constraints.txt" .
  "$uv" pip install --quiet --python "$python" --constraint constraints.txt "$source"
  "$python" -I -m sitegen gate --help >/dev/null
  touch ready
fi

# GitHub does not record which job made an artifact, so the name does. Each attempt of a job has an id of its own.
unique=$("$python" -I -c 'import secrets; print(secrets.token_hex(4), end="")')
artifact="sitegen-gate-$GITHUB_JOB-$SITEGEN_JOB_ID-$unique"
cat >>"$GITHUB_OUTPUT" <<OUTPUTS
artifact=$artifact
reports=$RUNNER_TEMP/$artifact
shell=$python -I "$GITHUB_ACTION_PATH/launch.py" "{0}"
OUTPUTS
