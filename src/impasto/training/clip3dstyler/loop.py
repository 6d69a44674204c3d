"""The training loop of section 6: first the decoder alone, then the style module."""

import math
import time
from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from impasto.devices import mixed_precision
from impasto.errors import InputError
from impasto.methods.clip3dstyler.lifting import over_backdrop
from impasto.methods.clip3dstyler.network import Prompts
from impasto.methods.clip3dstyler.weights import Model
from impasto.progress import OnProgress, Progress
from impasto.training.clip3dstyler.dataset import Dataset
from impasto.training.clip3dstyler.monitor import Monitor
from impasto.training.clip3dstyler.objective import Batch, Objective, Terms
from impasto.training.clip3dstyler.recipe import Recipe
from impasto.training.state import TrainingState
from impasto.training.team import Team

_WARM_UP = 20
Log = list[dict[str, float]]


class Trainer:
    def __init__(
        self, recipe: Recipe, model: Model, dataset: Dataset, objective: Objective, team: Team
    ) -> None:
        self.recipe, self.model, self.dataset, self.team = recipe, model, dataset, team
        self.objective = objective.to(team.device)
        self.network = network = model.network.to(team.device)
        self.slots = [model.repertoire.names.index(style[0]) for style in recipe.styles]
        self.groups = {
            "decoder": list(network.decoder.parameters()),
            "style": list(network.style.parameters()),
        }
        if network.patterns is not None and network.settings is not None:
            self.groups["patterns"] = list(network.patterns.parameters())
            self.groups["settings"] = [network.settings]
        first, second = recipe.rates.betas
        groups = [{"params": parameters} for parameters in self.groups.values()]
        self.optimizer = torch.optim.Adam(groups, betas=(first, second), eps=1e-10, fused=True)

    def run(self, monitor: Monitor | None, on_progress: OnProgress) -> Log:
        """Go on from the saved state to the last step. Each entry of the log is a save."""
        recipe = self.recipe
        both = nn.ModuleDict({"network": self.network, "objective": self.objective})
        path = recipe.output / "state.safetensors"
        state = TrainingState(path, "CLIP3Dstyler", _settings(recipe), both, self.optimizer)
        log = state.resume()
        first, total = int(log[-1]["step"]) if log else 0, recipe.decoder_steps + recipe.style_steps
        if len(set(self.team.gather(first))) > 1:
            raise InputError(f"{path}: differs between machines. Put output on a shared disk.")
        values: dict[str, list[Tensor]] = defaultdict(list)
        began = time.perf_counter()
        for step in range(first, total):
            rates = self._rates(step)
            if step in (first, recipe.decoder_steps):
                shared = self._unfreeze(rates)
            for name, value in self._step(shared, step, rates).items():
                values[name].append(value.detach())
            if (step + 1) % recipe.save_every == 0 or step + 1 in (recipe.decoder_steps, total):
                means = {name: torch.stack(all_).mean().item() for name, all_ in values.items()}
                if not math.isfinite(means["loss"]):
                    raise InputError(f"{recipe.output}: training diverged. Lower the rates.")
                log.append({"step": step + 1, "seconds": time.perf_counter() - began, **means})
                if monitor:
                    state.save(log)
                    monitor.record(log[-1], styled=step >= recipe.decoder_steps)
                values.clear()
                began = time.perf_counter()
            on_progress(Progress("Training", step + 1, total))
        return log

    def _rates(self, step: int) -> dict[str, float]:
        recipe, rates = self.recipe, self.recipe.rates
        if step < recipe.decoder_steps:
            return {"decoder": rates.decoder}
        done = step - recipe.decoder_steps
        left = 1 - done / recipe.style_steps
        ramp = min((done + 1) / _WARM_UP, 1, left / rates.decay) if rates.decay else 1.0
        # Adam takes longer strides for a style that is in few of the batches.
        own = ramp * math.sqrt(min(recipe.batch * self.team.size / len(recipe.styles), 1))
        return {
            "decoder": ramp * rates.decoder_later,
            "style": ramp * rates.style,
            "patterns": own * rates.patterns,
            "settings": own * rates.settings,
        }

    def _unfreeze(self, rates: dict[str, float]) -> nn.Module:
        if not any(rates.get(name) for name in self.groups):
            raise InputError("rates: all are 0, so nothing would be learned. Correct them.")
        for name, parameters in self.groups.items():
            for parameter in parameters:
                parameter.requires_grad_(rates.get(name, 0) > 0)
        return self.team.share(self.network)

    def _step(self, network: nn.Module, step: int, rates: dict[str, float]) -> Terms:
        # Each step seeds itself, so a resumed run needs no saved random state.
        recipe, device = self.recipe, self.team.device
        rng = np.random.default_rng([recipe.seed, step, self.team.rank])
        windows = self.dataset.windows(recipe, rng)
        done = step - recipe.decoder_steps
        styles = self._styles(done) if done >= 0 else []
        prompts = self._prompts(styles, rng) if styles else None
        clouds, views = [window.cloud for window in windows], [window.view for window in windows]
        with mixed_precision(device, recipe.precision == "mixed"):
            pictures = network(clouds, views, prompts)
        originals = torch.stack([window.picture for window in windows])
        coverage = torch.stack([view.coverage for view in views])[:, None]
        batch = Batch(
            over_backdrop(pictures, coverage),
            torch.where(coverage > 0, originals, over_backdrop(originals, coverage)),
            torch.stack([window.embedding for window in windows]),
            torch.stack([window.contrast for window in windows]),
        )
        if prompts:
            progress = done / recipe.style_steps
            terms = self.objective.stylization(batch, styles, prompts.texts, progress, rng)
        else:
            terms = self.objective.reconstruction(batch)
        self.optimizer.zero_grad()
        terms["loss"].backward()
        for name, group in zip(self.groups, self.optimizer.param_groups, strict=True):
            group["lr"] = rates.get(name, 0)
        self.optimizer.step()
        return terms

    def _styles(self, done: int) -> list[int]:
        """Styles come in shuffled rounds, so that all get equal time."""
        recipe, count = self.recipe, len(self.recipe.styles)
        start = (done * self.team.size + self.team.rank) * recipe.batch
        return [
            int(np.random.default_rng([recipe.seed, n // count]).permutation(count)[n % count])
            for n in range(start, start + recipe.batch)
        ]

    def _prompts(self, styles: list[int], rng: np.random.Generator) -> Prompts:
        def phrase(texts: Tensor) -> Tensor:
            paraphrased = len(texts) > 1 and rng.random() < self.recipe.paraphrase_share
            return texts[int(rng.integers(1, len(texts))) if paraphrased else 0]

        texts = torch.stack([phrase(self.dataset.texts[style]) for style in styles])
        mixtures = torch.eye(len(self.model.repertoire.styles))[[self.slots[s] for s in styles]]
        return Prompts(texts, mixtures).to(self.team.device)


def _settings(recipe: Recipe) -> dict[str, Any]:
    """What a resumed run must share. Its length, losses and rates may change, and folders move."""
    kept = "styles", "model", "decoder_steps", "seed"
    return {name: value for name, value in asdict(recipe).items() if name in kept}
