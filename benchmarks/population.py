"""The speed of the population beside NumPyro's NUTS, and of conditions, by API and by command."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from numpyro import distributions
from numpyro.diagnostics import effective_sample_size
from numpyro.infer import MCMC, NUTS
from tests.studies import study

import choicescope as cs
from benchmarks.measure import DATA, Row, command, timed

TYPICAL = [(0.7, 0.8, 2.2), (0.9, 0.6, 2.2)]


def nuts(result: cs.Result) -> tuple[np.ndarray, float]:
    """The typical values' medians, and the least effective sample, from the non-centred model."""
    subjects = list(result.subjects.values())
    stimulus, back, known, sign, scored = (
        jnp.array(each)
        for each in zip(
            *(
                (s.history.stimulus, s.history.back, s.history.known, s.subject.choice, s.scored)
                for s in subjects
            ),
            strict=True,
        )
    )
    sign, known = jnp.nan_to_num(2 * sign - 1), jnp.where(scored[:, None], known, 1)

    def model() -> None:
        typical = numpyro.sample(
            "typical", distributions.Normal(jnp.log(jnp.array([1, 1, 2])), 1.5)
        )
        spread = numpyro.sample("spread", distributions.HalfNormal(jnp.ones(3)))
        own = numpyro.sample("own", distributions.Normal(jnp.zeros((len(subjects), 3))))
        log_stm, log_ltc, log_r = (typical + spread * own).T[..., None]
        weight = jax.nn.softmax(-log_r * jnp.arange(1, 10))
        total, remembered, squares = (
            jnp.einsum("sl,slt->st", w, x)
            for w, x in ((weight, known), (weight, back), (weight**2, known))
        )
        squares /= total**2
        b = 1 / (1 + jnp.exp(2 * (log_stm - log_ltc)) * squares)
        z = (stimulus - b * remembered / total) / jnp.exp(log_stm) / jnp.sqrt(1 + b * squares)
        numpyro.factor("choices", (scored * jax.scipy.special.log_ndtr(sign * z)).sum())

    run = MCMC(NUTS(model), num_warmup=500, num_samples=3000, progress_bar=False)
    run.run(jax.random.key(0))
    draws = np.hstack([run.get_samples()[name] for name in ("typical", "spread")])
    return np.exp(np.median(draws[:, :3], axis=0)), effective_sample_size(draws[None]).min()


def run() -> Iterator[Row]:
    if DATA.is_dir():
        trials = cs.read_trials(DATA / "ring-size-18-observers.mat")
        ours = timed(partial(cs.fit, trials, plain=True, population=True), 3)
        result = cs.fit(trials, plain=True, population=True)
        jax.config.update("jax_enable_x64", True)
        start = time.perf_counter()
        medians, effective = nuts(result)
        yield Row("The 18 observers' population", ours, "NUTS", time.perf_counter() - start)
        found = result.analyses["population"]
        yield Row("Its least effective sample", f"{found.effective:,}", "NUTS", f"{effective:,.0f}")
        own = found.typical["median"][:3].to_numpy()
        yield Row("Its typical values", str(own.round(2)), "NUTS", str(medians.round(2)))
    for subjects in 18, 180:
        trials = study([TYPICAL[0]] * 2, "subjects", subjects, seed=2027)
        seconds = timed(partial(cs.fit, trials, population=True), 1)
        yield Row(f"A fair fit and the population, {subjects} subjects of 208 trials", seconds)
    for design, subjects, runs in ("trials", 1, 40), ("trials", 1, 400), ("subjects", 40, 8):
        trials = study(TYPICAL, design, subjects, runs, seed=2027)
        size = f"{subjects} × {26 * runs:,} trials"
        yield Row(f"`by=`, {size}", timed(partial(cs.fit, trials, by="cond"), 1))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "study.csv")
            pd.concat([trials.table, trials.extras], axis=1).drop(columns="rt").to_csv(
                path, index=False
            )
            yield Row(
                f"`fit --by`, {size}", timed(partial(command, "fit", path, "--by", "cond"), 1)
            )
