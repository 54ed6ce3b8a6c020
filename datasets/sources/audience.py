"""Who may read a table where it lives, so that a copy of its rows is open to nobody else."""

from __future__ import annotations

import os
import stat
from typing import NamedTuple


class Audience(NamedTuple):
    """The readers beside the owner: everyone, the members of one group, or nobody."""

    everyone: bool = False
    group: int | None = None

    @classmethod
    def of(cls, status: os.stat_result) -> Audience:
        """Those who may read a file, or enter a folder."""
        is_folder = stat.S_ISDIR(status.st_mode)
        if status.st_mode & (stat.S_IXOTH if is_folder else stat.S_IROTH):
            return EVERYONE
        if status.st_mode & (stat.S_IXGRP if is_folder else stat.S_IRGRP):
            return cls(group=status.st_gid)
        return OWNER

    def shared_with(self, other: Audience) -> Audience:
        """Those who are in both."""
        if other.everyone or self == other:
            return self
        return other if self.everyone else OWNER


EVERYONE, OWNER = Audience(everyone=True), Audience()
