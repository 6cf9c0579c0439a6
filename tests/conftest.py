import gc
import json
import os
import shutil
import signal

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run side by side
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of many processes compiles the package

import pytest
from hypothesis import settings

from TTS import train
from TTS.cli.main import main
from TTS.demo.corpus import make_corpus
from TTS.demo.espeak_voice import EspeakVoice
from TTS.demo.sentences import demo_sentences
from TTS.plan.vocoder import vocoder_job
from TTS.tasks.table import run_job
from TTS.text import espeak

# A shell's background job ignores Ctrl-C, and so would the processes to which the tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    help = "use espeakng-loader's library, as a machine with no espeak-ng does"
    parser.addoption("--bundled-espeak", action="store_true", help=help)


def pytest_configure(config):
    if config.getoption("--bundled-espeak"):
        import espeakng_loader

        os.environ["PHONEMIZER_ESPEAK_LIBRARY"] = espeakng_loader.get_library_path()
        os.environ["PHONEMIZER_ESPEAK_DATA_PATH"] = espeakng_loader.get_data_path()


def pytest_report_header():
    return f"espeak-ng {espeak.version()}"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def _settled_heap():
    """Each run collects garbage several times, which is quick while the libraries stay frozen."""
    gc.freeze()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gc, "unfreeze", lambda: None)
        yield


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """14 short synthetic clips: 11 to train on, and 3 held out."""
    folder = tmp_path_factory.mktemp("corpus")
    make_corpus([s for s in demo_sentences(30, 24) if len(s) > 8][:14], folder, EspeakVoice(), 5)
    return folder


@pytest.fixture
def own_corpus(corpus, tmp_path):
    return shutil.copytree(corpus, tmp_path / "data")


def write_config(folder, corpus, **keys):
    values = {
        "model_size": "tiny",
        "datasets": [{"path": str(corpus)}],
        "output_path": str(folder / "runs"),
        "audio": {"num_mels": 20, "hop_length": 512, "griffin_lim_iters": 2},
        "r": 5,
        "gradual_training": [[0, 5, 4], [6, 3, 3]],
        "eval_split_size": 3,
        "verdict_sentences": 1,
        "test_delay_epochs": 1000,
        "num_loader_workers": 0,
        "num_threads": 1,
        "device": "cpu",
        "lr": 0.002,
        "epochs": 4,
    }
    values["audio"] |= keys.pop("audio", {})
    path = folder / f"config{len(list(folder.glob('config*.json')))}.json"
    path.write_text(json.dumps(values | keys, indent=1, default=str), encoding="utf-8")
    return path


@pytest.fixture
def config(tmp_path, corpus):
    """Writes a tiny run's config. Alone, a rank makes 3 + 3 steps at r = 5, then 4 + 4 at r = 3."""
    return lambda data=corpus, **keys: write_config(tmp_path, data, **keys)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, corpus):
    """A finished run, which tests only read."""
    keys = {"test_delay_epochs": 2, "save_step": 5, "tb_plot_step": 1, "ema_decay": 0.9}
    keys |= {"tb_model_param_stats": True, "print_eval": True, "run_description": "<b>mine</b>"}
    return train(write_config(tmp_path_factory.mktemp("trained"), corpus, **keys))


@pytest.fixture(scope="session")
def duo(tmp_path_factory, corpus):
    """A German voice with two speakers and style tokens."""
    folder = tmp_path_factory.mktemp("duo")
    copied = shutil.copytree(corpus, folder / "copy")
    datasets = [{"path": corpus, "speaker": "low"}, {"path": copied, "speaker": "high"}]
    keys = {"use_speaker_embedding": True, "use_gst": True, "gst": {"gst_embedding_dim": 8}}
    path = write_config(folder, corpus, datasets=datasets, phoneme_language="de", **keys)
    return train(path, max_steps=1).voice()


@pytest.fixture(scope="session")
def tiny_vocoder(tmp_path_factory, trained):
    """The folder of a vocoder for `trained`, after two steps."""
    folder = tmp_path_factory.mktemp("tiny_vocoder")
    keys = {"vocoder.size": "tiny", "vocoder.crop_frames": 16, "batch_size": 2, "run_eval": False}
    keys |= {
        "precision": "fp32",
        "device": "cpu",
        "vocoder.aspiration": 0.3,
        "vocoder.pitch_range": 1.3,
    }
    run_job(vocoder_job(trained.path, folder, keys, max_steps=2))
    return folder


@pytest.fixture
def cli(capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status, capsys.readouterr()
        return capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def _messages_reach_the_console(monkeypatch):
    from TTS.console import logger

    monkeypatch.setattr(logger, "handlers", [])
