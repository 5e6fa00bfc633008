"""`tune_kernel` and `run_kernel`, with the real compiler and the stand-in driver."""

import json
import os
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

import launchfit
import numpy as np
import pytest

SOURCE = Path(__file__).parents[1] / "data/moody.cu"
COUNT = 500
VALUES = np.arange(1, COUNT + 1, dtype="f")
ANSWER = [2 * VALUES, None, None]
GOOD, FAULTS, BROKEN, SKIPS_HALF = 0, 1, 3, 4


def tune(moods=(GOOD,), delays=(30, 10), values=VALUES, **settings):
    return launchfit.tune_kernel(
        **{
            "kernel_name": "twice",
            "kernel_source": SOURCE,
            "problem_size": COUNT,
            "arguments": [np.zeros_like(values), values, np.int32(COUNT)],
            "tune_params": {"mood": moods, "delay": delays, "block_size_x": [64, 2048]},
        }
        | settings
    )


def test_results_have_kernel_tuners_form_and_failures_cost_one_each(capsys):
    results, env = tune(
        [GOOD, FAULTS, BROKEN],
        np.array([30, 20, 10]),
        kernel_source=SOURCE.read_text(),
        restrictions=[lambda p: p["delay"] != 20, "mood == 0 or delay == 10"],
        answer=ANSWER,
        metrics={"rate": lambda p: p["delay"] ** 2 / p["time"], "double": "2 * rate"},
        objective="double",
        objective_higher_is_better=True,
    )
    assert [(each["mood"], each["delay"], each.get("__error__")) for each in results] == [
        (GOOD, 30, None),
        (GOOD, 10, None),
        (FAULTS, 10, "RuntimeFailedConfig"),
        (BROKEN, 10, "CompilationFailedConfig"),
    ]
    assert "does not compile" in results[3]["__reason__"]
    assert results[1]["time"] == pytest.approx(0.01) == np.median(results[1]["times"])
    assert results[1]["double"] == pytest.approx(2e4)
    assert (env["best_config"], env["device_name"]) == (results[0], "Fake 0")
    assert "mood=0, delay=30, block_size_x=64, time=0.03ms" in capsys.readouterr().out


def test_the_grid_follows_functions_and_expressions():
    # The stand-in writes one element for each thread, so a small grid misses the answer.
    sizes = {"tune_params": {"mood": [0], "delay": [10], "t": [50]}, "block_size_names": ["t"]}
    tune(**sizes, answer=ANSWER, problem_size=lambda p: 20 * p["t"], grid_div_x=["t", "2"])
    with pytest.raises(launchfit.TuningError, match="250 of 500 elements"):
        tune(**sizes, answer=ANSWER, grid_div_x=lambda p: 2 * p["t"])
    tune(**sizes, answer=ANSWER, problem_size=5, grid_div_x=lambda p: 0.5)


def test_the_tolerance_is_that_of_numpy_allclose():
    tune(delays=[10], answer=[2 * VALUES * (1 + 0.9e-5) + 0.009, None, None], atol=0.01)
    with pytest.raises(launchfit.TuningError, match="verification failed for 1 of 1"):
        tune(delays=[10], answer=[2 * VALUES + 0.02, None, None], atol=0.01)


def test_verify_sees_the_outputs_that_have_an_answer():
    def verify(answer, outputs, atol):
        assert (outputs[1:], atol) == ([None, None], 0.5)
        return outputs[0].sum() == answer[0]

    settings = {"answer": [2 * VALUES.sum(), None, None], "verify": verify, "atol": 0.5}
    assert tune(**settings)[1]["best_config"]["delay"] == 10
    with pytest.raises(launchfit.TuningError, match="mood=4.*verify refuses"):
        tune([GOOD, SKIPS_HALF], [10], **settings)
    with pytest.raises(ZeroDivisionError):
        tune(answer=ANSWER, verify=lambda answer, outputs: 1 / 0)


