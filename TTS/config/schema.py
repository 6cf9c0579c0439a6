"""Every config key. The file is flat, as Mozilla TTS's was; each component gets its section.

Only the standard library is imported here, so that the model needs nothing but torch.
Defaults and size presets are part of the stored format: a released one never changes.
"""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from TTS.config.option import option

Cleaner = Literal[
    "phoneme_cleaners",
    "english_cleaners",
    "basic_cleaners",
    "basic_german_cleaners",
    "basic_turkish_cleaners",
    "transliteration_cleaners",
    "french_cleaners",
    "portuguese_cleaners",
    "multilingual_cleaners",
    "multilingual_phoneme_cleaners",
    "no_cleaners",
]

# The mel of the public HiFi-GAN (LJSpeech, VCTK, universal) and 80-band, 8 kHz BigVGAN models.
AUDIO_PRESETS: dict[str, dict[str, Any]] = {
    "hifigan": {
        "sample_rate": 22050,
        "preemphasis": 0.0,
        "fft_size": 1024,
        "win_length": 1024,
        "hop_length": 256,
        "stft_pad_mode": "reflect",
        "stft_center": False,
        "num_mels": 80,
        "mel_fmin": 0.0,
        "mel_fmax": 8000.0,
        "log_func": "np.log",
        "spec_gain": 1.0,
        "log_floor": 1e-5,
        "clip_norm": False,
    }
}


@dataclass(frozen=True, kw_only=True)
class AudioConfig:
    """Audio"""

    preset: Literal["hifigan"] | None = option(
        None, "`hifigan` fixes the rate, STFT, bands and logarithm to those of public vocoders."
    )
    sample_rate: int = option(22050, "Rate of the model, in Hz.", ge=4000, le=192000)
    resample: bool = option(True, "Resample clips of another rate. If false, they are bad clips.")
    do_trim_silence: bool = option(True, "Trim silence from both ends of each clip.")
    trim_db: float = option(60.0, "Silence is this many dB below the loudest frame.", gt=0)
    do_sound_norm: bool = option(False, "Scale each clip to a peak of 0.9.")
    preemphasis: float = option(0.0, "Pre-emphasis coefficient; 0 is off.", ge=0, lt=1)
    fft_size: int = option(1024, "FFT size in samples.", ge=16, le=16384)
    win_length: int = option(1024, "Window in samples, at most `fft_size`.", ge=16)
    hop_length: int = option(256, "Samples between frames.", ge=1)
    stft_pad_mode: Literal["reflect", "constant"] = option(
        "reflect", "Padding at a clip's ends. A config with `num_freq` defaults to `constant`."
    )
    stft_center: bool = option(True, "Centre frames on multiples of the hop, not between them.")
    num_mels: int = option(80, "Mel bands.", ge=1, le=1024)
    mel_fmin: float = option(0.0, "Lowest mel frequency, in Hz.", ge=0)
    mel_fmax: float | None = option(8000.0, "Highest mel frequency; null is half the rate.", gt=0)
    log_func: Literal["np.log10", "np.log"] = option("np.log10", "Logarithm of the magnitudes.")
    spec_gain: float = option(20.0, "Factor on the logarithm; 20 with log10 gives dB.", gt=0)
    log_floor: float = option(1e-5, "Smallest magnitude before the logarithm.", gt=0)
    signal_norm: bool = option(True, "Normalise: by `band_norm`, else `stats_path`, else range.")
    band_norm: Literal["mean", "mean_std"] | None = option(
        None, "Measure the training clips, then subtract each band's mean (and divide by its std)."
    )
    stats_path: str | None = option(None, "Mean and std per band, from `tts stats`.", path=True)
    ref_level_db: float = option(20.0, "Range normalisation: the level that maps to the top.")
    min_level_db: float = option(-100.0, "Range normalisation: the bottom, below that.", lt=0)
    max_norm: float = option(4.0, "Range normalisation: the top value.", gt=0)
    symmetric_norm: bool = option(True, "Range normalisation: from -`max_norm`, not from 0.")
    clip_norm: bool = option(True, "Range normalisation: clip to the range.")
    power: float = option(1.5, "Griffin-Lim: exponent that sharpens the magnitudes.", gt=0, le=4)
    griffin_lim_iters: int = option(60, "Griffin-Lim: rounds.", ge=1)
    griffin_lim_momentum: float = option(0.99, "Griffin-Lim: momentum; 0 is off.", ge=0, lt=1)

    @property
    def log_gain(self) -> float:
        """A log mel is this times the natural logarithm."""
        return self.spec_gain / (math.log(10) if self.log_func == "np.log10" else 1)


