"""The smallest task that uses all of the trainer: a generator that learns against a critic.

It maps noise to points around (3, 3). Run as a module, it is the entry point of its own ranks.
"""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn.utils.parametrizations import spectral_norm

from TTS.config.option import option
from TTS.config.root import RootConfig
from TTS.config.schema import AudioConfig, DataConfig, OptimizerConfig, RunConfig
from TTS.config.sections.evaluation import EvaluationSchedule
from TTS.config.sections.training import LoopConfig
from TTS.distributed.rank_main import rank_main
from TTS.training.learner import Learner
from TTS.training.run import run_launched_rank
from TTS.training.task import Criterion, Epoch, Setting, Task
from TTS.training.updater import Loss, Updater

STEPS_PER_EPOCH = 4


@dataclass(frozen=True, kw_only=True)
class ToySection:
    """Toy"""

    critic_from_step: int = option(3, "The first step in which the critic takes part.", ge=1)
    critic_lr: float = option(0.02, "Its learning rate.", gt=0)


@dataclass(frozen=True, kw_only=True)
class ToyConfig(RootConfig):
    KIND = "toy"
    BLOCKS = ("audio", "toy")

    run: RunConfig = field(default_factory=RunConfig)
    data: DataConfig = field(default_factory=DataConfig)
    audio: AudioConfig = field(default_factory=AudioConfig)
    training: LoopConfig = field(default_factory=LoopConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    evaluation: EvaluationSchedule = field(default_factory=EvaluationSchedule)
    toy: ToySection = field(default_factory=ToySection)


class ToyTask(Task):
    config_type = ToyConfig

    def __init__(self, setup):
        self.config = config = setup.start.config
        self.ranks, self.device = setup.ranks, setup.device
        generator = nn.Sequential(nn.Linear(4, 8), nn.Dropout(0.1), nn.Tanh(), nn.Linear(8, 2))
        critic = nn.Sequential(spectral_norm(nn.Linear(2, 8)), nn.Tanh(), nn.Linear(8, 1))
        critic_optimizer = replace(config.optimizer, lr=config.toy.critic_lr, ema_decay=0.0)
        self.generator = Learner(generator.to(self.device), config.optimizer)
        self.critic = Learner(critic.to(self.device), critic_optimizer)
        learners = {"generator": self.generator, "critic": self.critic}  # the main one comes first
        self.updater = Updater(learners, config.training, self.ranks, self.device)

    def plan(self, state):
        seed = self.config.training.seed
        return Epoch([(seed, state.epoch, index) for index in range(STEPS_PER_EPOCH)])

    def batches(self, steps, state):
        for seeds in steps:
            random = np.random.default_rng([*seeds, self.ranks.rank])
            noise = random.normal(size=(self.config.training.batch_size, 4))
            yield torch.tensor(noise, dtype=torch.float32).to(self.device)

    def train_step(self, batch, state):
        real, with_critic = 3 + batch[:, :2], state.step + 1 >= self.config.toy.critic_from_step
        with self.updater.autocast():
            fake = self.generator.forward(batch)

        def critic_loss():
            of_real, of_fake = self.critic.forward(torch.cat([real, fake.detach()])).chunk(2)
            loss = (1 - of_real).square().mean() + of_fake.square().mean()
            return Loss(loss, {"critic_loss": loss})

        def generator_loss():
            loss = distance = (fake - real).abs().mean()
            if with_critic:
                with self.updater.frozen("critic") as critic:
                    loss = distance + (1 - critic(fake)).square().mean()
            return Loss(loss, {"loss": loss, "distance_loss": distance})

        mean_over_ranks = 1 / self.ranks.size
        if with_critic:
            self.updater.update("critic", critic_loss, weight=mean_over_ranks)
        self.updater.update("generator", generator_loss, weight=mean_over_ranks)
        return {"points": len(batch) * self.ranks.size}

    @torch.no_grad()
    def evaluate(self, state):
        centre = self.generator.speaking_model.eval()(torch.zeros(4, device=self.device))
        return {"distance_loss": float((centre - 3).abs().mean())}

    def criterion(self, state):
        return Criterion("distance_loss", scale="distance")

    def show_samples(self, state, epoch, reporter):
        weights = self.generator.speaking_model[0].weight.detach().cpu().numpy()
        reporter.image("Toy/weights", weights, state.step)
        reporter.audio("Toy/sound", weights.flatten(), state.step)

    def describe(self, state):
        return {"centre": [3, 3]}

    def setting(self):
        return Setting(order=[self.config.training.seed])


TASKS = {"toy": ToyTask}

if __name__ == "__main__":
    rank_main(partial(run_launched_rank, TASKS))
