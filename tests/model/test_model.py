import subprocess
import sys
from dataclasses import replace

import pytest
import scipy.ndimage
import torch

from TTS.checkpoint.transfer import transfer
from TTS.config.schema import LossConfig, ModelConfig
from TTS.data.loader import Batch
from TTS.model.auxiliary_ctc import too_quick_to_follow
from TTS.model.padding import Padding
from TTS.model.paths import PLAIN, new_path
from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned import parity, winograd
from TTS.model.tuned.dropout import dropout_mask
from TTS.model.tuned.graphs import GraphRunner
from TTS.model.tuned.products import Repeated
from TTS.model.tuned.speaking import FrozenCell
from TTS.system import onednn
from TTS.tasks.tacotron.distances import dissimilarity, of_envelopes
from TTS.tasks.tacotron.losses import EXTRA_STEPS, NAMES, Objective, Totals, stop_targets

NO_DROPOUT = {f"{part}_dropout_rate": 0.0 for part in ("prenet", "conv", "rnn", "stopnet")}
EVERYTHING = {"use_gst": True, "bidirectional_decoder": True, "double_decoder_consistency": True}
EVERYTHING |= {"use_listener": True}
EXTRA_LOSSES = LossConfig(
    decoder_diff_spec_alpha=0.2,
    postnet_diff_spec_alpha=0.3,
    decoder_envelope_alpha=0.6,
    decoder_ssim_alpha=0.4,
    postnet_ssim_alpha=0.5,
)
VARIANTS = [
    {},
    {"attention_norm": "softmax", "prenet_type": "bn", "separate_stopnet": False},
    {"location_attn": False, "postnet_layers": 0, "use_speaker_embedding": True},
    {"use_forward_attn": True, "transition_agent": True, "forward_attn_mask": True},
    {"windowing": True},
    {"attention_type": "graves"},
    {"attention_type": "dynamic_convolution"},
    EVERYTHING,
]


def model(**keys):
    torch.manual_seed(0)
    config = ModelConfig(**{"model_size": "tiny"} | keys)
    return Tacotron2(config, num_symbols=20, num_mels=8, num_speakers=2).double()


def batch(tokens=(11, 4, 7), frames=(30, 61, 9)):
    torch.manual_seed(1)
    mels = torch.randn(len(frames), max(frames), 8).double()  # the padding holds noise too
    ids = torch.randint(20, (len(tokens), max(tokens)))
    return Batch(ids, torch.tensor(tokens), mels, torch.tensor(frames), torch.arange(len(ids)) % 2)


def totals(clips, r):
    return Totals.of(clips.frame_lengths.numpy(), clips.token_lengths.numpy(), r)


def test_the_standard_model_has_its_published_size():
    with torch.device("meta"):
        standard = Tacotron2(ModelConfig(), num_symbols=129, num_mels=80)
    assert sum(weight.numel() for weight in standard.parameters()) == 28_921_234


@pytest.mark.parametrize("r", [1, 2, 7])
@pytest.mark.parametrize("keys", VARIANTS[:4])
def test_tuned_equals_plain_with_dropout_on(keys, r, monkeypatch):
    monkeypatch.setattr(winograd, "_BLOCK", 7)
    results = []
    for path in ({"tuned": False}, {"tuned": True}, {"tuned": True, "runner": GraphRunner()}):
        network, clips = model(**keys), batch()
        outputs = Objective(network, LossConfig(), **path).predict(clips, r)[:4]
        sum((output * torch.randn(output.shape)).sum() for output in outputs).backward()
        results.append([*outputs, *(w.grad for w in network.parameters()), *network.buffers()])
    torch.testing.assert_close(results[1:], [results[0]] * 2, rtol=1e-8, atol=1e-9)


@torch.no_grad()
def test_the_synthesis_cell_equals_torchs(monkeypatch):
    monkeypatch.setattr(Repeated, "MIN_PACKED", 0)
    rnn, x, state = torch.nn.LSTMCell(10, 6), torch.randn(3, 10), tuple(torch.randn(2, 3, 6))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 6)
    for rows in (1, 3):
        given = x[:rows], (state[0][:rows], state[1][:rows])
        torch.testing.assert_close(FrozenCell(rnn)(*given), rnn(*given))


def test_static_buffers_are_few_and_never_move():
    runner = GraphRunner()
    objective, places = Objective(model(), LossConfig(), tuned=True, runner=runner), []
    for clips in (batch(), batch((30, 2, 9), (90, 17, 40))):
        objective(clips, 2, totals(clips, 2))[0].backward()
        buffers = [b for _, named in runner.graphs.values() for b in named.values()]
        places.append({b.data_ptr() for b in buffers if torch.is_tensor(b)})
    assert len(runner.graphs) == 4 and places[0] == places[1]