@dataclass(frozen=True, kw_only=True)
class Characters:
    """Custom symbols"""

    pad: str = option("_", "Padding symbol.")
    eos: str = option("~", "End mark.")
    bos: str = option("^", "Start mark.")
    characters: str | None = option(None, "Symbols of character mode, punctuation included.")
    punctuations: str = option("!'(),-.:;? ", "Punctuation of phoneme mode.")
    phonemes: str | None = option(None, "Phonemes of phoneme mode.")


@dataclass(frozen=True, kw_only=True)
class TextConfig:
    """Text"""

    use_phonemes: bool = option(True, "Read phonemes from espeak-ng, not characters.")
    phoneme_language: str = option("en-us", "espeak-ng language; the cleaners follow it too.")
    text_cleaner: Cleaner = option("phoneme_cleaners", "How text is tidied first.")
    phoneme_stress: bool = option(True, "Keep stress marks in phonemes.")
    enable_eos_bos_chars: bool = option(False, "Put a start and an end mark around each text.")
    add_blank: bool = option(False, "Put a blank token before, between and after the tokens.")
    text_rules: Literal["mozilla_2020", "mozilla_2021", "coqui"] | None = option(
        None, "Clean text as that trainer did, faults included. Set by importing its checkpoint."
    )
    characters: Characters | None = option(
        None, "Your own symbol table. Either table grows by whatever the transcripts need."
    )

    @property
    def add_marks(self) -> bool:
        """Mozilla TTS put the marks around phonemes only."""
        never = not self.use_phonemes and (self.text_rules or "").startswith("mozilla")
        return self.enable_eos_bos_chars and not never


class Widths(NamedTuple):
    embedding_dim: int
    encoder_dim: int
    encoder_layers: int
    prenet_dim: int
    attention_rnn_dim: int
    decoder_rnn_dim: int
    attention_dim: int
    location_filters: int
    location_kernel: int
    postnet_dim: int
    postnet_layers: int
    speaker_embedding_dim: int


SIZES = {
    "standard": Widths(512, 512, 3, 256, 1024, 1024, 128, 32, 31, 512, 5, 512),
    "small": Widths(192, 192, 3, 128, 256, 256, 64, 16, 15, 128, 3, 32),
    "tiny": Widths(32, 32, 2, 24, 48, 48, 16, 4, 7, 24, 2, 8),
}


