"""Users' files in, and the readings table out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ground.files.writer import write_csv, write_table

__all__ = ["write_csv", "write_table"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(name)
    import ground.files.writer

    return getattr(ground.files.writer, name)