@pytest.mark.parametrize("name", ["tuned", "onednn"])
def test_tuned_equals_plain_in_single_precision_with_packed_weights(name, monkeypatch):
    monkeypatch.setattr(Repeated, "MIN_PACKED", 0)
    monkeypatch.setattr(onednn, "_MIN_MULTIPLICATIONS", 0)
    results = []
    for _, tuned, runner in (new_path(n, torch.device("cpu")) for n in ("plain", name)):
        network, clips = model().float(), batch()
        clips = replace(clips, mels=clips.mels.float())
        objective = Objective(network, LossConfig(), tuned=tuned, runner=runner)
        loss, values = objective(clips, 2, totals(clips, 2))
        loss.backward()
        results.append([values, *(w.grad for w in network.parameters())])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("tuned", [False, True])
@pytest.mark.parametrize("keys", VARIANTS)
def test_a_clip_does_not_depend_on_its_batch(keys, tuned):
    objective, clips = Objective(model(**keys), EXTRA_LOSSES, tuned=tuned).eval(), batch()
    together = objective.predict(clips, 3)[:4]
    for index in range(3):
        for alone, among in zip(
            objective.predict(clips.part(index, index + 1), 3)[:4], together, strict=True
        ):
            torch.testing.assert_close(alone[0], among[index][tuple(map(slice, alone.shape[1:]))])
    shares = [objective(clips.part(i, i + 1), 3, totals(clips, 3))[1] for i in range(3)]
    torch.testing.assert_close(
        sum(shares), objective(clips, 3, totals(clips, 3))[1], rtol=1e-6, atol=0
    )


@pytest.mark.parametrize("tuned", [False, True])
def test_padding_changes_no_loss_gradient_or_statistic_in_training(tuned):
    results = []
    for extra in (0, 13):
        network, clips = model(prenet_type="bn", **NO_DROPOUT, **EVERYTHING), batch()
        tokens = torch.nn.functional.pad(clips.tokens, (0, extra), value=5)
        mels = torch.nn.functional.pad(clips.mels, (0, 0, 0, extra), value=9.0)
        padded = replace(clips, tokens=tokens, mels=mels)
        loss, values = Objective(network, EXTRA_LOSSES, tuned=tuned)(padded, 2, totals(clips, 2))
        loss.backward()
        results.append([values, *(w.grad for w in network.parameters()), *network.buffers()])
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("r", range(1, 8))
def test_stop_targets(r):
    targets, counted = stop_targets(torch.tensor([10, 31]), r, 40)
    for target, mask, frames in zip(targets, counted, (10, 31), strict=True):
        last = next(step for step in range(40) if frames - 1 in range(step * r, step * r + r))
        assert target[mask].tolist() == [0] * last + [1] * (1 + EXTRA_STEPS)


def test_losses_follow_their_formulas():
    network, clips = model().eval(), batch()

    def loss(name, **keys):
        values = Objective(network, LossConfig(**keys), tuned=False)(clips, 2, totals(clips, 2))[1]
        return values[NAMES.index(name)].item()

    output = Objective(network, LossConfig(), tuned=False).predict(clips, 2)
    errors = [(output.postnet - clips.mels)[i, :n] for i, n in enumerate(clips.frame_lengths)]
    assert loss("postnet_loss") == pytest.approx(torch.cat(errors).square().mean().item())
    assert loss("postnet_loss", frame_loss="l1", seq_len_norm=True) == pytest.approx(
        sum(error.abs().mean().item() for error in errors) / 3
    )
    assert loss("postnet_loss", loss_masking=False) != pytest.approx(loss("postnet_loss"))
    cells = [
        output.alignment[i, t, n].item()
        * (1 - 2.718281828 ** -((n / width - t / steps) ** 2 / 0.32))
        for i, (width, steps) in enumerate([(11, 15), (4, 31), (7, 5)])
        for t in range(steps)
        for n in range(width)
    ]
    assert loss("ga_loss") == pytest.approx(10 * sum(cells) / len(cells), rel=1e-5)
    assert loss("loss", decoder_loss_alpha=0, postnet_loss_alpha=2, ga_alpha=0) == pytest.approx(
        2 * loss("postnet_loss")
    )
    assert loss("stopnet_loss") > loss("stopnet_loss", stopnet_pos_weight=1)


