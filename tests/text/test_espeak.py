"""espeak-ng's own process: its crashes and hangs end nothing else, and it outlives nobody."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import espeakng_loader
import psutil
import pytest
from helpers import alive, finish, linux_only, posix_only, wait_for
from serving import serving

from TTS import TTSError, Voice
from TTS.errors import SetupError
from TTS.text import espeak

CRASHES, HARMLESS = "Ålandi", "Aluu"  # in Greenlandic
BUNDLED = {
    "PHONEMIZER_ESPEAK_LIBRARY": espeakng_loader.get_library_path(),
    "PHONEMIZER_ESPEAK_DATA_PATH": espeakng_loader.get_data_path(),
}
OPENING = """
import os, sys
from TTS.text import espeak, espeak_process
def say(text, language="en-us"):
    try:
        print(ascii(espeak.phonemize(text, language, stress=False)), flush=True)
    except espeak.UnreadableText:
        print("refused", flush=True)
"""
SEE, TOO = r"'si\u02d0'", r"'tu\u02d0'"


def greenlandic(text):
    return espeak.phonemize(text, "kl", stress=True)


def program(code, environment=(), **options):
    return subprocess.Popen(
        [sys.executable, "-c", OPENING + code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | dict(environment),
        **options,
    )


def espeak_processes(pid=None):
    children = psutil.Process(pid).children(recursive=True)
    return [child for child in children if "TTS.text.espeak_main" in child.cmdline()]


@pytest.fixture
def hanging_on_georgian(tmp_path):
    """An environment in which espeak-ng waits for ever to open its Georgian dictionary."""
    data = tmp_path / "espeak-ng-data"
    shutil.copytree(BUNDLED["PHONEMIZER_ESPEAK_DATA_PATH"], data, copy_function=os.symlink)
    (data / "ka_dict").unlink()
    os.mkfifo(data / "ka_dict")
    return BUNDLED | {"PHONEMIZER_ESPEAK_DATA_PATH": str(data)}


def test_a_crash_refuses_its_own_text_and_no_other_thread_s():
    texts = [f"{HARMLESS} " * times for times in range(1, 41)]
    expected = list(map(greenlandic, texts))
    with ThreadPoolExecutor(4) as pool:
        crash = pool.submit(greenlandic, CRASHES)
        assert list(pool.map(greenlandic, texts)) == expected
    with pytest.raises(TTSError, match=f"'{CRASHES}'. Respell"):
        crash.result()


def test_emoji_that_crash_the_bundled_library_leave_no_file(tmp_path):
    code = r"say('\U0001f630 \U0001f920', 'de'); say('see')"
    process = program(code, BUNDLED | {"TMPDIR": str(tmp_path)}, cwd=tmp_path)
    assert finish(process).split()[-2:] == ["refused", SEE]
    assert not list(tmp_path.iterdir())


def test_a_file_is_refused_by_its_line(trained, tmp_path, cli):
    lines = tmp_path / "lines.txt"
    lines.write_text(f"{HARMLESS}.\n\n{HARMLESS}. {CRASHES}.\n", encoding="utf-8")
    command = ["synthesize", "--model_path", trained.path, "--set", "phoneme_language=kl"]
    error = cli(*command, "--text_file", lines, "--out_path", tmp_path / "out", status=2).err
    assert f"{lines}:3: espeak-ng crashes" in error and not (tmp_path / "out").exists()
    lines.write_text(f"\n{CRASHES}.\n", encoding="utf-8")
    error = cli(*command, "--text_file", lines, "--out_path", "-", status=2).err
    assert f"{lines}:2: espeak-ng crashes" in error


def test_a_server_refuses_before_any_audio_and_serves_on(trained):
    voice = Voice.load(trained.path, overrides={"phoneme_language": "kl"})
    with serving({"mine": voice}) as server:
        before = server.tts(text=HARMLESS)
        refused = server.tts(text=f"{HARMLESS}. {HARMLESS}. {HARMLESS}. {CRASHES}.", stream=True)
        after = server.tts(text=HARMLESS)
    assert refused.status == 400 and CRASHES in refused.text
    assert after.status == 200 and after.body == before.body


def test_training_sets_the_clip_aside_by_its_line(own_corpus, config, cli):
    metadata = own_corpus / "metadata.csv"
    rows = metadata.read_text(encoding="utf-8").splitlines()
    rows[1] = f"{rows[1].split('|')[0]}" + f"|{CRASHES}." * rows[1].count("|")
    metadata.write_text("\n".join(rows), encoding="utf-8")
    path = config(own_corpus, phoneme_language="kl", max_bad_fraction=0.1, epochs=1, run_eval=False)
    output = cli("train", "--config_path", path)
    assert "metadata.csv:2: espeak-ng crashes" in output.out + output.err


def test_a_process_that_was_killed_is_replaced_unnoticed():
    expected = greenlandic(HARMLESS)
    killed = espeak_processes()
    killed[0].kill()
    assert greenlandic(HARMLESS) == expected
    assert not any(map(alive, killed))


def test_no_text_is_blamed_when_espeak_cannot_run(monkeypatch, tmp_path):
    espeak.PROCESS.stop()
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(1)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SetupError, match="whatever the text"):
        greenlandic(HARMLESS)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    with pytest.raises(SetupError, match="Cannot start"):
        greenlandic(HARMLESS)
    monkeypatch.undo()
    assert greenlandic(HARMLESS)


@posix_only
def test_a_hang_is_refused(hanging_on_georgian):
    code = r"say('see'); espeak_process.PATIENCE_SECONDS = 1; say('\u10d0\u10e0\u10d0')"
    code += "; espeak_process.PATIENCE_SECONDS = 60; say('too')"
    assert finish(program(code, hanging_on_georgian)).split() == [SEE, "refused", TOO]


@posix_only
def test_ctrl_c_interrupts_a_hang_and_spares_an_idle_process(hanging_on_georgian):
    code = r"""