@dataclass(frozen=True, kw_only=True)
class StyleConfig:
    """Global style tokens"""

    gst_embedding_dim: int = option(256, "Size of a style vector.", ge=2)
    gst_num_heads: int = option(4, "Attention heads over the tokens.", ge=1)
    gst_style_tokens: int = option(10, "Number of tokens.", ge=1)
    gst_use_speaker_embedding: bool = option(False, "Let the speaker's vector help choose them.")
    gst_style_input: str | dict[str, float] | None = option(
        None, 'Style of the test sentences: a wav, or weights of tokens as `{"0": 0.3}`.', path=True
    )


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    """Model"""

    model: Literal["Tacotron2"] = option("Tacotron2", "The only model.")
    model_size: Literal["standard", "small", "tiny"] = option(
        "standard", "Sets each width below that is null: for GPUs, laptops or tests."
    )
    r: int = option(7, "Frames per decoder step; with a schedule, the largest.", ge=1, le=64)
    embedding_dim: int | None = option(None, "Symbol embedding.", ge=1)
    encoder_dim: int | None = option(None, "Encoder convolutions and output; even.", ge=2)
    encoder_layers: int | None = option(None, "Encoder convolutions.", ge=1)
    prenet_dim: int | None = option(None, "Both prenet layers.", ge=1)
    attention_rnn_dim: int | None = option(None, "Attention LSTM.", ge=1)
    decoder_rnn_dim: int | None = option(None, "Decoder LSTM.", ge=1)
    attention_dim: int | None = option(None, "Attention's hidden layer.", ge=1)
    location_filters: int | None = option(None, "Filters over earlier attention.", ge=1)
    location_kernel: int | None = option(None, "Their length in tokens; odd.", ge=1)
    postnet_dim: int | None = option(None, "Postnet convolutions.", ge=1)
    postnet_layers: int | None = option(None, "Postnet depth; 0 leaves it out.", ge=0)
    speaker_embedding_dim: int | None = option(None, "Learned speaker vectors.", ge=1)
    prenet_type: Literal["original", "bn"] = option("original", "`bn` adds BatchNorm.")
    prenet_dropout: bool = option(True, "Dropout in the prenet.")
    prenet_dropout_rate: float = option(0.5, "Its rate.", ge=0, lt=1)
    prenet_dropout_at_inference: bool = option(False, "Keep it on when speaking.")
    conv_dropout_rate: float = option(0.5, "Dropout in the encoder and postnet.", ge=0, lt=1)
    rnn_dropout_rate: float = option(0.1, "Dropout on the decoder's LSTM states.", ge=0, lt=1)
    stopnet_dropout_rate: float = option(0.1, "Dropout on the stopnet's input.", ge=0, lt=1)
    attention_type: Literal["original", "graves", "dynamic_convolution"] = option(
        "original", "Additive attention, a moving mixture, or dynamic convolution."
    )
    attention_norm: Literal["sigmoid", "softmax"] = option("sigmoid", "`original`: normalisation.")
    location_attn: bool = option(True, "`original`: look at earlier attention.")
    windowing: bool = option(False, "`original`: outside training, look only near the last peak.")
    use_forward_attn: bool = option(False, "`original`: forward attention.")
    transition_agent: bool = option(False, "Forward attention: learn when to move on.")
    forward_attn_mask: bool = option(False, "Forward attention: outside training, force it on.")
    attention_heads: int = option(4, "`graves`: mixture components.", ge=1)
    stopnet: bool = option(True, "Train the stopnet. If false, attention alone ends speech.")
    separate_stopnet: bool = option(True, "Detach its input and give it its own optimiser.")
    stop_threshold: float = option(0.5, "Stop probability that ends speech.", gt=0, lt=1)
    use_speaker_embedding: bool = option(False, "Learn a vector for each speaker.")
    speaker_mixing: Literal["concat", "add"] = option(
        "concat", "How that vector joins the encoder's output."
    )
    use_external_speaker_embedding_file: bool = option(False, "Read vectors, and learn none.")
    external_speaker_embedding_file: str | None = option(
        None, 'That file: `{"clip.wav": {"embedding": [...]}}`, a vector for each clip.', path=True
    )
    use_gst: bool = option(False, "Learn global style tokens.")
    gst: StyleConfig = option(StyleConfig(), "Their settings.")
    bidirectional_decoder: bool = option(False, "Train a second decoder backwards in time.")
    double_decoder_consistency: bool = option(False, "Train a coarse decoder, to guide attention.")
    ddc_r: int = option(7, "Its frames per step.", ge=1, le=64)

    @property
    def widths(self) -> Widths:
        given = {name: getattr(self, name) for name in Widths._fields}
        return SIZES[self.model_size]._replace(**{k: v for k, v in given.items() if v is not None})


@dataclass(frozen=True, kw_only=True)
class DatasetConfig:
    """One dataset"""

    name: str = option("ljspeech", "Its layout; see [Data](data.md#layouts).")
    path: str | None = option(None, "Its folder.", path=True)
    meta_file_train: str | tuple[str, ...] | None = option(
        None, "Its transcript list, or lists; null is the layout's usual one."
    )
    meta_file_val: str | tuple[str, ...] | None = option(
        None, "The same for evaluation clips; null holds some out."
    )
    speaker: str | None = option(None, "One speaker's name for all its clips.")