def test_with_no_answer_a_mismatch_warns_and_does_not_win():
    with pytest.warns(launchfit.MismatchWarning, match="1 of 3 configurations"):
        results, env = tune(
            [GOOD, SKIPS_HALF],
            [30, 20, 10],
            restrictions=lambda mood, delay: (delay == 10) == (mood > 0),
        )
    assert results[2]["time"] == pytest.approx(0.01) and "250 of 500" in results[2]["__mismatch__"]
    assert env["best_config"] is results[1]


def test_where_most_differ_from_the_first_any_may_win():
    with pytest.warns(launchfit.MismatchWarning, match="2 of 3 configurations"):
        _, env = tune([SKIPS_HALF, GOOD], restrictions="mood == 0 or delay == 30")
    assert (env["best_config"]["mood"], env["best_config"]["delay"]) == (GOOD, 10)


def test_a_cache_resumes_with_other_inputs_and_a_corrected_answer():
    first, _ = tune(
        delays=[30, 20, 10], cache="kept", strategy="pso", strategy_options={"max_fevals": 2}
    )
    assert len(first) == 2
    both, _ = tune(delays=[30, 20, 10], values=VALUES + 1, cache="kept.json")
    lines = [json.loads(line) for line in Path("kept.journal").read_text().splitlines()]
    assert sum("launchfit_journal" in line for line in lines) == 1
    assert sum("fate" in line and "final" not in line for line in lines) == len(both) == 3
    assert [each["time"] for each in launchfit.load_results("kept.json")] == pytest.approx(
        [0.03, 0.02, 0.01]
    )
    with pytest.raises(launchfit.TuningError):
        tune(answer=[VALUES, None, None], cache="checked")
    assert tune(answer=ANSWER, cache="checked")[1]["best_config"]["delay"] == 10


def test_a_cached_winner_must_pass_todays_check():
    def verify(answer, outputs):
        return (outputs[0] == answer[0]).all()

    settings = {"restrictions": "(mood > 0) == (delay == 10)", "answer": ANSWER, "cache": "kept"}
    tune([GOOD, SKIPS_HALF], **settings, verify=lambda answer, outputs: True)
    with pytest.raises(launchfit.TuningError, match="mood=4.*Delete .*kept.json"):
        tune([GOOD, SKIPS_HALF], **settings, verify=verify)
    Path("kept.json").unlink()
    with pytest.raises(launchfit.TuningError, match="1 of 2 configurations"):
        tune([GOOD, SKIPS_HALF], **settings, verify=verify)


def test_results_that_a_cache_would_lose_are_set_aside():
    tune(cache="kept")
    tune(cache="kept")
    tune(delays=[20], cache="kept")
    kept = {file.name: len(launchfit.load_results(file)) for file in Path().glob("*.json")}
    assert kept == {"kept.json": 1, "kept.1.json": 2}


@pytest.mark.parametrize(
    "restrictions",
    [
        lambda p: p["delay"] < 20,
        [lambda each: each["delay"] < 20],
        [lambda delay, limit=20: delay < limit],
        [lambda **each: each["delay"] < 20],
        lambda first, second, third: second < 20,
    ],
)
def test_a_restriction_may_take_the_parameters_in_any_usual_way(restrictions):
    parameters = {"mood": [GOOD], "delay": [30, 10], "p": [1]}
    results, _ = tune(tune_params=parameters, restrictions=restrictions)
    assert [each["delay"] for each in results] == [10]


def test_a_result_can_be_run_whatever_its_metrics_and_block_are_called():
    source = SOURCE.read_text() + "static_assert(u == 1 && block_size_j == 1);"
    settings = {"block_size_names": ["block_size_x", "u", "block_size_j"]}
    settings["compiler_options"] = ["--use_fast_math"]
    metrics = {"count": lambda p: statistics.stdev(p["times"])}
    _, env = tune(kernel_source=source, metrics=metrics, **settings)
    arguments = [np.zeros_like(VALUES), VALUES, np.int32(COUNT)]
    outputs = launchfit.run_kernel(
        "twice", source, COUNT, arguments, env["best_config"], **settings
    )
    assert (outputs[0] == 2 * VALUES).all() and env["compute_capability"] == "90"


