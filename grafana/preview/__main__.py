"""Draw previews of the dashboards from the demo pool."""

import argparse
import sys
from pathlib import Path

from grafana.preview.answers import MACHINE, answer_stories, load_dashboards
from grafana.preview.draw import draw, lacking
from grafana.preview.stories import STORIES, replay
from tests.live.install import NEW, Unavailable, check_isolation, install

MINUTES = 180


def main():
    parser = argparse.ArgumentParser("python -m grafana.preview", description=__doc__)
    parser.add_argument("folder", type=Path, help="gets wall.png and the others; for other stories, wall-STORY.png")
    parser.add_argument("--story", action="append", choices=STORIES, help="repeatable (sick)")
    parser.add_argument("--machine", default=MACHINE, help="for the Machine dashboard (%(default)s)")
    arguments = parser.parse_args()
    try:
        if reason := lacking("chromium"):
            raise Unavailable(reason)
        install()
        check_isolation()
        arguments.folder.mkdir(parents=True, exist_ok=True)
    except (Unavailable, OSError) as reason:
        return f"cannot draw previews: {reason}"
    replays = {name: replay(STORIES[name], MINUTES) for name in arguments.story or ["sick"]}
    views = [(story, uid, arguments.machine) for story in replays for uid in load_dashboards()]
    answers = answer_stories(NEW, replays, load_dashboards(), views)
    names = (f"{uid.removeprefix('htcondor-')}-{story}".removesuffix("-sick") for story, uid, _ in answers)
    pictures = [arguments.folder / f"{name}.png" for name in names]
    draw(list(answers.values()), pictures)
    print(*pictures, sep="\n")
    return 0


sys.exit(main())