@dataclass(frozen=True, kw_only=True)
class DataConfig:
    """Data"""

    datasets: tuple[DatasetConfig, ...] = option((), "The datasets, which are merged.")
    min_seq_len: int = option(1, "Fewest characters in a transcript.", ge=0)
    max_seq_len: int = option(500, "Most characters in a transcript.", ge=1)
    min_audio_seconds: float = option(0.1, "Shortest clip, after trimming.", ge=0)
    max_audio_seconds: float = option(20.0, "Longest clip, after trimming.", gt=0)
    max_bad_fraction: float = option(0.25, "Refuse to train if more clips are bad.", ge=0, le=1)
    eval_split_size: int | None = option(
        None, "Clips held out of a dataset with no list for it; null is 1%, from 1 to 500.", ge=1
    )
    train_portion: float | None = option(None, "Use this share of training clips.", gt=0, le=1)
    eval_portion: float | None = option(None, "Use this share of evaluation clips.", gt=0, le=1)
    batch_group_size: int = option(0, "Mix clips among this many batches of like length.", ge=0)
    num_loader_workers: int = option(1, "Loader processes per rank; 0 uses a thread.", ge=0, le=64)
    cache_path: str | None = option(
        None, "Cache folder; null is `~/.cache/tacotron2-trainer`.", path=True
    )
    phoneme_cache_path: str | None = option(None, "Another folder for phonemes.", path=True)


@dataclass(frozen=True, kw_only=True)
class LossConfig:
    """Losses"""

    frame_loss: Literal["mse", "l1"] = option("mse", "Distance between spectrograms.")
    loss_masking: bool = option(True, "Count real frames only. If false, padding is learned too.")
    seq_len_norm: bool = option(False, "Weigh every clip alike, not every frame.")
    decoder_loss_alpha: float = option(1.0, "Weight of the decoder's frame loss.", ge=0)
    postnet_loss_alpha: float = option(1.0, "Weight of the postnet's frame loss.", ge=0)
    decoder_diff_spec_alpha: float = option(0.0, "Weight of that loss on changes in time.", ge=0)
    postnet_diff_spec_alpha: float = option(0.0, "The same, after the postnet.", ge=0)
    decoder_ssim_alpha: float = option(0.0, "Weight of 1 - structural similarity.", ge=0)
    postnet_ssim_alpha: float = option(0.0, "The same, after the postnet.", ge=0)
    ga_alpha: float = option(10.0, "Weight of guided attention; 0 is off.", ge=0)
    ga_sigma: float = option(0.4, "Width of the diagonal that it leaves free.", gt=0)
    stopnet_loss_alpha: float = option(1.0, "Weight of the stop loss.", gt=0)
    stopnet_pos_weight: float = option(10.0, "Weight of `stop` against `go on`.", gt=0)


@dataclass(frozen=True, kw_only=True)
class OptimizerConfig:
    """Optimiser"""

    optimizer: Literal["radam", "adamw", "muon"] = option(
        "radam", "`muon` takes the matrices and leaves the rest to AdamW."
    )
    lr: float = option(1e-4, "Learning rate; with a schedule, its peak.", gt=0)
    wd: float = option(1e-6, "Decoupled weight decay.", ge=0)
    grad_clip: float = option(1.0, "Largest gradient norm; 0 is off.", ge=0)
    noam_schedule: bool = option(False, "Warm up, then decay as 1/sqrt(step).")
    warmup_steps: int = option(4000, "The step at which Noam peaks.", ge=1)
    lr_schedule: tuple[tuple[int, float], ...] | None = option(
        None, "Rows `[step, factor on lr]`, joined by straight lines: any warm-up and decay."
    )
    ema_decay: float = option(
        0.0, "Speak with a running average of the weights, such as 0.995; 0 is off.", ge=0, lt=1
    )


