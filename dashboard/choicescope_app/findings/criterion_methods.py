"""The report's methods for the criterion models: what was done, the equations and the sources."""

from collections.abc import Iterator

from choicescope.criterion.analysis.comparison import nested
from choicescope.criterion.family import CriterionResult
from choicescope.criterion.fitting.added_terms import PRICE
from choicescope.criterion.fitting.sampler import CHAINS
from choicescope.criterion.history import MEMORY_SPAN
from choicescope.criterion.model import CHOICE_TERMS, TERMS
from choicescope.criterion.models import THESIS_MODELS, is_built_in
from choicescope.criterion.subject import WILD_RT
from choicescope.parameters import number
from choicescope.signals.analysis import rt_analysis
from choicescope.words import listed
from choicescope_app.findings import Finding, generic, paragraphs, plain_note, several

# A reference is listed if the methods hold its key.
REFERENCES = {
    "Akaike, 1974": "Akaike, H. (1974). A new look at the statistical model identification. IEEE "
    "Transactions on Automatic Control 19(6), 716–723.",
    "Fründ et al., 2014": "Fründ, I., Wichmann, F. A. and Macke, J. H. (2014). Quantifying the "
    "effect of intertrial dependence on perceptual decisions. Journal of Vision 14(7).",
    "Greenhouse and Geisser, 1959": "Greenhouse, S. W. and Geisser, S. (1959). On methods in the "
    "analysis of profile data. Psychometrika 24(2), 95–112.",
    "Gupta and Brody, 2022": "Gupta, D. and Brody, C. D. (2022). Limitations of a proposed "
    "correction for slow drifts in decision criterion. arXiv:2205.10912.",
    "Hartung and Knapp, 2001": "Hartung, J. and Knapp, G. (2001). On tests of the overall "
    "treatment effect in meta-analysis with normally distributed responses. Statistics in "
    "Medicine 20(12), 1771–1782.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6(2), 65–70.",
    "Lee, 2017": "Lee, H. (2017). Bayesian criterion update with working memory explains the "
    "trial-to-trial variability of perceptual decision and cortical representation of decision "
    "uncertainty. Master’s thesis, Seoul National University.",
    "Lee et al., 2023": "Lee, H., Lee, H.-J., Choe, K. W. and Lee, S.-H. (2023). Neural evidence "
    "for boundary updating as the source of the repulsive bias in classification. Journal of "
    "Neuroscience 43(25), 4664–4683. doi:10.1523/JNEUROSCI.0166-23.2023",
    "Minka, 2001": "Minka, T. P. (2001). Expectation propagation for approximate Bayesian "
    "inference. Uncertainty in Artificial Intelligence. arXiv:1301.2294.",
    "Morey, 2008": "Morey, R. D. (2008). Confidence intervals from normalized data: a correction "
    "to Cousineau (2005). Tutorials in Quantitative Methods for Psychology 4(2), 61–64.",
    "Schwarz, 1978": "Schwarz, G. (1978). Estimating the dimension of a model. Annals of "
    "Statistics 6(2), 461–464.",
    "Wilson, 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and "
    "statistical inference. Journal of the American Statistical Association 22(158), 209–212.",
    "Yu and Meng, 2011": "Yu, Y. and Meng, X.-L. (2011). To center or not to center: that is not "
    "the question. Journal of Computational and Graphical Statistics 20(3), 531–570.",
}

CHOICE = (
    "Choice: p(L) = Φ((s − μ_cri) / √(σ_stm² + σ_cri²)), for a stimulus s with noise σ_stm, and a "
    "criterion with mean μ_cri and SD σ_cri (Lee, 2017, Equation 1)."
)
MEMORY = (
    "Working memory: μ_rs = Σ β_i s(t−i) and σ_rs² = σ_stm² Σ β_i², where the weights β_i are "
    "proportional to 1/rⁱ and sum to 1."
)
REMEMBERING = {"NBFW", "BFW", "ATT"}
MODEL_EQUATIONS = {
    "SC": "μ_cri = 0 and σ_cri = σ_LTC, so that σ_total² = σ_stm² + σ_LTC².",
    "NBFW": "μ_cri = μ_rs and σ_cri = σ_rs.",
    "BLW": "μ_cri = b s(t−1) and σ_cri² = b σ_stm², where b = σ_LTC² / (σ_LTC² + σ_stm²).",
    "BFW": "μ_cri = b μ_rs and σ_cri² = b σ_rs², where b = σ_LTC² / (σ_LTC² + σ_rs²).",
    "BMBU": "σ_stm = σ_m, μ_cri = μ_0 + k Σ w(i) (s(t−i) − μ_0) and σ_cri² = k² Σ w(i), over seven "
    "lags, where w(i) = 1 / (σ_m (1 + κ)ⁱ)² and k = (σ_0² + σ_m²) / (1 + σ_0² Σ w(i)) "
    "(Lee et al., 2023, here on the scale of the stimulus).",
    "ATT": "μ_cri = −a μ_rs and σ_cri = 0. This model is choicescope’s own.",
}
TERM_EQUATIONS = {
    "bias": "A side bias is added to μ_cri.",
    "previous_choice": "The last choice, c = ±1, moves μ_cri by −pull × c.",
    "older_choices": "The choice i = 2 to 9 trials back moves μ_cri by −older pull × 0.7ⁱ⁻² × c.",
    "feedback": "Feedback is added to the last choice’s pull after a reward, and taken from it "
    "after none.",
    "lapse": "Lapses turn p(L) into λ/2 + (1 − λ) p(L).",
    "guess_bias": "A guess bias g turns that λ/2 into λ (1 + g)/2.",
}
HISTORY = (
    "History regression: Φ⁻¹ p(L) = w₀ + g(t) f(s(t)) + Σ u(i) s(t−i) + Σ v(i) c(t−i) + d(t), "
    "where c = ±1 is the choice, f the shape of the psychometric function, g its slope, and d a "
    "stationary AR(1) process."
)


def can_predict(result: CriterionResult) -> bool:
    """Not so if a user's model was saved with neither its rule nor its predictions."""
    return all(fit.can_predict for fit in next(iter(result.subjects.values())).fits.values())


def has_rt(result: CriterionResult) -> bool:
    return can_predict(result) and result.group.has_rt


def methods(result: CriterionResult, detailed: bool) -> Finding:
    steps = _fitting, _history, _additions, _comparison, _hierarchy, _levels
    parts = [step(result) for step in steps]
    if detailed:
        parts.append(_subject_checks())
    if several(result) and can_predict(result):
        parts.append(_group_figures())
    if has_rt(result):
        parts.append(_response_times(result))
    words, equations = paragraphs(parts), list(_equations(result))
    said = " ".join([words, *equations])
    cited = [reference for key, reference in REFERENCES.items() if key in said]
    return Finding("Methods", words, notes=[*equations, *cited])


def _equations(result: CriterionResult) -> Iterator[str]:
    if names := [model.name for model in result.models if is_built_in(model)]:
        yield CHOICE
    if REMEMBERING.intersection(names):
        yield MEMORY
    yield from (f"{name}: {MODEL_EQUATIONS[name]}" for name in names if name in MODEL_EQUATIONS)
    used = {term for s in result.subjects.values() for fit in s.fits.values() for term in fit.terms}
    if used:
        yield " ".join(words for term, words in TERM_EQUATIONS.items() if term in used)
    yield HISTORY


def _fitting(result: CriterionResult) -> Iterator[str]:
    subjects = list(result.subjects.values())
    asked, fits = subjects[0].specification, subjects[0].fits
    yield (
        f"We fitted {generic.described(result)} to each subject’s choices by maximum likelihood, "
        f"using {generic.software()}."
    )
    if borrowed := [m.name for m in result.models if m.name in THESIS_MODELS and is_built_in(m)]:
        yield f"The thesis (Lee, 2017) is the source of {listed(borrowed)}."
    yield (
        f"Memory covered up to {MEMORY_SPAN} earlier trials of the same run. Trials "
        "with no response or no earlier stimulus in their run counted as history, but were not "
        f"scored, which left {sum(s.counts['scored'] for s in subjects):,} trials."
    )
    if asked.terms:
        added = listed(f"{TERMS[name].symbol} ({TERMS[name].meaning})" for name in asked.terms)
        yield f"Every model also had these terms: {added}."
    if fixed := {f.declared[name].symbol: v for f in fits.values() for name, v in f.fixed.items()}:
        yield f"We fixed {listed(f'{s} at {number(v)}' for s, v in fixed.items())}."
    if "SC" in fits:
        yield "Choices determine only SC’s total noise, which counts as one parameter."


