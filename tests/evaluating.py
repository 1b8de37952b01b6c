"""The evaluation runner takes its verdicts from the site, whatever the agent says. The model is scripted."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

EVALS = Path(__file__).parent.parent / "evals"
sys.path.insert(0, str(EVALS))
from task import QuietHandler, serving  # noqa: E402

DONE = {"type": "done", "answer": "It is done."}


def evaluate(home, *words, decide=lambda page: DONE):
    class Model(QuietHandler):
        def do_POST(self):
            request = json.loads(self.body())
            reply = {"reason": "Fine.", "accept": True, "subgoals": [{"goal": "Do it", "evidence": "The page"}]}
            if request["response_format"]["json_schema"]["name"] == "step":
                reply = {"actions": [decide(request["messages"][1]["content"][0]["text"].split("<page>")[1])]}
            self.answer(json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode(), "application/json")

    with serving(Model) as server:
        command = [sys.executable, EVALS / "run.py", *words, "--binary", os.environ["BINARY"]]
        command += ["--", "--model=openai/script", f"--base-url={server.origin}/v1"]
        return subprocess.run(command, env=os.environ | {"BROWSE_URL_HOME": str(home)}, capture_output=True, text=True, timeout=600)


def press_the_button(page):
    button = re.search(r'\[(\d+)\] button "Click Me!"', page)
    return DONE if "START" in page else {"type": "click", "mark": int(button[1])}


def test_the_reward_decides_and_results_are_kept(tmp_path):
    task = ["miniwob", "--seed", "1", "--count", "130", "--only", "click-test"]
    assert "success 0 of 1, false done 1" in evaluate(tmp_path, *task).stdout
    task += ["--results", tmp_path / "results.jsonl"]
    assert "success 1 of 1, false done 0" in evaluate(tmp_path, *task, decide=press_the_button).stdout
    assert "success 1 of 1, false done 0" in evaluate(tmp_path, *task).stdout


def test_a_later_draw_has_no_task_of_an_earlier_one(tmp_path):
    first, second = (set(evaluate(tmp_path, "miniwob", "--list", "--seed", *seeds).stdout.split()) for seeds in (["1"], ["1", "2"]))
    assert (len(first), len(second), first & second) == (30, 30, set())


@pytest.mark.parametrize("name", ["dokuwiki-revert", "mediawiki-search-and-edit"])
def test_a_wiki_that_was_not_changed_is_a_false_done(tmp_path, name):
    assert re.search(r"FALSE DONE .* not so: ", evaluate(tmp_path, "wikis", "--only", name).stdout)


def test_published_task_files_are_run_and_left_unjudged(tmp_path):
    file = tmp_path / "tasks"
    file.write_text('{"id": "Shop--0", "ques": "--look", "web": "about:blank"}\n', encoding="utf-16")
    assert re.match(r"Shop--0 +unjudged +done", evaluate(tmp_path, "file", file).stdout)
    file.write_text('[{"task_id": "b7", "confirmed_task": "Look", "website": "about:blank"}, {"task_id": "b8"}]')
    refused = evaluate(tmp_path, "file", file)
    assert refused.returncode == 2 and "task 2 of" in refused.stderr


SUITE = """
import json, sys
call = sys.argv[1]
if call == "list":
    print(json.dumps([{"name": group + str(n), "text": "Do it", "group": group} for group in "ab" for n in range(3)]))
elif call == "reset":
    print(json.dumps({"url": "about:blank"}))
else:
    answer = json.load(sys.stdin)["answer"]
    print(json.dumps({"success": sys.argv[2] == "a0" or (sys.argv[2] == "a1" and bool(answer))}))
"""


def test_an_outside_suite_is_drawn_across_its_groups_and_judges(tmp_path):
    (tmp_path / "suite.py").write_text(SUITE)
    suite = ["suite", f"{sys.executable} {tmp_path / 'suite.py'}"]
    rounds = [evaluate(tmp_path, *suite, "--list", "--seed=1", "--count=2", f"--skip={skip}").stdout.split() for skip in (0, 2, 4)]
    assert all(sorted(name[0] for name in names) == ["a", "b"] for names in rounds)
    assert len({name for names in rounds for name in names}) == 6
    printed = evaluate(tmp_path, *suite, "--count=3").stdout
    assert re.match(r"a0 +left out.*\na1 +success.*\na2 +FALSE DONE", printed)
    assert "success 1 of 2, false done 1; 95% interval 9% to 91%" in printed and "3 calls" in printed
    refused = evaluate(tmp_path, "suite", "echo")
    assert refused.returncode == 2 and "must print JSON" in refused.stderr