espeak_process.PATIENCE_SECONDS = 600
for wait in (sys.stdin.read, lambda: say('\u10d0\u10e0\u10d0')):
    try:
        say('see')
        wait()
    except KeyboardInterrupt:
        pass
say('too')
"""
    process = program(code, hanging_on_georgian, start_new_session=True)
    seen = []
    for _ in range(2):
        assert process.stdout.readline().strip() == SEE
        seen.append(espeak_processes(process.pid))
        wait_for(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
        os.killpg(process.pid, signal.SIGINT)
    assert finish(process).split() == [TOO]
    assert seen[0] == seen[1] and not alive(seen[0][0])


def test_nothing_is_left_when_the_parent_is_killed(tmp_path):
    process = program("say('see'); sys.stdin.read()", {"TMPDIR": str(tmp_path)})
    assert process.stdout.readline().strip() == SEE
    children = espeak_processes(process.pid)
    assert children and list(tmp_path.iterdir())
    psutil.Process(children[0].ppid()).kill()
    wait_for(lambda: not any(map(alive, children)), seconds=30)
    process.communicate()
    assert not list(tmp_path.iterdir())


@posix_only
def test_a_fork_has_its_own_process_and_does_not_keep_its_parent_s_alive():
    code = r"""
say('see')
read, write = os.pipe()
if os.fork() == 0:
    say('\xc5landi', 'kl'); say('too')
    os.write(write, b'.')
else:
    os.read(read, 1)
    say('see')
sys.stdin.read()
"""
    process = program(code)
    answers = (line.strip() for line in process.stdout if "***" not in line)  # glibc's complaints
    assert [next(answers) for _ in range(4)] == [SEE, "refused", TOO, SEE]
    parent_s, fork_s = sorted(espeak_processes(process.pid), key=lambda p: p.ppid() != process.pid)
    process.kill()
    wait_for(lambda: not alive(parent_s), seconds=30)
    assert alive(fork_s)
    process.communicate()
    wait_for(lambda: not alive(fork_s), seconds=30)


@linux_only
@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_starting_it_copies_none_of_the_parent_s_memory(tmp_path):
    trace = ["strace", "-o", tmp_path / "calls", "-e", "trace=fork,vfork,clone,clone3"]
    subprocess.run([*trace, sys.executable, "-c", OPENING + "say('see')"], check=True)
    calls = [line for line in (tmp_path / "calls").read_text().splitlines() if " = " in line]
    assert calls and all("vfork" in call or "CLONE_VM" in call for call in calls)


def test_a_frozen_program_does_not_start_itself_again():
    assert finish(program("sys.frozen, sys.executable = True, 'gone'; say('see')")).strip() == SEE


def test_the_bundled_library_stands_in_and_without_it_the_error_helps(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("""
import ctypes.util, os, shutil, sys
os.environ.pop("PHONEMIZER_ESPEAK_LIBRARY", None)
ctypes.util.find_library = shutil.which = lambda name: None
if "NO_BUNDLE" in os.environ:
    sys.modules["espeakng_loader"] = None
""")
    code = f"""
from TTS.demo.espeak_voice import EspeakVoice
sys.path.insert(0, {str(tmp_path)!r})
os.environ["NO_BUNDLE"] = "1"
try:
    espeak.locate()
except espeak_process.SetupError as error:
    print(error)
del os.environ["NO_BUNDLE"]
espeak.PROCESS.stop()
say("see")
print(espeak.locate()[0], EspeakVoice()("Hello").max() > 0.1)
"""
    output = finish(program(code))
    for part in ("use_phonemes", "espeakng_loader", SEE, "True"):
        assert part in output
