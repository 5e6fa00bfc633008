"""Evaluates a script's restrictions and launch sizes, for each configuration."""

import ast
import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import InputError

Configuration = dict[str, Any]
Point = tuple[int, ...]  # The position of each parameter's value.

MOST_CONFIGURATIONS = 2_000_000
_MOST_THREADS = 1024
_DEFAULT_BLOCK = {"block_size_x": 256, "block_size_y": 1, "block_size_z": 1}


@functools.lru_cache(maxsize=1024)
def _compiled(expression: str) -> Any:
    return compile(expression.strip(), expression, "eval")


def value_of(formula: Any, configuration: Configuration) -> Any:
    """`formula` is a Python expression of the parameters, a function of their dict, or a value."""
    if isinstance(formula, str):
        return eval(_compiled(formula), {"np": np} | configuration)
    return formula(dict(configuration)) if callable(formula) else formula


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def plain(value: Any) -> bool | int | float | str:
    """A parameter's value as the engine holds it."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{value} cannot be a parameter's value; remove it from tune_params")
    return value if isinstance(value, bool | int | float) else str(value)


@dataclass(frozen=True)
class Geometry:
    problem_size: Any
    grid_divisors: Sequence[Any]
    block_size_names: Sequence[str] | None
    smem_args: Mapping[str, Any]

    def __post_init__(self) -> None:
        if unknown := set(self.smem_args) - {"size"}:
            raise InputError(f"smem_args has the unknown key {min(unknown)!r}; give only 'size'")

    @functools.cached_property
    def default_block(self) -> dict[str, int]:
        """By the name of each axis's parameter."""
        names = list(self.block_size_names or [])
        names += list(_DEFAULT_BLOCK)[len(names) :]
        if len(set(names)) != 3:
            raise InputError("block_size_names must list up to three different names")
        return dict(zip(names, _DEFAULT_BLOCK.values(), strict=True))

    def fits_a_block(self, configuration: Configuration) -> bool:
        extents = (int(configuration.get(*axis)) for axis in self.default_block.items())
        return math.prod(extents) <= _MOST_THREADS

    def grid_and_shared_bytes(self, configuration: Configuration) -> list[int]:
        size = self.problem_size
        extents = _listed(size(dict(configuration)) if callable(size) else size)
        if not 1 <= len(extents) <= 3:
            raise InputError(f"problem_size has {len(extents)} axes; give one to three")
        extents += [1] * (3 - len(extents))
        sizes = []
        for extent, given, name in zip(
            extents, self.grid_divisors, self.default_block, strict=True
        ):
            factors = _listed(configuration.get(name, 1) if given is None else given)
            # Only an expression's value is rounded down, as in Kernel Tuner.
            divisor = math.prod(
                (int if isinstance(factor, str) else float)(value_of(factor, configuration))
                for factor in factors
            )
            items = int(value_of(extent, configuration))
            sizes.append(math.ceil(items / divisor) if divisor > 0 else 0)
        sizes.append(int(value_of(self.smem_args.get("size", 0), configuration)))
        if min(sizes[:3]) < 1 or sizes[3] < 0 or max(sizes) >= 2**31:
            raise InputError(
                f"{configuration} gets the grid {sizes[:3]} and {sizes[3]} bytes of shared memory; "
                "correct problem_size, grid_div or smem_args, or rule it out with restrictions"
            )
        return sizes


def _rule_of(
    restriction: Any, names: list[str], is_alone: bool
) -> tuple[set[str], Callable[[Configuration], Any]]:
    """The parameters that it may read, and the test."""
    every = set(names)
    if isinstance(restriction, str):
        words = {getattr(node, "id", "") for node in ast.walk(ast.parse(restriction.strip()))}
        return words & every, functools.partial(value_of, restriction)
    if callable(restriction):
        taken = inspect.signature(restriction).parameters
        kinds = {each.kind for each in taken.values()}
        needed = {name for name, each in taken.items() if each.default is each.empty}
        if inspect.Parameter.VAR_KEYWORD in kinds:
            return every, lambda values: restriction(**values)
        if inspect.Parameter.VAR_POSITIONAL in kinds or (
            len(needed) == len(names) > 1 and needed != every
        ):
            return every, lambda values: restriction(*(values[name] for name in names))
        if len(needed) == 1 and (not needed <= every or (is_alone and len(taken) == 1)):
            return every, functools.partial(value_of, restriction)
        if needed <= every:
            read = every & set(taken)
            return read, lambda values: restriction(**{name: values[name] for name in read})
    raise TypeError(
        f"restrictions has {restriction!r}; give an expression, a function of the parameters' "
        "dict, or a function whose arguments are parameters"
    )


class Space:
    """The product of `tune_params`, in which the last varies fastest."""

    def __init__(self, tune_params: Mapping[str, Any]) -> None:
        self.values = {
            name: list({plain(value): value for value in _listed(values)}.values())
            for name, values in tune_params.items()
        }
        self._positions = {
            name: {plain(value): position for position, value in enumerate(values)}
            for name, values in self.values.items()
        }

    def configuration_at(self, point: Point) -> Configuration:
        return {name: self.values[name][i] for name, i in zip(self.values, point, strict=True)}

    def point_of(self, stored: Mapping[str, Any]) -> Point:
        return tuple(positions[stored[name]] for name, positions in self._positions.items())

    def table(self, restrictions: Any, geometry: Geometry) -> dict[Point, list[int]]:
        """The grid and the shared bytes of each configuration that is allowed."""
        names = list(self.values)
        rules = [
            _rule_of(each, names, each is restrictions) for each in _listed(restrictions or [])
        ]
        rules.append((set(geometry.default_block) & set(names), geometry.fits_a_block))
        # A rule is tested as soon as its parameters have values, which spares most of the product.
        due: list[list[Callable[[Configuration], Any]]] = [[] for _ in range(len(names) + 1)]
        for read, rule in rules:
            due[max((names.index(name) + 1 for name in read), default=0)].append(rule)
        configuration: Configuration = {}

        def points_from(point: Point) -> Iterator[Point]:
            try:
                if not all(rule(configuration) for rule in due[len(point)]):
                    return
            except ZeroDivisionError:
                return
            if len(point) == len(names):
                yield point
                return
            name = names[len(point)]
            for position, value in enumerate(self.values[name]):
                configuration[name] = value
                yield from points_from((*point, position))

        points = list(itertools.islice(points_from(()), MOST_CONFIGURATIONS + 1))
        if not points:
            raise InputError(
                f"no configuration meets the restrictions with at most {_MOST_THREADS} threads in "
                "a block; loosen them, or add values to tune_params"
            )
        if len(points) > MOST_CONFIGURATIONS:
            raise InputError(
                f"there are over {MOST_CONFIGURATIONS:,} configurations; restrict them, or write "
                "a problem file for `launchfit tune`, which does not list them"
            )
        return {
            point: geometry.grid_and_shared_bytes(self.configuration_at(point)) for point in points
        }