@pytest.mark.parametrize("bands", [40, 80, 128])
def test_the_envelope_loss_sees_formants_but_not_loudness_or_harmonics(bands):
    def distance(order):
        ripple = torch.cos(torch.pi * order * (torch.arange(bands) + 0.5) / bands)
        target = torch.randn(1, 1, bands)
        return of_envelopes("l1", target + ripple, target).item() / bands

    assert distance(1) == pytest.approx(2 / 16, rel=1e-3)
    assert distance(8) == pytest.approx(4 * distance(1), rel=1e-3)
    assert distance(0) < 1e-4 and distance(27) < 1e-4


def test_the_listener_learns_from_recordings_alone_and_teaches_the_decoder():
    network, clips = model(use_listener=True), batch()
    mels = clips.mels.clone().requires_grad_()

    def gradients(learns):
        truth = (clips.frame_lengths, clips.tokens, clips.token_lengths)
        loss = network.listener(mels, *truth, learns=learns)
        return torch.autograd.grad(loss, [mels, *network.listener.parameters()], allow_unused=True)

    to_mels, *to_weights = gradients(learns=False)
    assert to_mels[0, :30].all() and not to_mels[0, 30:].any()
    assert not to_mels[2].any()  # Its 7 tokens do not fit its 9 frames.
    assert too_quick_to_follow(clips.frame_lengths.numpy(), clips.token_lengths.numpy()) == 1
    assert to_weights == [None] * len(to_weights)
    assert all(gradient.any() for gradient in gradients(learns=True))


def test_the_listeners_rows_follow_their_symbols_into_another_table(trained):
    spec = trained.voice().spec
    listening = replace(spec.config.model, use_listener=True)
    spec = replace(spec, config=replace(spec.config, model=listening))
    marks = spec.config.text.mark_count
    other = replace(spec, symbols=(*spec.symbols[:marks], "§", *spec.symbols[marks:]))
    old = spec.new_model().state_dict()
    result = transfer(old, spec, other.new_model().state_dict(), other)
    assert (result.row_changes, result.layer_changes) == (["new symbols: '§'"], [])
    for name in ("listener.symbols.weight", "listener.symbols.bias"):
        assert torch.equal(result.weights[name][marks + 1 :], old[name][marks:])


def test_structural_similarity_follows_its_formula():
    x, y = (torch.rand(1, 14, 12, dtype=torch.float64) for _ in range(2))

    def mean(values):
        return scipy.ndimage.gaussian_filter(values[0].numpy(), 1.5, mode="constant", radius=5)

    a, b = mean(x), mean(y)
    level = (2 * a * b + 1e-4) / (a * a + b * b + 1e-4)
    shape = (2 * (mean(x * y) - a * b) + 9e-4) / (mean(x * x) - a * a + mean(y * y) - b * b + 9e-4)
    ours = dissimilarity(x, y, Padding(torch.tensor([14]), 14, x.device))
    assert ours.item() == pytest.approx((1 - level * shape).sum())


@pytest.mark.parametrize("separate", [True, False])
def test_a_separate_stopnet_leaves_the_rest_alone(separate):
    network = model(separate_stopnet=separate)
    Objective(network, LossConfig(), tuned=True).predict(batch(), 2).stop_logits.sum().backward()
    assert (network.embedding.weight.grad is None) == separate


def test_style_tokens_in_bf16_have_finite_gradients_with_few_bands():
    network = Tacotron2(ModelConfig(model_size="tiny", use_gst=True), num_symbols=20, num_mels=20)
    types = []  # oneDNN's fault does not show on every run, so the type is checked too.
    network.style.convs[-1].register_forward_hook(lambda *call: types.append(call[-1].dtype))
    results = parity.results(network, PLAIN, "bf16", parity.BRIEF)
    assert all(x.isfinite().all() for x in results) and types == [torch.float32]


def test_dropout_masks_have_their_rate():
    torch.manual_seed(0)
    mask = dropout_mask((1001, 203), 0.1, torch.device("cpu"))
    assert (mask == 0).float().mean().item() == pytest.approx(0.1, abs=0.003)
    assert mask.mean().item() == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("TTS.model.tacotron2", {"pydantic", "librosa", "scipy"}),
        ("TTS.data.worker_main", {"torch", "librosa"}),
        ("TTS.synthesis.voice", {"TTS.training", "tensorboard", "torch"}),
    ],
)
def test_imports_stay_light(module, unwanted):
    script = f"import sys, {module}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )
