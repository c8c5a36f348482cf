"""Every voxel on uncertainty, at each time point after the stimulus (Lee 2017, Figure 6)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from choicescope.arrays import Floats, Ints, holm
from choicescope.batch import Progress
from choicescope.errors import InputError
from choicescope.export import to_csv, to_json
from choicescope.mixed_model import Sums, mixed_model
from choicescope.output import Output, is_kind
from choicescope.parameters import Parameter
from choicescope.results import Result
from choicescope.signals.analysis import fitted_models, z_by_row
from choicescope.signals.fmri import LONGEST_RUN
from choicescope.signals.fmri.cleaning import DROP, HIGH_PASS
from choicescope.signals.fmri.runs import Run, check_grid, find_runs, nibabel, opened
from choicescope.signals.read import BOLD, REGION, long_table
from choicescope.signals.recording import Recording

THRESHOLD = Parameter(
    name="threshold",
    symbol="p",
    meaning="p-value that a region's voxels lie below",
    default=0.001,
    low=0,
    high=0.05,
)
VOXELS = Parameter(
    name="voxels",
    symbol="k",
    meaning="fewest touching voxels in a region",
    default=12,
    low=1,
    high=np.inf,
    whole=True,
)


class Cluster(NamedTuple):
    """Grid positions of shape (voxels, 3), the strongest first, at the index of one time point."""

    time: int
    voxels: Ints


def clusters(
    p: Floats, t: Floats, threshold: float = THRESHOLD.default, voxels: float = VOXELS.default
) -> list[Cluster]:
    """The clusters in maps of shape (x, y, z, times), the largest first.

    Voxels touch when they share a face and their effects have the same sign.
    """
    from scipy import ndimage

    found = []
    for time in range(p.shape[-1]):
        for strength in t[..., time], -t[..., time]:
            labels, _ = ndimage.label((p[..., time] < threshold) & (strength > 0))
            for where in ndimage.value_indices(labels, ignore_value=0).values():
                if len(where[0]) >= voxels:
                    found.append(Cluster(time, np.transpose(where)[np.argsort(-strength[where])]))
    return sorted(found, key=lambda cluster: -len(cluster.voxels))


WINDOW = 12.0
MOST_SUMS = 100_000_000  # Voxels × time points × subjects. Each takes 24 bytes.


@dataclass(frozen=True, eq=False, repr=False)
class BrainResult:
    """Maps of one model's uncertainty, and the regions in them.

    Attributes
    ----------
    maps
        ``slope``, ``standard_error``, ``t``, ``p`` and ``p_corrected``, each of shape
        (x, y, z, times) and NaN outside the brain. Slopes are in SDs of a run's cleaned signal.
    regions
        A row per region, the largest first, with the values at its peak.
    time_courses
        Each region's mean signal on every trial.
    """

    result: Result
    model: str
    runs: list[Run]
    maps: dict[str, Floats]
    clusters: list[Cluster]
    regions: pd.DataFrame
    time_courses: Recording

    @property
    def tests(self) -> int:
        return int(np.isfinite(self.maps["p"]).sum())

    @property
    def summary(self) -> str:
        voxels = np.isfinite(self.maps["p"]).any(axis=3).sum()
        subjects = len({run.subject for run in self.runs})
        method = f"A mixed model of {subjects} subjects" if subjects > 1 else "A regression"
        cleaned = sum(run.cleaning.file is not None for run in self.runs)
        return (
            f"{method} on {self.model}'s uncertainty, in {voxels:,} voxels at "
            f"{len(self.time_courses.times)} time points of {len(self.runs)} runs. "
            f"Confounds were regressed out of {cleaned or 'none'} of them. "
            f"Regions: {len(self.regions)}. The cluster rule is no correction for the "
            f"{self.tests:,} tests; p_corrected is."
        )

    def __repr__(self) -> str:
        return f"{self.summary}\n{self.regions}"

    def save(
        self, folder: str | Path, inputs: Sequence[str | Path] = (), force: bool = False
    ) -> None:
        """Write the maps, ``regions.csv``, ``time-courses.csv`` for the page, and the settings.

        Parameters
        ----------
        folder
            It is made if need be.
        inputs
            Files that must not be replaced.
        force
            Whether to replace files that are not those of an earlier `save`.
        """
        files = brain_outputs(folder, [*inputs, *(run.path for run in self.runs)], force)
        settings = {"model": self.model, "times": self.time_courses.times, "tests": self.tests}
        runs = [
            {
                "bold": run.path,
                "tr": run.tr,
                "start_time": run.start,
                "dropped": run.cleaning.dropped,
                "high_pass": run.cleaning.high_pass,
                "confounds": run.cleaning.file,
            }
            for run in self.runs
        ]
        files["maps.json"].write(to_json({"format": 1} | settings | {"runs": runs}))
        files["regions.csv"].write(to_csv(self.regions))
        files["time-courses.csv"].write(to_csv(long_table(self.time_courses, self.result.trials)))
        labels = np.zeros(self.maps["p"].shape, np.int32)
        for number, cluster in enumerate(self.clusters, 1):
            labels[*cluster.voxels.T, cluster.time] = number
        for name, values in (self.maps | {"regions": labels}).items():
            with files[f"{name}.nii.gz"].replacing() as scratch:
                _image(values, self.runs[0].header).to_filename(scratch)


def brain_outputs(
    folder: str | Path, inputs: Sequence[str | Path], force: bool
) -> dict[str, Output]:
    """The files that `BrainResult.save` writes, by name."""
    kinds: dict[str, str | None] = {
        "maps.json": r'\{\s*"format": \d+,\s*"model":',
        "regions.csv": "region,time,voxels,x,y,z,slope,",
        "time-courses.csv": r"subject,trial,time \(s\)",
    }
    # A map looks like any other image, so it is known by the settings beside it.
    earlier = is_kind(Path(folder, "maps.json"), kinds["maps.json"])
    for name in "slope", "standard_error", "t", "p", "p_corrected", "regions":
        kinds[f"{name}.nii.gz"] = ".*" if earlier else None
    return {
        name: Output(Path(folder, name), kind, inputs, force, new_folders=True)
        for name, kind in kinds.items()
    }


def brain_on_uncertainty(
    result: Result,
    bold: str | Path,
    onset: str = "onset",
    *,
    model: str = "BFW",
    times: Sequence[float] | None = None,
    tr: float | None = None,
    start_time: float | None = None,
    confounds: str | Path | None = None,
    high_pass: float = HIGH_PASS.default,
    drop: float = DROP.default,
    mask: str | Path | None = None,
    threshold: float = THRESHOLD.default,
    voxels: float = VOXELS.default,
    progress: Progress | None = None,
) -> BrainResult:
    """Fit the mixed model in every voxel, holding one run in memory at a time.

    Parameters
    ----------
    result
        A fit of the criterion models.
    bold
        The name of each run's file, in which ``{subject}``, ``{session}``, ``{run}`` or any other
        column of the trials is filled in. ``{run:02}`` pads with zeros.
    onset
        The column with each stimulus's time, in seconds from the run's first volume.
    model
        Whose uncertainty to map.
    times
        Seconds after the stimulus. By default every TR from the start time up to 12 s.
    tr
        Seconds between volumes, in place of what the sidecars or headers say.
    start_time
        The moment that the first volume shows, in seconds on the onsets' clock. By default the
        sidecar's ``StartTime``, or else 0.
    confounds
        The name of each run's table of confounds, filled in like ``bold``. By default fMRIPrep's
        table beside the run, if there is one. ``""`` uses none.
    high_pass
        The linear trend and cycles longer than this many seconds are removed. 0 keeps both.
    drop
        How many volumes to leave out at the start of each run, unless fMRIPrep marks more.
    mask
        A NIfTI file on the same grid, above 0 in the voxels to test.
    threshold, voxels
        A region is at least this many touching voxels, all with a p-value below the threshold.
    progress
        Called with the steps done and their total.

    Returns
    -------
    BrainResult
    """
    fitted_models(result, model)
    THRESHOLD.check(threshold)
    VOXELS.check(voxels)
    HIGH_PASS.check(high_pass)
    DROP.check(drop)
    runs = find_runs(
        result,
        str(bold),
        onset,
        tr=tr,
        start_time=start_time,
        confounds=confounds,
        high_pass=high_pass,
        drop=int(drop),
    )
    # Where stimuli keep step with the scanner, these fall on volumes and need no interpolation.
    volumes = np.arange(runs[0].start % runs[0].tr, WINDOW + 1e-6, runs[0].tr).round(6)
    lags = np.unique(volumes if times is None else times)
    if not lags.size or not (np.abs(lags) <= LONGEST_RUN).all():
        raise InputError(
            "Give at least one time point, in seconds after the stimulus and within a day of it."
        )
    inside = _inside(runs[0], mask)
    if len(inside) * len(lags) * len(result.subjects) > MOST_SUMS:
        raise InputError(
            f"{len(inside):,} voxels × {len(lags)} time points × {len(result.subjects)} subjects "
            f"is over the limit of {MOST_SUMS:,}. Give a brain mask, or fewer time points."
        )

    def scans(chosen: Ints, done: int) -> Iterator[tuple[Run, Floats]]:
        for step, run in enumerate(runs, done + 1):
            yield run, run.series(chosen)
            if progress:
                progress(step, 2 * len(runs))

    grid = runs[0].header.get_data_shape()[:3]
    maps = {}
    for name, values in _fit(result, model, lags, scans(inside, 0)).items():
        whole = np.full((math.prod(grid), len(lags)), np.nan, np.float32)
        whole[inside] = values.T
        maps[name] = whole.reshape((*grid, -1), order="F")
    found = clusters(maps["p"], maps["t"], threshold, voxels)
    regions = _regions(found, maps, lags, runs[0].header.get_best_affine())

    # Regions are known only now, so their time courses take a second reading.
    courses = np.full((len(result.trials.table), len(lags), len(found)), np.nan, np.float32)
    if found:
        members = np.ravel_multi_index(
            tuple(np.vstack([c.voxels for c in found]).T), grid, order="F"
        )
        sizes = regions["voxels"].to_numpy()
        for run, series in scans(members, len(runs)):
            means = np.add.reduceat(series, np.cumsum(sizes) - sizes, axis=1) / sizes
            for index, lag in enumerate(lags):
                rows, values = run.after(means, lag)
                courses[rows, index] = values
    names = tuple(REGION.format_map(row) for row in regions.to_dict("records"))
    recording = Recording(BOLD, courses, names, lags, "s", selected=True)
    return BrainResult(result, model, runs, maps, found, regions, recording)


def _inside(first: Run, mask: str | Path | None) -> Ints:
    """The voxels to read: those of the mask, or else those with a signal in the first volumes."""
    with opened(mask or first.path) as image:
        check_grid(mask or first.path, image.header, first)
        if mask and math.prod(image.shape[3:]) > 1:
            raise InputError(f"The mask {mask} has several volumes. Give a 3-D file.")
        if mask:
            return np.flatnonzero(np.ravel(image.dataobj, "F") > 0)
        return np.flatnonzero(np.nan_to_num(image.dataobj[..., :3]).any(axis=3).ravel("F"))


def _fit(
    result: Result, model: str, lags: Floats, scans: Iterator[tuple[Run, Floats]]
) -> dict[str, Floats]:
    """Each map, of shape (times, voxels). A voxel must have a signal in every run."""
    z = z_by_row(result, model)
    sums: list[dict[str, Sums]] = [{} for _ in lags]
    usable = np.True_
    for run, series in scans:
        usable = usable & np.isfinite(series[0])
        series[:, ~usable] = 0
        for lag, subjects in zip(lags, sums, strict=True):
            rows, values = run.after(series, lag)
            scored = np.isfinite(z[rows])
            alone = np.bool(subjects.keys() <= {run.subject})
            new = Sums.of(z[rows[scored]], values[scored], alone)
            subjects[run.subject] = (
                subjects[run.subject].plus(new) if run.subject in subjects else new
            )
    fits = [mixed_model(list(subjects.values())) for subjects in sums]
    maps = {
        name: np.where(usable, [getattr(fit, name) for fit in fits], np.nan)
        for name in ("slope", "standard_error", "t", "p")
    }
    if np.isnan(maps["p"]).all():
        raise InputError(
            f"Nothing could be tested: no voxel has a signal in every run, or {model}'s "
            "uncertainty never varies on the scanned trials. Check the mask, times and model."
        )
    return maps | {"p_corrected": holm(maps["p"])}


def _regions(
    found: list[Cluster], maps: dict[str, Floats], lags: Floats, affine: Floats
) -> pd.DataFrame:
    rows = [
        (
            number,
            lags[time],
            len(voxels),
            *(affine @ [*voxels[0], 1])[:3].round(1),
            *(values[*voxels[0], time] for values in maps.values()),
        )
        for number, (time, voxels) in enumerate(found, 1)
    ]
    return pd.DataFrame(rows, columns=["region", "time", "voxels", "x", "y", "z", *maps])


def _image(values: Floats | Ints, like: Any) -> Any:
    """An image in the space of a run, which keeps the name of that space, such as MNI."""
    affine = like.get_best_affine()
    image = nibabel().Nifti1Image(values, affine)
    image.set_sform(affine, int(like["sform_code"]) or int(like["qform_code"]) or "aligned")
    image.header.set_xyzt_units(like.get_xyzt_units()[0])
    return image
