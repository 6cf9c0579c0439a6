# Where the Windows environment lies, and what Wine needs to run it. `setup` and `python` read this.
repository=$(cd "$(dirname "$0")/../.." && pwd)
state=${WINDOWS_ENV:-$repository/.windows}
python_folder=$state/python

# Wine shows the whole file system as drive Z.
windows_path() { printf 'Z:%s' "$1" | tr / '\\'; }

export WINEPREFIX=$state/wine WINEDEBUG=${WINEDEBUG:--all} LC_ALL=C.UTF-8
# Wine 8's own C runtime lacks functions that NumPy calls, so Microsoft's comes first. Without the
# debugger a crash ends the process, and without Mono and Gecko nothing offers to download them.
export WINEDLLOVERRIDES='ucrtbase=n,b;winedbg.exe=d;mscoree=d;mshtml=d'
# With Wine 8's own C++ runtime, an exception inside torch corrupts the heap.
WINEDLLOVERRIDES+=';vcruntime140,vcruntime140_1,msvcp140,msvcp140_atomic_wait,concrt140=n,b'
# Each `stat` would ask the mount manager for its volume, which makes it four times as slow.
WINEDLLOVERRIDES+=';mountmgr.sys=d'
# Intel's OpenMP asks about the processors in a way that Wine 8 does not answer.
export KMP_AFFINITY=disabled
WINEPATH=$(windows_path "$python_folder;")$(windows_path "$python_folder/Library/bin")
export WINEPATH
[ -z "${SSL_CERT_FILE:-}" ] || SSL_CERT_FILE=$(windows_path "$SSL_CERT_FILE")
# Windows' sockets take no timeout beyond 24 days, so one from Linux's environment may not do.
export HF_HUB_ETAG_TIMEOUT=300
