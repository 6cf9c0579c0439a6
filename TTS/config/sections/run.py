"""The run folder, its checkpoints and its reports."""

from dataclasses import dataclass

from TTS.config.option import option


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