@dataclass(frozen=True, kw_only=True)
class DistributedConfig:
    """Several ranks"""

    backend: Literal["nccl", "gloo"] = option("nccl", "For GPUs. CPU ranks always use gloo.")
    timeout_seconds: float = option(900.0, "A rank that is silent this long has hung.", gt=0)


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """Training"""

    epochs: int = option(1000, "Epochs in the whole run, over all its launches.", ge=1)
    batch_size: int = option(32, "Clips per rank and step, unless a schedule is given.", ge=1)
    gradual_training: tuple[tuple[int, int, int], ...] | None = option(
        None, "Rows `[start, r, batch]`, applied as an epoch starts; `start` counts steps x ranks."
    )
    grad_accumulation: int = option(1, "Split each batch into at least this many parts.", ge=1)
    memory_limit_gb: float | None = option(
        None, "Memory that one rank may use (a GPU's, else the host's); null is all.", gt=0
    )
    precision: Literal["fp32", "bf16", "fp16"] = option("fp32", "Mixed precision, if not fp32.")
    max_bad_steps: int = option(10, "Stop after this many non-finite steps in a row.", ge=1)
    seed: int = option(54321, "Decides initial weights, dropout and data order.", ge=0, lt=2**32)
    reinit_layers: tuple[str, ...] = option((), "Weights whose name has one of these start anew.")
    device: Literal["auto", "cpu", "cuda"] = option("auto", "`auto` takes a GPU if there is one.")
    num_threads: int | None = option(None, "CPU threads per rank; null shares the cores.", ge=1)
    compute_path: Literal["auto", "plain", "graphs"] = option(
        "auto", "`plain` turns the tuned code off; `graphs` adds CUDA graphs to it."
    )
    distributed: DistributedConfig = option(DistributedConfig(), "Settings for several ranks.")


@dataclass(frozen=True, kw_only=True)
class EvaluationConfig:
    """Evaluation"""

    run_eval: bool = option(True, "Score and speak the held-out clips.")
    eval_every_epochs: int = option(1, "Epochs between evaluations.", ge=1)
    eval_batch_size: int = option(16, "Clips per rank in evaluation.", ge=1)
    test_delay_epochs: int = option(-1, "Speak test sentences after this epoch (from 0).", ge=-1)
    test_sentences_file: str | None = option(
        None, "One per line; null is built-in English, or held-out transcripts.", path=True
    )
    style_wav_for_test: str | None = option(
        None, "With `use_gst`, a recording in whose style they are spoken.", path=True
    )
    verdict_sentences: int = option(16, "Held-out transcripts spoken for the verdict.", ge=1)
    alignment_due_step: int | None = option(
        None, "Warn if not aligned by then; null is 1,500 with Muon, else 15,000.", ge=0
    )
    eval_cer: bool = option(False, "Also score those transcripts with a recogniser.")
    recognizer: str | None = option(None, "Its name or folder; null suits the language.")
    best_metric: Literal["loss", "cer"] = option("loss", "What chooses `best_model.pth.tar`.")


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """Run folder and reporting"""

    run_name: str = option("run", "Start of the run folder's name.")
    run_description: str = option("", "Shown in TensorBoard.")
    output_path: str | None = option(None, "Where run folders go; null is `runs`.", path=True)
    print_step: int = option(25, "Steps between console lines.", ge=1)
    print_eval: bool = option(False, "Print each evaluation batch.")
    tb_plot_step: int = option(10, "Steps between TensorBoard scalars.", ge=1)
    tb_model_param_stats: bool = option(False, "Log statistics of every weight each epoch.")
    checkpoint: bool = option(True, "Save by step and time. A run's end is always saved.")
    save_step: int = option(10000, "Steps between checkpoints and training figures.", ge=1)
    save_minutes: float | None = option(60.0, "Also save this often; null is never.", gt=0)
    keep_checkpoints: int | None = option(
        None, "Delete all but this many numbered checkpoints; null keeps all.", ge=2
    )


@dataclass(frozen=True, kw_only=True)
class Config:
    """A whole run. `audio` is a block in the file; the other sections' keys are top-level."""

    run: RunConfig = field(default_factory=RunConfig)
    data: DataConfig = field(default_factory=DataConfig)
    audio: AudioConfig = field(default_factory=AudioConfig)
    text: TextConfig = field(default_factory=TextConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    loss: LossConfig = field(default_factory=LossConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    evaluation: EvaluationConfig = field(default_factory=EvaluationConfig)

    def to_dict(self) -> dict[str, Any]:
        """The keys as a config file holds them."""
        sections = asdict(self)
        flat = {"audio": sections.pop("audio")}
        for section in sections.values():
            flat.update(section)
        return flat
