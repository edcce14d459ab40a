import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from proofground import Run
from tests.fake_endpoint import FakeEndpoint, completion

MATHS = ("gsm8k-last-number", "-a", "data=builtin")
GUESS = Path(__file__).parents[1] / "games.py"
HOSTILE = "[red]x[/bold] :smile: \x1b]0;title\x07\x1b[2J 7"


def write_rows(*rows):
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "rows.jsonl"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "proofground", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {
        "aiohttp",
        "torch",
        "transformers",
        "pooch",
        "pyarrow",
        "numpy",
        "asyncio",
    }


def test_eval_prints_one_json_object(cli):
    done = cli("eval", *MATHS, "-m", "baseline:oracle", "-n", 5, "-r", 2, "--json")
    summary = json.loads(done.out)
    assert (done.status, done.err) == (0, "")
    counts = [summary[key] for key in ("episodes", "scored", "errors", "successes", "reward")]
    assert counts == [10, 10, 0, 10, 1]
    assert summary["metrics"] == {"answer_found": 1, "exact": 1}
    assert json.loads(cli("show", "--json").out) == summary


def test_the_same_command_resumes_only_an_unfinished_run(cli):
    command = ("eval", *MATHS, "-m", "baseline:random", "-n", 5, "--json")
    first = json.loads(cli(*command).out)
    Path(first["run"], "episodes.jsonl").write_text("")
    assert json.loads(cli(*command).out) == first
    assert json.loads(cli(*command).out)["run"] != first["run"]


def test_the_latest_run_is_not_one_that_never_started(cli):
    good = json.loads(cli("eval", *MATHS, "-m", "baseline:oracle", "-n", 2, "--json").out)
    Path("empty").mkdir()
    assert cli("eval", *MATHS, "-m", "local:./empty").status == 2
    assert json.loads(cli("show", "--json").out) == good


def test_one_turn_every_time_is_no_rate(cli):
    done = cli("eval", "code-humaneval", "-m", "baseline:oracle", "-n", 3, "--json")
    intervals = json.loads(done.out)["metric_intervals"]
    assert (intervals["turns"], intervals["pass_rate"][0] < 0.5) == ([1, 1], True)


def test_ctrl_c_does_not_wait_for_the_rules(tmp_path):
    stuck = '__import__("time").sleep(print("stuck", flush=True) or 600)'
    (tmp_path / "slow.py").write_text(GUESS.read_text().replace('episode.state["won"]', stuck))
    with subprocess.Popen(
        [sys.executable, "-m", "proofground", "eval", "slow.py", "-m", "baseline:oracle", "-n1"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == b"stuck\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()


def test_arguments_are_read_by_their_type(cli):
    typed = ["system_prompt=42", "thinking=True", "rel-tol=0", '{"seed": 3}', "instruction=a=b"]
    flags = [word for text in typed for word in ("-a", text)]
    cli("eval", *MATHS, *flags, "-m", "baseline:oracle", "-n", 1, "--out", "run")
    wanted = {
        "system_prompt": "42",
        "thinking": True,
        "rel_tol": 0,
        "seed": 3,
        "instruction": "a=b",
    }
    assert Run("run").settings["arguments"].items() >= wanted.items()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("eval", *MATHS, "-m", "baseline:oracel"), "did you mean 'oracle'"),
        (("eval", *MATHS, "-m", "baseline:oracle", "-a", "seed"), "key=value"),
        (("eval", *MATHS, "-m", "baseline:oracle", "-a", "{seed: 1}"), "not valid JSON"),
        (("eval", *MATHS, "-m", "baseline:oracle", "--split", "dev"), "no split"),
        (("eval", *MATHS, "-m", "baseline:oracle", "--out", GUESS), "cannot write a run"),
        (("score", *MATHS, "absent.csv"), "absent.csv"),
        (("show", "."), "not a run"),
        (("show",), "no run"),
        (("eval", *MATHS), "Missing option '-m'"),
        (("eval", *MATHS, "-m", "baseline:oracle", "-n", "few"), "proofground eval --help"),
        (("eval", *MATHS, "-m", "m", "--api", "soap"), "'chat' or 'completions'"),
        (("eval", *MATHS, "-m", "baseline:oracle", "--out", ""), "'--out': a path is empty"),
        (("demo", "-m", "gpt"), "or use eval"),
        (("show", "~no-such-user/run"), "not a run"),
        (("eval", *MATHS, "-m", "baseline:oracle", "-a", f"num_eval_examples={10**30}"), "from -1"),
        (("play", *MATHS, "--task", "x"), "builtin/eval/0"),
    ],
)
def test_a_users_fault_is_one_line_and_status_2(cli, words, message):
    done = cli(*words)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


