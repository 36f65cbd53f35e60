"""Settings of the jobs that `--cluster slurm` and `--cluster pbs` submit."""

import re

from pydantic import Field, field_validator

from .section import Section

# These go into a job script's header as they are.
_WORD = r"^[\w.,@:/+-]*$"


class ClusterSettings(Section):
    jobs: int = Field(default=6, ge=1, le=1000, description="Jobs at once, at most. Each is one worker.")
    cores: int = Field(default=4, ge=1, description="Of each job.")
    memory_gb: int = Field(default=8, ge=1, description="Of each job.")
    walltime: str = Field(
        default="04:00:00", description="Of each job, as HH:MM:SS. One that ends is replaced."
    )
    queue: str = Field(
        default="", pattern=_WORD, description='The queue or partition. "" is the default one.'
    )
    account: str = Field(default="", pattern=_WORD, description="The project that is charged.")
    interface: str = Field(
        default="", pattern=_WORD, description='The network that all nodes share, such as "ib0".'
    )
    directives: tuple[str, ...] = Field(
        default=(), description='More options for sbatch or qsub, such as ["--gres=gpu:1"].'
    )
    prologue: tuple[str, ...] = Field(
        default=(), description='Shell commands that each job runs first, such as ["module load python"].'
    )
    wait_minutes: float = Field(
        default=240, gt=0, description="How long to wait with no worker before giving up."
    )

    @field_validator("walltime")
    @classmethod
    def _in_full(cls, text: str) -> str:
        """Slurm and PBS would take "12" and "12:00" for minutes or seconds."""
        if not re.fullmatch(r"([0-9]+-)?[0-9]+:[0-9]{2}:[0-9]{2}", text):
            raise ValueError('give hours, minutes and seconds, as in "12:00:00"')
        return text
