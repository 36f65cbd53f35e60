"""Settings of the jobs that `--cluster slurm` and `--cluster pbs` submit."""

from pydantic import BaseModel, ConfigDict, Field

# These go into a job script's header as they are.
_WORD = r"^[\w.,@:/+-]*$"


class ClusterSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    jobs: int = Field(default=6, ge=1, le=1000, description="Jobs at once, at most. Each is one worker.")
    cores: int = Field(default=4, ge=1, description="Of each job.")
    memory_gb: int = Field(default=8, ge=1, description="Of each job.")
    walltime: str = Field(
        default="04:00:00", pattern=r"^[0-9][0-9:-]*$", description="Of each job. One that ends is replaced."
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
