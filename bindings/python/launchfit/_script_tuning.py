"""One call of `tune_kernel`: what is checked, and what follows when a check fails."""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ._cache import Cache
from ._configurations import Point
from ._errors import InputError, MismatchWarning, TuningError
from ._files import load_profile
from ._results import WRONG, Result, results_in, text_of
from ._script_problem import ScriptProblem
from ._tuning_run import PROFILE, Judge, run_tuning


def failure_text(result: Result) -> str:
    return f"{text_of(result, result.parameter_names)}: {result['__reason__']}"


def _set_checks(
    problem: ScriptProblem,
    answer: Sequence[Any] | None,
    atol: float,
    verify: Callable[..., Any] | None,
) -> Judge:
    count = len(problem.arguments)
    if answer is not None and len(answer) != count:
        raise InputError(
            f"answer has {len(answer)} items for {count} arguments; give None for each input"
        )
    if verify is None:
        if answer is not None:
            problem.expect(answer, atol)
        return lambda _: True
    problem.judge([i for i in range(count) if answer is None or answer[i] is not None])
    if not problem.judged:
        raise InputError("answer marks no array as an output, so verify would get none; mark one")
    taken = inspect.signature(verify).parameters
    takes_atol = "atol" in taken or any(each.kind == each.VAR_KEYWORD for each in taken.values())
    return lambda outputs: bool(verify(answer, outputs, **({"atol": atol} if takes_atol else {})))


class ScriptTuning:
    def __init__(
        self,
        problem: ScriptProblem,
        table: Mapping[Point, list[int]],
        cache: Cache,
        device: int,
        quiet: bool,
    ) -> None:
        self._problem, self._table, self._cache = problem, table, cache
        self._device, self._quiet = device, quiet
        self._judge: Judge = lambda _: True
        self._has_reference = False
        self._winner: Point | None = None
        self.results: dict[Point, Result] = {}
        self.gpu: dict[str, str] = {}

    def check_with(
        self, answer: Sequence[Any] | None, atol: float, verify: Callable[..., Any] | None
    ) -> None:
        self._judge = _set_checks(self._problem, answer, atol, verify)
        self._has_reference = answer is not None or verify is not None

    def _run(self, points: Sequence[Point], journal: Path, *flags: str | Path) -> dict[str, Any]:
        table = {point: self._table[point] for point in points}
        words = [*flags, "--device", str(self._device), "--journal", journal]
        t4 = run_tuning(self._problem, table, words, self._judge, self._quiet)
        self.gpu["device_name"] = t4["metadata"]["device"]
        if (profile := self._problem.folder / PROFILE).exists():
            capability = load_profile(profile)[0]["compute_capability"]
            self.gpu["compute_capability"] = capability.replace(".", "")
        return t4

    def search(self, flags: list[str | Path]) -> None:
        """Fills `results`, in the order of the space. At least one of them has a time."""
        if self._cache.is_foreign and "model" in flags:
            flags = [*flags, "--history", self._cache.file]
        t4 = self._run(list(self._table), self._cache.journal, *flags)
        self.results = dict(sorted(results_in(t4, self._problem.space).items()))
        if winner := t4["metadata"].get("winner"):
            self._winner = self._problem.space.point_of(winner["configuration"])
        if wrong := [
            point for point, each in self.results.items() if each.get("__error__") == WRONG
        ]:
            self._report_wrong(wrong)
        if not any("time" in result for result in self.results.values()):
            reason = next(map(failure_text, self.results.values()), "the time limit ended first")
            raise TuningError(f"no configuration ran; {reason}")

    def _report_wrong(self, wrong: list[Point]) -> None:
        count = f"{len(wrong)} of {len(self.results)} configurations"
        first = failure_text(self.results[wrong[0]])
        if self._has_reference:
            self._cache.forget_wrong_results()
            raise TuningError(f"verification failed for {count}, first for {first}")
        warnings.warn(
            f"{count} give other outputs than the first one, such as {first}. Pass answer or "
            "verify to say what is right",
            MismatchWarning,
            stacklevel=4,
        )
        t4 = self._run(wrong, self._cache.unchecked_journal, "--no-check", "--search", "exhaustive")
        for point, result in results_in(t4, self._problem.space).items():
            result["__mismatch__"] = self.results[point]["__reason__"]
            self.results[point] = result

    def best(self, objective: str, is_maximised: bool) -> Result:
        """One that an earlier run measured is checked again, against today's answer."""
        # With no winner, most outputs differ from the first's, and nothing says which are right.
        trusted = [
            point
            for point, result in self.results.items()
            if "time" in result and (self._winner is None or "__mismatch__" not in result)
        ]
        best = (max if is_maximised else min)(
            trusted, key=lambda each: self.results[each][objective]
        )
        # The winner by time has been raced against the next best.
        if self._winner is not None and objective == "time" and not is_maximised:
            best = self._winner
        if self._has_reference and self._cache.has_earlier_results:
            t4 = self._run([best], self._problem.folder / "again.journal")
            if "__error__" in (again := results_in(t4, self._problem.space)[best]):
                raise TuningError(
                    f"verification failed for the best configuration in the cache, "
                    f"{failure_text(again)}. Delete {self._cache.file} to check them all again"
                )
        return self.results[best]