def test_another_programs_cache_is_left_alone():
    Path("theirs.json").write_text('{"cache": {}}')
    with pytest.warns(UserWarning, match="another program's"):
        tune(cache="theirs.json")
    assert Path("theirs.json").read_text() == '{"cache": {}}'


def test_run_kernel_returns_the_arguments_in_their_layout():
    matrix = np.asfortranarray(VALUES.reshape(20, 25))
    arguments = [np.zeros_like(matrix), matrix, np.int32(COUNT)]
    best = {"mood": GOOD, "delay": 10, "time": 0.01, "times": [0.01], "GB/s": 1.0}
    output, source, count = launchfit.run_kernel("twice", str(SOURCE), COUNT, arguments, best)
    assert (output == 2 * matrix).all() and (source == matrix).all() and count == COUNT
    assert not arguments[0].any()
    with pytest.raises(launchfit.TuningError, match="does not compile"):
        launchfit.run_kernel("twice", SOURCE, COUNT, arguments, best | {"mood": BROKEN})


@pytest.mark.parametrize(
    "settings, error, words",
    [
        ({"observers": []}, TypeError, "does not take observers"),
        ({"lang": "OpenCL"}, ValueError, "only CUDA"),
        ({"strategy": "guess"}, ValueError, "brute_force"),
        ({"objective": "energy"}, ValueError, "a name in metrics"),
        ({"metrics": {"rate": lambda p: p["tyme"]}}, KeyError, "tyme"),
        ({"restrictions": ["delay > 99"]}, ValueError, "no configuration meets"),
        ({"restrictions": [lambda a, b: True]}, TypeError, "give an expression"),
        ({"smem_args": {"sz": 1}}, ValueError, "unknown key 'sz'"),
        ({"delays": [float("inf")]}, ValueError, "inf cannot be"),
        ({"device": 2}, ValueError, "give device from 0 to 1"),
        ({"cache": "missing/kept"}, ValueError, "name another cache"),
        ({"problem_size": 0}, ValueError, "correct problem_size"),
        ({"answer": [None]}, ValueError, "1 items for 3 arguments"),
        ({"answer": [VALUES[1:], None, None]}, ValueError, r"answer\[0\] has 499"),
        ({"arguments": [VALUES, VALUES, COUNT]}, TypeError, r"arguments\[2\] is a int"),
        ({"arguments": [VALUES, VALUES, np.float32(1)]}, ValueError, r"^for .*arguments\[2\]"),
        ({"cmem_args": {"weights": VALUES}}, ValueError, "^weights: .*no __constant__"),
        ({"kernel_source": "missing.cu"}, ValueError, "missing.cu"),
    ],
)
def test_mistakes_are_named(settings, error, words):
    with pytest.raises(error, match=words):
        tune(**settings)


def test_ctrl_c_ends_a_hang_at_once_and_keeps_the_results():
    script = "import tuner_test; tuner_test.tune([0, 2], [10], cache='kept')"
    Path("temporary").mkdir()
    variables = os.environ | {"TMPDIR": str(Path("temporary").absolute())}
    variables["PYTHONPATH"] = f"{Path(__file__).parent}:{os.environ.get('PYTHONPATH', '')}"
    with subprocess.Popen(
        [sys.executable, "-B", "-c", script], env=variables, stderr=subprocess.PIPE, text=True
    ) as process:
        journal = Path("kept.journal")
        while process.poll() is None and not (journal.exists() and "fate" in journal.read_text()):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]
    assert '"fate":"measured"' in journal.read_text()
    assert not list(Path("temporary").iterdir())
