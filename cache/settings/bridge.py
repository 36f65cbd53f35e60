"""Settings of the bridging model."""

from pydantic import Field

from .section import Section


class NetworkSettings(Section):
    patch: int = Field(default=8, ge=1, le=64, description="Grid cells along a patch's side.")
    width: int = Field(
        default=0,
        ge=0,
        le=2048,
        multiple_of=8,
        description="Token width. 0 picks it from the number of samples, up to 256.",
    )
    depth: int = Field(default=6, ge=1, le=24, description="Transformer blocks.")
    modes: int = Field(default=512, ge=1, description="EOFs of rain that the network predicts, at most.")


class TrainingSettings(Section):
    epochs: int = Field(
        default=0,
        ge=0,
        description="Passes over the samples. 0 picks from 30, for few samples, to 2 for many.",
    )
    batch: int = Field(default=64, ge=2, description="Samples in a step.")
    learning_rate: float = Field(
        default=1e-3, gt=0, description="The peak at width 256; narrower networks get more."
    )
    min_hindcasts: int = Field(
        default=10, ge=5, description="A system with fewer hindcast years for a start month is left out."
    )
