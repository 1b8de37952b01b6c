"""Counts the model calls of a second, different task on a site, with and without the notes that a first one left.

It needs a model: flags after `--` go to browse-url. See docs/evaluation.md.
"""

import json
import sys

from chore import filled_in
from task import Refusal
from weekly import Evaluation, shared_options, verdict

PAIRS = {
    "gitea": ("comment", "label-issue"),
    "nodered": ("rename-node", "change-function"),
    "jupyterlab": ("trash-file", "rename-file"),
    "wagtail": ("add-post", "edit-post"),
    "mediawiki": ("watch-article", "edit-article"),
}


def main() -> None:
    parser = shared_options(__doc__)
    parser.add_argument("part", choices=["first", "with", "without"], help="each is for a model that has not seen the others")
    parser.add_argument("flags", nargs="*")
    options = parser.parse_args()
    for name, (first, second) in PAIRS.items():
        evaluation = Evaluation(options, name)
        with evaluation.fresh(later=False) as application:
            chore = next(chore for chore in application.chores if chore.name == (first if options.part == "first" else second))
            task = f"Sign in as ada. {filled_in(chore.task, chore.values)}"
            flags = [*evaluation.flags, *options.flags, *["--no-memory"] * (options.part == "without")]
            before = application.state()
            printed = evaluation.browse(
                "--task", task, "--start-url", application.origin + chore.path, "--profile", "ada", "--json", *flags
            )
            outcome = json.loads(printed.stdout)
            result = verdict(chore, chore.values, before, application.state(), outcome)
        entries = json.loads(evaluation.browse("runs", "show", outcome["run_id"], "--json").stdout)["entries"]
        calls = sum(entry["event"] == "request" for entry in entries)
        print(f"{name} {chore.name}: {calls} calls, {result}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except Refusal as refusal:
        sys.exit(str(refusal))
