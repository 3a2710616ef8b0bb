# Sourced by the scripts beside it. Sets $root, and defines `prepare` and `prepare_torch`.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# An older wheel, where the newest release has none for this machine and would need a compiler.
export PIP_PREFER_BINARY=1

make_venv() {
  local venv=$1
  if [ ! -x "$venv/bin/python" ]; then
    "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
      echo "Python 3.11 or later is needed. Name one with PYTHON=/path/to/python." >&2
      exit 1
    }
    "${PYTHON:-python3}" -m venv "$venv" || exit
  fi
}

# prepare VENV REQUIREMENT...: make the environment if it is missing, install the requirements
# unless they are there since the last change to setup.cfg, and put the environment on PATH.
prepare() {
  local venv=$root/$1 stamp requirement
  shift
  make_venv "$venv"
  stamp=$venv/installed-$({ echo "$root $*"; cat "$root/setup.cfg"; } | cksum | cut -d' ' -f1)
  if [ ! -e "$stamp" ]; then
    echo "Installing packages into $venv ..." >&2
    for requirement in "$@"; do
      (cd "$root" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$requirement") >&2
    done
    touch "$stamp"
  fi
  export PATH=$venv/bin:$PATH
}

# prepare_torch VENV: install the torch that the tests are written for, or a later one where that
# has no wheel (Python 3.15). It fails where there is neither, as on Intel Macs.
prepare_torch() {
  local venv=$root/$1 requirement said
  make_venv "$venv"
  echo "Looking for torch in $venv, and installing it if it is missing ..." >&2
  for requirement in torch==2.13.0 'torch>=2.13'; do
    said=$("$venv/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary=torch "$requirement" 2>&1) && return
  done
  printf '%s\n' "$said" "torch 2.13 or later could not be installed for this Python on this machine." >&2
  return 1
}