def test_an_endpoint_run_stores_no_key_and_warns_of_truncation(cli, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    with FakeEndpoint(lambda body: completion("So", "length")) as server:
        done = cli(
            "eval", *MATHS, "-m", "m", "-b", server.url, "-k", "MY_KEY", "-n", 3, "--out", "run"
        )
    assert (done.status, "raise -t" in done.err, "100.0% of replies" in done.out) == (0, True, True)
    assert not any("very-secret" in path.read_text() for path in Path("run").iterdir())


def test_errors_give_status_1_and_can_be_shown(cli):
    Path("broken.py").write_text(GUESS.read_text().replace('episode.state["won"]', "1 / 0"))
    assert cli("eval", "broken.py", "-m", "baseline:oracle").status == 1
    assert "ZeroDivisionError" in cli("show", "--errors").out


def test_the_end_of_a_file_is_not_taken_for_ctrl_c(cli):
    ending = "\nimport pickle\nGuess.load_tasks = lambda *_: pickle.loads(b'')"
    Path("cut_off.py").write_text(GUESS.read_text() + ending)
    with pytest.raises(EOFError):
        cli("eval", "cut_off.py", "-m", "baseline:oracle")


def test_score_takes_ids_or_whole_tasks(cli):
    Path("mine.csv").write_text("question,answer\nA?,1\nB?,2\n")
    rows = write_rows(
        {"task_id": "mine/1", "completion": "2"},
        {"task_id": "mine/1", "completion": ""},
        {
            "question": "C?",
            "answer": "x #### 3",
            "completion": [{"role": "assistant", "content": "3"}],
        },
    )
    assert (
        cli("score", "gsm8k-last-number", rows, "-a", "data=mine.csv", "--out", "run").status == 0
    )
    assert [(e["rollout"], e["reward"]) for e in Run("run").episodes()] == [(0, 1), (1, 0), (0, 1)]


@pytest.mark.parametrize(
    "row",
    [
        {"task_id": "nope", "completion": "1"},
        {"task_id": "builtin/eval/1", "completion": None},
        {"task_id": "builtin/eval/1", "completion": [3]},
        {"task_id": "builtin/eval/1"},
        {"question": "Q?", "answer": "many", "completion": "1"},
    ],
)
def test_a_bad_row_is_refused_before_any_is_scored(cli, row):
    done = cli("score", *MATHS, write_rows({"task_id": "builtin/eval/0", "completion": "1"}, row))
    assert (done.status, "line 2" in done.err, Path("runs").exists()) == (2, True, False)


def test_score_replays_several_turns(cli):
    rows = write_rows(*({"task_id": "eval/2", "completion": c} for c in (["1", "2"], ["1"])))
    summary = json.loads(cli("score", GUESS, rows, "--json").out)
    assert summary["endings"] == {"won": 1, "out_of_replies": 1}


def test_a_reply_stays_text_on_the_terminal(cli):
    cli(
        "score",
        *MATHS,
        write_rows({"task_id": HOSTILE, "question": HOSTILE, "answer": 7, "completion": HOSTILE}),
    )
    shown = cli("show").out
    assert "\x1b" not in shown
    assert shown.count(r"[red]x[/bold] :smile: \x1b]0;title\x07\x1b[2J 7") == 3


def test_play(cli):
    done = cli("play", GUESS, "--task", 4, typed="1\n4\n")
    assert (done.status, done.out.count("No."), "reward 1.000" in done.out) == (0, 1, True)
    assert "reward" not in cli("play", GUESS, "--task", 4, typed="1\n").out


def test_leaving_play_with_ctrl_c_gives_status_130(cli, monkeypatch):
    def interrupted(prompt):
        raise KeyboardInterrupt

    assert cli("play", GUESS).status == 1
    monkeypatch.setattr("builtins.input", interrupted)
    assert cli("play", GUESS).status == 130


def test_show_blames_only_an_id_that_the_run_lacks(cli):
    cli("eval", *MATHS, "-m", "baseline:oracle", "-n", 1)
    for flag, kind in (("--failed", "no failed episode"), ("--errors", "no error")):
        done = cli("show", "--task", "builtin/eval/0", flag)
        assert (done.status, kind in done.err) == (0, True)
        assert cli("show", "--task", "builtin/eval/1", flag).status == 2


def test_list_makes_up_no_description_for_a_class_without_a_docstring(cli):
    example = Path(__file__).parents[2] / "examples" / "sort_words.py"
    assert json.loads(cli("list", example, "--json").out)["sort-words"]["description"] == ""
    assert cli("list", example).out.startswith("sort-words\n\nargument")


def test_list_describes_the_arguments(cli):
    assert "rel_tol" in cli("list").out
    arguments = json.loads(cli("list", "--json").out)["gsm8k-last-number"]["arguments"]
    assert arguments["extract"]["default"] == "last"


def test_demo_without_its_model_says_so_and_plays_the_baselines(cli):
    Path("empty").mkdir()
    done = cli("demo", "-m", "local:./empty")
    assert (done.status, "only the baselines play" in done.err) == (0, True)
    assert "baseline:oracle" in done.out
    assert "eval gsm8k-last-number -m local" in done.out


@pytest.mark.parametrize(
    ("fields", "reward"),
    [
        ({"completion": ["4"], "reasoning": "hm"}, 1),
        ({"completion": [{"role": "assistant", "content": "4", "reasoning_content": "hm"}]}, 1),
        ({"completion": None, "reasoning": "4", "finish_reason": "length"}, 0),
        ({"completion": ["</think>3", "</think>4"]}, None),
    ],
)
def test_score_reads_all_of_a_row_or_leaves_it_unscored(cli, fields, reward):
    rows = write_rows({"question": "Q?", "answer": 4} | fields)
    done = cli("score", *MATHS, rows, "-a", "thinking=true", "--json")
    assert (json.loads(done.out)["reward"], done.status) == (reward, int(reward is None))


def test_score_refuses_one_id_for_two_tasks(cli):
    rows = ({"task_id": "a", "question": q, "answer": 1, "completion": "1"} for q in "AB")
    assert "line 2: an earlier row" in cli("score", *MATHS, write_rows(*rows)).err