def _history(result: CriterionResult) -> Iterator[str]:
    yield (
        "Each subject’s choices also went into a history regression: a probit on the current "
        "stimulus and the last nine stimuli and choices (Fründ et al., 2014), with lags 5 to 9 "
        "sharing a weight, a sensitivity that could change over the experiment, and an intercept "
        "that could drift (Gupta and Brody, 2022). The drift was integrated out by expectation "
        "propagation (Minka, 2001), and the results were averaged over its SD and time constant, "
        "over whether it started afresh in each run (beyond 500 trials), and over no drift, by "
        "evidence. Each kind of history was tested on the sum of its first "
        "three weights, counted 1, 0.3 and 0.1, with a tenth of the error rate given to a test of "
        "all lags at once. Beyond 400 trials, the same tests were also made by profile likelihood "
        "over the drifts, and p was raised to at least half of that p for choices, and a fifth "
        "for stimuli. Stimulus and choice history were each reported at p < 0.05, changing "
        "sensitivity at p < 0.01, and drift at a posterior probability above 0.8."
    )
    if several(result):
        yield (
            "Mean weights have t intervals and tests over subjects, which allow for a shared bias "
            "of −0.4 to 0.7 of a subject’s standard error for stimuli, and ±0.5 for choices."
        )
    if modulation := result.analyses.get("modulator"):
        yield (
            f"To test modulation, we added the last trial’s {modulation.argument}, as the normal "
            "score of its rank within the subject, alone and multiplied by the last stimulus, "
            "the last choice and the current stimulus."
        )


def _additions(result: CriterionResult) -> Iterator[str]:
    subjects = list(result.subjects.values())
    if not result.plain:
        yield (
            "Where the regression showed choice history, even if a drift could explain it, every "
            "model got a term for the last choice and one for older choices. "
            "Where it found drift or changing sensitivity, every model got its "
            "estimate as a fixed offset or gain. Terms for a side bias, lapses and one-sided "
            f"guesses were added where each gained more than {PRICE:.1f} in log-likelihood. "
            f"In all, {len(result.group.flagged):,} of {len(subjects):,} subjects showed any."
        )
    unflagged = {name for s in subjects for name in s.added_terms if name not in s.check.flagged}
    if unflagged & set(CHOICE_TERMS):
        yield (
            "The other subjects got the two choice terms too, as a precaution: the group’s mean "
            "choice weight differed from 0 in a t-test that lets a drift pass for repetition."
        )
    if unflagged - set(CHOICE_TERMS):
        yield "As one model can express a side bias, the others got a bias term."
    if subjects[0].check.models:
        yield "ATT joined the comparison because attraction was found."
    yield from plain_note(result)


def _comparison(result: CriterionResult) -> Iterator[str]:
    fits = next(iter(result.subjects.values())).fits
    if len(fits) > 1:
        yield "We compared the models by AIC (Akaike, 1974) and BIC (Schwarz, 1978)."
    if len(fits) > 1 and several(result):
        yield (
            "A model was named the group’s best only if it had the lowest summed AIC, and beat "
            "each rival both in most subjects and in a paired t-test over subjects."
        )
    if simpler := nested([fits]):
        yield (
            f"BFW was tested against {listed(simpler)} by likelihood ratio. The null came from a "
            "parametric bootstrap of each subject’s fit of the smaller model, evaluated on a "
            "quadratic approximation to the likelihood and enlarged by 10% to allow for bias."
        )
    yield "The baseline was a probit regression on the current and the last three stimuli."


