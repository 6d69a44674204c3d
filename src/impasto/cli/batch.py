"""The batch command."""

import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import impasto
from impasto.cli import console
from impasto.cli.shared import FLATTENED, OPTIONS, OUTPUT, Json, Overwrite, Recenter
from impasto.options import Options


def batch(
    *inputs: Path,
    output: Annotated[Path, OUTPUT],
    text: tuple[str, ...] = (),
    image: tuple[Path, ...] = (),
    cloud: tuple[Path, ...] = (),
    preview: bool = False,
    video: bool = False,
    ray: str | None = None,
    recenter: Recenter = False,
    options: Annotated[Options, FLATTENED] = OPTIONS,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Restyle many captures in many styles. Run it again to do only what is missing.

    Args:
        inputs: The captures.
        output: The folder to write to.
        text: A style in words. Repeat it, --image or --cloud for more.
        image: A style as a picture.
        cloud: A style as another scan.
        preview: Also write a sheet of each.
        video: Also write a tour of each.
        ray: The address of a Ray cluster whose machines see the same paths.
    """
    with console.progress() as report:
        outcomes = impasto.batch(
            inputs,
            output,
            texts=text,
            images=image,
            clouds=cloud,
            preview=preview,
            video=video,
            ray=ray,
            recenter=recenter,
            overwrite=overwrite,
            on_progress=report,
            **vars(options),
        )
    for outcome in outcomes:
        failed = outcome.status == "failed"
        for note in outcome.notes:
            console.say(f"{'error' if failed else 'note'}: {Path(outcome.output).name}: {note}")
        if not (json or failed):
            print(outcome.output)
    if json:
        console.show({"jobs": [asdict(outcome) for outcome in outcomes]}, as_json=True)
    counts = Counter(outcome.status for outcome in outcomes)
    console.say(
        f"{counts['written']} written, {counts['skipped']} skipped, {counts['failed']} failed"
    )
    if counts["failed"]:
        sys.exit(1)
