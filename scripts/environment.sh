# Sourced by the scripts beside it. Sets $root, and defines `prepare`.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# prepare VENV REQUIREMENT...: make the environment if it is missing, install the requirements
# unless they are there since the last change to setup.cfg, and put the environment on PATH.
prepare() {
  local venv=$root/$1 stamp requirement
  shift
  if [ ! -x "$venv/bin/python" ]; then
    "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
      echo "Python 3.11 or later is needed. Name one with PYTHON=/path/to/python." >&2
      return 1
    }
    "${PYTHON:-python3}" -m venv "$venv"
  fi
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
