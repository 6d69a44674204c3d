"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from impasto.options import Finish, Options, Viewing

OUTPUT = Parameter(name=["--output", "-o"])
Output = Annotated[
    Path | None,
    OUTPUT,
    Parameter(
        help="The file to write: of the input's kind, or .ply, .las or .laz; for a scene also "
        ".glb. By default NAME-styled, beside the input."
    ),
]
Text = Annotated[str | None, Parameter(help='The style in words, such as "a watercolor painting".')]
Image = Annotated[Path | None, Parameter(help="The style as a picture.")]
Preview = Annotated[Path | None, Parameter(help="Also write a before and after sheet (.png).")]
Video = Annotated[Path | None, Parameter(help="Also write a tour (.mp4).")]
Device = Annotated[
    str | None, Parameter(help="cpu, cuda or cuda:N. By default CUDA where present.")
]
Weights = Annotated[
    Path | None, Parameter(help="A model from the train command. By default the shipped one.")
]
Recenter = Annotated[bool, Parameter(help="Move it near the origin, for engines that use float32.")]
Overwrite = Annotated[bool, Parameter(help="Replace outputs that exist.")]
Json = Annotated[bool, Parameter(help="Print the result as JSON.")]
# --up takes values such as -y, which would otherwise be read as flags.
FLATTENED = Parameter(name="*", allow_leading_hyphen=True)
OPTIONS, FINISH, VIEWING = Options(), Finish(), Viewing()
