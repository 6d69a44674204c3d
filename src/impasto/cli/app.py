"""The commands. Their docstrings are their help."""

import re
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

import impasto
from impasto.cli import console
from impasto.cli.batch import batch
from impasto.cli.shared import (
    FINISH,
    FLATTENED,
    OPTIONS,
    OUTPUT,
    VIEWING,
    Device,
    Image,
    Json,
    Output,
    Overwrite,
    Preview,
    Recenter,
    Text,
    Video,
    Weights,
)
from impasto.cli.train import train
from impasto.errors import InputError
from impasto.options import DEFAULT_GUIDE, Finish, Options, Quality, Viewing

app = App(
    name="impasto",
    help="Restyle a 3D capture from words, a picture or another scan.",
    version=impasto.__version__,
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
)


@app.command
def stylize(
    input: Path,
    /,
    *,
    text: tuple[str, ...] = (),
    image: tuple[Path, ...] = (),
    cloud: tuple[Path, ...] = (),
    text_weight: tuple[float, ...] = (),
    image_weight: tuple[float, ...] = (),
    cloud_weight: tuple[float, ...] = (),
    output: Output = None,
    preview: Preview = None,
    video: Video = None,
    save_restyling: Path | None = None,
    recenter: Recenter = False,
    options: Annotated[Options, FLATTENED] = OPTIONS,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Restyle a capture, and write the same kind of file.

    Args:
        input: A cloud, splats, a mesh, a scene, a folder of photos or a video.
        text: The style in words, such as "a watercolor painting". Several styles are mixed.
        image: The style as a picture.
        cloud: The style as another scan.
        text_weight: The weight of each --text in a mixture, in order. By default 1.
        image_weight: Likewise for each --image.
        cloud_weight: Likewise for each --cloud.
        save_restyling: Also save the fitted style, for the apply command.
    """
    started = time.monotonic()
    files: dict[str, Any] = {
        "output": output or _beside(input, recenter),
        "preview": preview,
        "video": video,
        "save_restyling": save_restyling,
    }
    with console.progress() as report:
        result = impasto.stylize(
            input,
            text=_weighted("text", text, text_weight),
            image=_weighted("image", image, image_weight),
            cloud=_weighted("cloud", cloud, cloud_weight),
            recenter=recenter,
            overwrite=overwrite,
            on_progress=report,
            **files | vars(options),
        )
    _finish(files, result.notes, started, json)


@app.command
def apply(
    restyling: Path,
    input: Path,
    /,
    *,
    output: Output = None,
    recenter: Recenter = False,
    preview: Preview = None,
    video: Video = None,
    finish: Annotated[Finish, FLATTENED] = FINISH,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Put a saved restyling on a capture, without fitting again.

    Args:
        restyling: A file from stylize --save-restyling.
        input: The capture it was fitted on, or any scan in the same coordinates.
    """
    started = time.monotonic()
    files: dict[str, Any] = {
        "output": output or _beside(input, recenter),
        "preview": preview,
        "video": video,
    }
    with console.progress() as report:
        result = impasto.apply(
            restyling,
            input,
            recenter=recenter,
            overwrite=overwrite,
            on_progress=report,
            **files | vars(finish),
        )
    _finish(files, result.notes, started, json)


@app.command
def reconstruct(
    input: Path,
    /,
    *,
    output: Annotated[Path, OUTPUT],
    quality: Quality = "normal",
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Make a 3D scene from photos or a video. Run it again to resume it.

    Args:
        input: A folder of photos, a video, or a COLMAP, transforms.json or RGB-D project.
        output: The scene folder to write.
        quality: Works on pictures 640, 1024 or 2048 px across.
    """
    started = time.monotonic()
    with console.progress() as report:
        scene = impasto.reconstruct(
            input, output, quality=quality, overwrite=overwrite, on_progress=report
        )
    _finish({"output": output}, scene.notes, started, json)


@app.command
def render(
    input: Path,
    /,
    *,
    output: Annotated[str, OUTPUT],
    text: str | None = None,
    weights: Weights = None,
    cameras: Path | None = None,
    frames: int | None = None,
    size: str | None = None,
    viewing: Annotated[Viewing, FLATTENED] = VIEWING,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a picture or a tour of a capture.

    Args:
        input: A cloud, splats, a mesh, a scene, a folder of photos or a video.
        output: VIEW.png, TOUR.mp4 or a FOLDER/ for frames.
        text: Decode each view in this style, with clip3dstyler.
        cameras: A nerfstudio camera path, or a scene folder whose tour to follow.
        frames: The length of a tour, at 30 frames a second. By default 180.
        size: Width and height in pixels. By default 1280x720.
    """
    sides = re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", size or "")
    if size is not None and not sides:
        raise InputError(f"--size {size!r}: give width and height, such as 1280x720.")
    with console.progress() as report:
        path = impasto.render(
            input,
            output,
            text=text,
            weights=weights,
            device=device,
            cameras=cameras,
            frames=frames,
            size=sides and (int(sides[1]), int(sides[2])),
            overwrite=overwrite,
            on_progress=report,
            **vars(viewing),
        )
    print(path)


@app.command
def evaluate(
    original: Path,
    styled: Path,
    /,
    *,
    text: Text = None,
    image: Image = None,
    guide: str = DEFAULT_GUIDE,
    device: Device = None,
    viewing: Annotated[Viewing, FLATTENED] = VIEWING,
    json: Json = False,
) -> None:
    """Measure a result's style, content and consistency between views.

    Args:
        original: The capture as it was.
        styled: The restyled file.
        guide: The CLIP or SigLIP model that scores the style.
    """
    report = impasto.evaluate(
        original, styled, text=text, image=image, guide=guide, device=device, **vars(viewing)
    )
    console.show(asdict(report), as_json=json)


@app.command
def info(input: Path, /, *, json: Json = False) -> None:
    """Describe a capture, with the up axis and stroke size that it would get.

    Args:
        input: A cloud, splats, a mesh, a scene, a folder of photos or a video.
    """
    with console.progress() as report:
        described = impasto.info(input, on_progress=report)
    console.show(described, as_json=json)


@app.command
def styles(*, weights: Weights = None, json: Json = False) -> None:
    """List the styles that --method clip3dstyler knows, each with other wordings of it."""
    console.show(impasto.styles(weights), as_json=json)


@app.command
def demo(
    *,
    output: Annotated[Path, OUTPUT] = Path("impasto-demo"),
    text: str | None = None,
    quality: Quality = "normal",
    overwrite: Overwrite = False,
) -> None:
    """Restyle a generated island by each method, and write 3D files, a sheet and a video.

    Args:
        output: The folder to write to.
        text: The style for the paint method.
        quality: Trades time for finish.
    """
    with console.progress() as report:
        paths = impasto.demo(
            output, text=text, quality=quality, overwrite=overwrite, on_progress=report
        )
    print(*paths, sep="\n")


@app.command
def studio(
    input: Path | None = None,
    /,
    *,
    port: int = 0,
    host: str = "127.0.0.1",
    no_browser: bool = False,
    viewing: Annotated[Viewing, FLATTENED] = VIEWING,
    device: Device = None,
) -> None:
    """Try styles on a capture in the browser. Ctrl-C stops it.

    Args:
        input: A capture to start with. By default the demo's island.
        port: 0 takes any free one.
        host: The address to listen on. Whoever can reach it can use the studio.
        no_browser: Only print the address.
    """
    import webbrowser

    from impasto.studio import Studio

    with console.progress() as report:
        page = Studio(
            input, host=host, port=port, on_progress=report, device=device, **vars(viewing)
        )
    with page:
        print(page.url, flush=True)
        if not no_browser:
            webbrowser.open(page.url)
        while True:
            time.sleep(0.2)  # A signal just before a sleep, or to another thread, does not end it.


app.command(batch)
app.command(train)


def _weighted(kind: str, styles: tuple[Any, ...], weights: tuple[float, ...]) -> list[Any]:
    if weights and len(weights) != len(styles):
        raise InputError(f"--{kind}-weight: give one for each --{kind}, or none at all.")
    return list(zip(styles, weights, strict=True) if weights else styles)


def _beside(input: Path, recenter: bool) -> Path:
    from impasto.api.inputs import default_output

    return default_output(input, recenter=recenter)


def _finish(files: dict[str, Path | None], notes: list[str], started: float, json: bool) -> None:
    written = {name.removeprefix("save_"): str(path) for name, path in files.items() if path}
    for note in notes:
        console.say(f"note: {note}")
    if json:
        seconds = round(time.monotonic() - started, 1)
        console.show(written | {"notes": notes, "seconds": seconds}, as_json=True)
    else:
        print(*written.values(), sep="\n")
