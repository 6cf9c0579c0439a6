"""The shape of Tacotron2."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from TTS.config.option import option


class Widths(NamedTuple):
    """The layer sizes that one value of `model_size` stands for."""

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
    prenet_noise: float = option(0.0, "Size of noise on the true frames that it is fed.", ge=0)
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
    question_tune: Literal["auto", "rule", "model"] = option(
        "auto",
        "What makes a yes/no question rise; `auto` is the model if it has learned from 100.",
        shapes_training=False,
    )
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
    use_listener: bool = option(False, "Train a small recogniser, to teach clear speech.")

    @property
    def widths(self) -> Widths:
        given = {name: getattr(self, name) for name in Widths._fields}
        return SIZES[self.model_size]._replace(**{k: v for k, v in given.items() if v is not None})