def _hierarchy(result: CriterionResult) -> Iterator[str]:
    found, population = result.analyses.get("by"), result.analyses.get("population")
    if not (found or population):
        return
    yield (
        "For Bayesian estimates of BFW, the logarithms of the typical σ_stm, σ_LTC and r had "
        "normal priors around 0, 0 and log 2 with an SD of 1.5, each σ being in strong stimuli. "
        "In a group, the subjects’ logarithms were normal around these, with half-normal(1) priors "
        "on the SDs. Each likelihood was interpolated by a Chebyshev polynomial, with any added "
        f"terms at their best. We sampled {CHAINS} chains by Metropolis within Gibbs, with centred "
        f"and non-centred steps (Yu and Meng, 2011) and the seed {result.seed}, and report medians "
        "and central 95% intervals. An estimate is said to rest on the prior where the data did "
        "not halve the prior’s variance. Memory’s share is b, and recency β_1, at a full history."
    )
    if population:
        yield f"The population’s least effective sample was {population.effective:,}."


def _levels(result: CriterionResult) -> Iterator[str]:
    if not (found := result.analyses.get("by")):
        return
    yield (
        f"To compare the levels of {found.argument}, which changed {found.design}, we scored each "
        "level’s trials apart, with the history running through all trials. Each level had its own "
        "typical values, and its own history regression for each subject."
    )
    if found.lone:
        yield "We compared the lag-1 weights by z-tests."
    elif found.paired:
        yield (
            "Each subject had a normal effect shared by all levels, and each level an SD of its "
            "own. We compared the lag-1 weights by paired t-tests, or by Welch’s test for two "
            "levels that most subjects did not share."
        )
    else:
        yield "Each level had SDs of its own. We compared the lag-1 weights by Welch’s t-tests."
    yield (
        "A posterior difference got the p-value of a normal with the same median and the same end "
        f"of its interval nearer to 0. We corrected all {len(found.differences):,} p-values "
        "together (Holm, 1979)."
    )


def _subject_checks() -> Iterator[str]:
    yield (
        "Parameters’ intervals hold the values whose profile log-likelihood is within 1.92 of the "
        "best, and a joint region of σ_LTC and r those within 3.0. Held-out log-likelihoods leave "
        "out one run at a time (every tenth run where there are more than ten, and fifths of a "
        "single run). Psychometric and calibration plots have 95% score intervals (Wilson, 1927). "
        "A subject’s part-correlation at each lag is that of the choice with the earlier stimulus, "
        "less its regression on the current one. Predictive bands are binomial for p(L), and "
        "normal for part-correlations. The permutation test shuffles choices among trials with "
        "the same or neighbouring stimuli, and its statistic is Σ covariance² / lag over nine lags."
    )


def _group_figures() -> Iterator[str]:
    yield (
        "The group’s figures follow the thesis (Lee, 2017). We averaged p(L) by the current and "
        "the two earlier stimuli, each in three levels, and took each model’s mean squared error "
        "over those cells within each subject, as it does, and also on the group’s means. "
        "Part-correlations relate the choice to an earlier stimulus from which the current one "
        "was regressed out. A median split at lag 1 gave the relativists and absolutists, leaving "
        "out any subject whom earlier stimuli attract."
    )


def _response_times(result: CriterionResult) -> Iterator[str]:
    yield (
        "A trial’s uncertainty was U = log(1.5 − max(p(L), 1 − p(L))) (Lee, 2017), z-scored within "
        f"each subject. We left out RTs of 0 or less, or more than {WILD_RT} interquartile ranges "
        "above the subject’s upper quartile and twice that quartile. We regressed the rest on each "
        "model’s U, and compared those regressions by AIC. The X pattern is the mean RT by "
        "stimulus level and, within each level, by thirds of the criterion."
    )
    if (tests := rt_analysis(result)) and len(tests.counts) > 1:
        yield (
            "The regression was a linear mixed model with a random intercept and slope, tested "
            "on the spread of the subjects’ slopes (Hartung and Knapp, 2001). The X pattern has "
            "within-subject error bars (Morey, 2008) and, where the subjects saw the same levels, "
            "a repeated-measures ANOVA corrected for sphericity (Greenhouse and Geisser, 1959)."
        )
